use tokio::{
    io::AsyncReadExt,
    net::{TcpListener, TcpStream},
};

use crate::soon;

/// Tells when a shell and every one of its descendants have ended: they all inherit one connection.
pub struct Tether {
    listener: TcpListener,
    held: Option<TcpStream>,
}

impl Tether {
    pub async fn start() -> Self {
        Self { listener: TcpListener::bind("127.0.0.1:0").await.expect("a free port"), held: None }
    }

    /// A line for bash that runs `line` on the tether.
    pub fn around(&self, line: &str) -> String {
        format!("exec 9<>/dev/tcp/127.0.0.1/{}; {line}", self.listener.local_addr().expect("bound").port())
    }

    pub async fn until_held(&mut self) -> &mut TcpStream {
        if self.held.is_none() {
            self.held =
                Some(soon("a process to start", self.listener.accept()).await.expect("it connects").0);
        }
        self.held.as_mut().expect("just set")
    }

    pub async fn until_all_have_ended(&mut self) {
        _ = soon("every descendant to end", self.until_held().await.read(&mut [0])).await;
        self.held = None;
    }
}
