//! One kept-alive HTTP connection, whose answers are read by the line.

use std::net::SocketAddr;

use anyhow::{Result, bail};
use bytes::{Bytes, BytesMut};
use http_body_util::{BodyExt, Full};
use hyper::{
    Request, Response,
    body::Incoming,
    client::conn::http1::{SendRequest, handshake},
    header,
};
use hyper_util::rt::TokioIo;
use tokio::net::TcpStream;

pub struct Connection {
    address: SocketAddr,
    token: Option<String>,
    sender: SendRequest<Full<Bytes>>,
}

pub async fn connect(address: SocketAddr) -> Result<TcpStream> {
    let stream = TcpStream::connect(address).await?;
    stream.set_nodelay(true)?;
    Ok(stream)
}

/// Succeeds on any answer at all.
pub async fn probe(address: SocketAddr) -> Result<()> {
    Connection::open(address, None).await?.send(Request::get("/ready"), String::new()).await.map(drop)
}

impl Connection {
    pub async fn open(address: SocketAddr, token: Option<String>) -> Result<Self> {
        let (sender, connection) = handshake(TokioIo::new(connect(address).await?)).await?;
        tokio::spawn(connection);
        Ok(Self { address, token, sender })
    }

    pub async fn post(&mut self, path: &str, json: String) -> Result<Lines> {
        self.post_with(Request::post(path), json).await
    }

    pub async fn post_with(&mut self, request: hyper::http::request::Builder, json: String) -> Result<Lines> {
        let response = self.send(request.header(header::CONTENT_TYPE, "application/json"), json).await?;
        let (status, body) = (response.status(), response.into_body());
        if !status.is_success() {
            bail!("{status}: {:.300}", String::from_utf8_lossy(&body.collect().await?.to_bytes()));
        }
        Ok(Lines { body, unread: BytesMut::new(), searched: 0 })
    }

    async fn send(
        &mut self,
        mut request: hyper::http::request::Builder,
        body: String,
    ) -> Result<Response<Incoming>> {
        if self.sender.ready().await.is_err() {
            *self = Self::open(self.address, self.token.take()).await?;
        }
        if let Some(token) = &self.token {
            request = request.header(header::AUTHORIZATION, format!("Bearer {token}"));
        }
        let request = request.header(header::HOST, self.address.to_string()).body(Full::from(body))?;
        Ok(self.sender.send_request(request).await?)
    }
}

pub struct Lines {
    body: Incoming,
    unread: BytesMut,
    /// How much of `unread` is known to hold no newline.
    searched: usize,
}

impl Lines {
    pub async fn rest(mut self) -> Result<BytesMut> {
        self.unread.extend_from_slice(&self.body.collect().await?.to_bytes());
        Ok(self.unread)
    }

    pub async fn next(&mut self) -> Result<Option<BytesMut>> {
        loop {
            if let Some(offset) = self.unread[self.searched..].iter().position(|&byte| byte == b'\n') {
                return Ok(Some(self.unread.split_to(std::mem::take(&mut self.searched) + offset + 1)));
            }
            self.searched = self.unread.len();
            let Some(frame) = self.body.frame().await else { return Ok(None) };
            self.unread.extend_from_slice(&frame?.into_data().unwrap_or_default());
        }
    }
}
