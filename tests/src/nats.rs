//! A real nats-server, and a way to it that can lose messages.

use std::{
    process::Command,
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed},
    },
};

use parking_lot::Mutex;
use tempfile::NamedTempFile;
use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader},
    net::{TcpListener, TcpStream},
    task::{JoinHandle, JoinSet},
};

use crate::{Process, outside::in_repository};

pub struct Nats {
    process: Option<Process>,
    config: NamedTempFile,
    port: u16,
}

impl Nats {
    pub async fn start() -> Self {
        Self::with("").await
    }

    /// With lines of nats-server's own configuration.
    pub async fn with(config: &str) -> Self {
        let mut nats = Self { process: None, config: NamedTempFile::new().expect("a file"), port: 0 };
        std::fs::write(&nats.config, format!("host: 127.0.0.1\n{config}\n")).expect("a writable file");
        nats.start_again().await;
        nats
    }

    /// `kill -9`.
    pub async fn kill(&mut self) {
        self.process.take().expect("it is running").kill().await;
    }

    /// On the same port.
    pub async fn start_again(&mut self) {
        let found =
            Command::new(in_repository("scripts/install-nats")).arg("--installed").output().expect("a shell");
        assert!(found.status.success(), "nats-server IS NOT INSTALLED. Run scripts/test.");
        let port = if self.port == 0 { "-1".into() } else { self.port.to_string() };
        let arguments = ["--config", self.config.path().to_str().expect("a UTF-8 path"), "--port", &port];
        let mut process = Process::spawn(String::from_utf8_lossy(&found.stdout).trim(), &arguments, &[]);
        let log = process.until_stderr("Server is ready").await;
        let listening =
            log.split("client connections on 127.0.0.1:").nth(1).and_then(|rest| rest.lines().next());
        self.port =
            listening.and_then(|port| port.parse().ok()).unwrap_or_else(|| panic!("no port in {log}"));
        self.process = Some(process);
    }

    /// The settings of a node, as dotted keys.
    pub fn node(&self, name: &str, export: &[&str]) -> String {
        settings(self.port, name, export)
    }

    pub async fn tap(&self) -> Tap {
        let listener = TcpListener::bind("127.0.0.1:0").await.expect("a free port");
        let (port, server, traffic) =
            (listener.local_addr().expect("bound").port(), self.port, Arc::<Traffic>::default());
        let seen = traffic.clone();
        let accepting = tokio::spawn(async move {
            let mut connections = JoinSet::new();
            while let Ok((client, _)) = listener.accept().await {
                connections.spawn(relay(client, server, seen.clone()));
            }
        });
        Tap { port, traffic, accepting }
    }
}

/// A slow machine must not lose a node by accident.
fn settings(port: u16, name: &str, export: &[&str]) -> String {
    format!(
        "cluster.url = 'nats://127.0.0.1:{port}'\ncluster.node = {name:?}\ncluster.export = {export:?}\n\
         cluster.lost_after_secs = 40\n"
    )
}

/// It stands between nodes and the server, and reads what they publish.
pub struct Tap {
    port: u16,
    traffic: Arc<Traffic>,
    accepting: JoinHandle<()>,
}

#[derive(Default)]
struct Traffic {
    published: Mutex<Vec<u8>>,
    is_lossy: AtomicBool,
    dropped: AtomicUsize,
}

impl Tap {
    pub fn node(&self, name: &str, export: &[&str]) -> String {
        settings(self.port, name, export)
    }

    /// From now on, one message in ten is dropped.
    pub fn start_losing(&self) {
        self.traffic.is_lossy.store(true, Relaxed);
    }

    pub fn dropped(&self) -> usize {
        self.traffic.dropped.load(Relaxed)
    }

    pub fn has_seen(&self, text: &str) -> bool {
        String::from_utf8_lossy(&self.traffic.published.lock()).contains(text)
    }
}

impl Drop for Tap {
    fn drop(&mut self) {
        self.accepting.abort();
    }
}

async fn relay(client: TcpStream, port: u16, traffic: Arc<Traffic>) -> std::io::Result<()> {
    let server = TcpStream::connect(("127.0.0.1", port)).await?;
    client.set_nodelay(true).and_then(|()| server.set_nodelay(true))?;
    let ((from_client, mut to_client), (mut from_server, mut to_server)) =
        (client.into_split(), server.into_split());
    let upward = async {
        let (mut from_client, mut line) = (BufReader::new(from_client), String::new());
        while from_client.read_line(&mut line).await? > 0 {
            let size = line
                .strip_prefix("PUB ")
                .and_then(|rest| rest.split_whitespace().last()?.parse::<usize>().ok());
            let mut payload = vec![0; size.map_or(0, |size| size + 2)];
            from_client.read_exact(&mut payload).await?;
            traffic.published.lock().extend(&payload);
            if size.is_some() && traffic.is_lossy.load(Relaxed) && fastrand::u8(..10) == 0 {
                traffic.dropped.fetch_add(1, Relaxed);
            } else {
                to_server.write_all(&[line.as_bytes(), &payload].concat()).await?;
            }
            line.clear();
        }
        Ok(())
    };
    tokio::select! {
        ended = upward => ended,
        ended = tokio::io::copy(&mut from_server, &mut to_client) => ended.map(drop),
    }
}
