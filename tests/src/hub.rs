//! A model hub with one repository, [`Hub::REPOSITORY`]. As on the real one, another host serves the files.

use std::{collections::VecDeque, io, sync::Arc};

use parking_lot::Mutex;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader},
    net::{TcpListener, TcpStream},
};

pub struct Hub {
    pub url: String,
    pub state: Arc<Mutex<HubState>>,
}

#[derive(Default)]
pub struct HubState {
    files: Vec<(String, Arc<[u8]>)>,
    /// The list of files, and the repository's own description.
    pub tree: Value,
    pub about: Value,
    /// One for each request for a file, from the next on.
    pub faults: VecDeque<HubFault>,
    starts: Vec<usize>,
    /// Each request's path, and its `Authorization`.
    pub authorizations: Vec<(String, Option<String>)>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum HubFault {
    DropAfter(usize),
    StallAfter(usize),
    IgnoreRange,
    FlipAByte,
    Status(u16),
}

impl Hub {
    pub const REPOSITORY: &str = "acme/Tiny";

    pub async fn start(files: Vec<(&str, Vec<u8>)>) -> Self {
        let state = Arc::new(Mutex::new(HubState {
            about: json!({"cardData": {"license": "mit"}}),
            ..HubState::default()
        }));
        let files_url = listen(state.clone(), String::new()).await;
        let hub = Self { url: listen(state.clone(), files_url).await, state };
        hub.publish(files);
        hub
    }

    pub fn publish(&self, files: Vec<(&str, Vec<u8>)>) {
        let entry = |(path, bytes): &(&str, Vec<u8>)| {
            let digest: String = Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect();
            json!({"type": "file", "path": path, "size": bytes.len(), "oid": "0", "lfs": {"oid": digest}})
        };
        let mut state = self.state.lock();
        state.tree = files.iter().map(entry).collect();
        state.files = files.into_iter().map(|(path, bytes)| (path.into(), bytes.into())).collect();
    }

    pub fn will(&self, faults: impl IntoIterator<Item = HubFault>) {
        self.state.lock().faults.extend(faults);
    }

    /// Where each request for a file has asked to start, since this was last called.
    pub fn starts(&self) -> Vec<usize> {
        std::mem::take(&mut self.state.lock().starts)
    }
}

async fn listen(state: Arc<Mutex<HubState>>, files_url: String) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").await.expect("a free port");
    let url = format!("http://{}", listener.local_addr().expect("it is bound"));
    tokio::spawn(async move {
        while let Ok((connection, _)) = listener.accept().await {
            tokio::spawn(serve(BufReader::new(connection), state.clone(), files_url.clone()));
        }
    });
    url
}

async fn serve(
    mut connection: BufReader<TcpStream>,
    state: Arc<Mutex<HubState>>,
    files_url: String,
) -> io::Result<()> {
    let mut head = String::new();
    while !head.ends_with("\r\n\r\n") && connection.read_line(&mut head).await? > 0 {}
    let (status, header, body, fault) = state.lock().answer(&head, &files_url);
    let head = format!(
        "HTTP/1.1 {status} Scripted\r\nConnection: close\r\nContent-Length: {}\r\n{header}\r\n",
        body.len()
    );
    let sent = if let Some(HubFault::DropAfter(bytes) | HubFault::StallAfter(bytes)) = fault {
        bytes
    } else {
        body.len()
    };
    connection.write_all(&[head.as_bytes(), &body[..sent]].concat()).await?;
    if let Some(HubFault::StallAfter(_)) = fault {
        connection.fill_buf().await?;
    }
    Ok(())
}

impl HubState {
    fn answer(&mut self, head: &str, files_url: &str) -> (u16, String, Vec<u8>, Option<HubFault>) {
        let (path, repository) = (head.split(' ').nth(1).unwrap_or_default(), Hub::REPOSITORY);
        let header = |name: &str| head.lines().find_map(|line| line.strip_prefix(name));
        self.authorizations.push((path.into(), header("authorization: ").map(Into::into)));
        if let Some(name) = path.strip_prefix(&format!("/{repository}/resolve/main/")) {
            return (302, format!("Location: {files_url}/files/{name}\r\n"), Vec::new(), None);
        }
        let Some((_, bytes)) = self.files.iter().find(|(name, _)| path.strip_prefix("/files/") == Some(name))
        else {
            return match path.strip_prefix(&format!("/api/models/{repository}")) {
                Some("") => (200, String::new(), self.about.to_string().into(), None),
                Some("/tree/main") => (200, String::new(), self.tree.to_string().into(), None),
                _ => (401, String::new(), Vec::new(), None),
            };
        };
        let start =
            header("range: bytes=").map_or(0, |range| range.trim_end_matches('-').parse().expect("a number"));
        self.starts.push(start);
        let (fault, mut body) = (self.faults.pop_front(), bytes[start..].to_vec());
        let mut status = if start > 0 { 206 } else { 200 };
        match fault {
            Some(HubFault::IgnoreRange) => (status, body) = (200, bytes.to_vec()),
            Some(HubFault::Status(refusal)) => (status, body) = (refusal, Vec::new()),
            Some(HubFault::FlipAByte) => *body.last_mut().expect("not empty") ^= 1,
            _ => {}
        }
        (status, String::new(), body, fault)
    }
}
