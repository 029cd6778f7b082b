//! A client that writes what it likes, and reads only when it is told to.

use mountbus::Announcement;
use mountbus_tests::soon;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
};

pub const TEXT: u8 = 0x81;
pub const FIRST_FRAGMENT: u8 = 0x01;
pub const FRAGMENT: u8 = 0x00;
pub const LAST_FRAGMENT: u8 = 0x80;

pub struct Raw(pub TcpStream);

impl Raw {
    pub async fn connect(server: &Announcement) -> Self {
        rlimit::increase_nofile_limit(65_536).unwrap();
        Self(TcpStream::connect(host(server)).await.unwrap())
    }

    /// Sends the head of a request, with these lines added.
    pub async fn request(server: &Announcement, line: &str, headers: &str) -> Self {
        let (mut raw, host, token) = (Self::connect(server).await, host(server), &server.token);
        raw.write(format!(
            "{line} HTTP/1.1\r\nHost: {host}\r\nAuthorization: Bearer {token}\r\n{headers}\r\n"
        ))
        .await;
        raw
    }

    /// Announces a body, and sends none of it.
    pub async fn post(server: &Announcement, path: &str, length: usize) -> Self {
        Self::request(server, &format!("POST {path}"), &format!("Content-Length: {length}\r\n")).await
    }

    /// Fails with the head of the response, if that is a refusal.
    pub async fn socket(server: &Announcement) -> Result<Self, String> {
        let headers = "Connection: upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\n\
            Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n";
        let mut raw = Self::request(server, "GET /ws", headers).await;
        let head = raw.until("\r\n\r\n").await;
        if head.starts_with("HTTP/1.1 101") { Ok(raw) } else { Err(head) }
    }

    /// The server may have closed the connection.
    pub async fn write(&mut self, bytes: impl AsRef<[u8]>) {
        _ = soon("the server to take some bytes", self.0.write_all(bytes.as_ref())).await;
    }

    pub async fn message(&mut self, kind: u8, payload: impl AsRef<[u8]>) {
        self.write(message_head(kind, payload.as_ref().len() as u64)).await;
        self.write(payload).await;
    }

    /// Returns all that was read, which may go on past the text, or stop where the connection ends.
    pub async fn until(&mut self, text: &str) -> String {
        let mut read = Vec::new();
        while !String::from_utf8_lossy(&read).contains(text)
            && soon(text, self.0.read_buf(&mut read)).await.is_ok_and(|count| count > 0)
        {}
        String::from_utf8_lossy(&read).into()
    }
}

/// Its mask is zero, which leaves the payload as it is.
pub fn message_head(kind: u8, length: u64) -> Vec<u8> {
    [&[kind, 0xff][..], &length.to_be_bytes(), &[0; 4]].concat()
}

pub fn host(server: &Announcement) -> &str {
    server.url.trim_start_matches("http://")
}
