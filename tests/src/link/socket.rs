use std::{collections::HashMap, sync::Arc};

use futures::{
    SinkExt, StreamExt,
    channel::mpsc::{UnboundedSender, unbounded},
    stream::{BoxStream, SplitSink, SplitStream},
};
use mountbus::Announcement;
use parking_lot::Mutex;
use serde_json::Value;
use tokio::{net::TcpStream, task::JoinHandle};
use tokio_tungstenite::{
    MaybeTlsStream, WebSocketStream, connect_async_with_config,
    tungstenite::{Message, client::ClientRequestBuilder},
};

use super::exchange::is_last;
use crate::soon;

type Connection = WebSocketStream<MaybeTlsStream<TcpStream>>;

pub struct Socket {
    sink: tokio::sync::Mutex<SplitSink<Connection, Message>>,
    routes: Arc<Mutex<Routes>>,
    reader: JoinHandle<()>,
}

#[derive(Default)]
struct Routes {
    open: HashMap<Value, UnboundedSender<String>>,
    /// Frames that answer nothing, or come after their request's last.
    strays: Vec<String>,
    closed: bool,
}

impl Socket {
    pub async fn open(server: &Announcement) -> Self {
        let address = format!("{}/ws", server.url.replacen("http", "ws", 1)).parse().expect("an address");
        let request = ClientRequestBuilder::new(address)
            .with_header("Authorization", format!("Bearer {}", server.token));
        let connected = soon("/ws to open", connect_async_with_config(request, None, true)).await;
        let (sink, messages) = connected.expect("/ws opens").0.split();
        let routes = Arc::<Mutex<Routes>>::default();
        Self { sink: sink.into(), reader: tokio::spawn(deliver(messages, routes.clone())), routes }
    }

    /// If the connection has been lost, there are simply no answers.
    pub async fn send(&self, id: &Value, frame: Vec<u8>) -> BoxStream<'static, String> {
        let (sender, answers) = unbounded();
        {
            let mut routes = self.routes.lock();
            assert_eq!(routes.strays, [""; 0], "the server sent frames that nobody was owed");
            if !routes.closed {
                routes.open.insert(id.clone(), sender);
            }
        }
        let message =
            String::from_utf8(frame).map_or_else(|odd| Message::binary(odd.into_bytes()), Message::text);
        _ = soon("/ws to take a frame", self.sink.lock().await.send(message)).await;
        answers.boxed()
    }
}

impl Drop for Socket {
    fn drop(&mut self) {
        self.reader.abort();
    }
}

async fn deliver(mut messages: SplitStream<Connection>, routes: Arc<Mutex<Routes>>) {
    while let Some(Ok(message)) = messages.next().await {
        let Message::Text(text) = message else { continue };
        let frame: Value = serde_json::from_str(&text).unwrap_or_default();
        let mut routes = routes.lock();
        match routes.open.get(&frame["id"]) {
            Some(route) => _ = route.unbounded_send(text.to_string()),
            None => routes.strays.push(text.to_string()),
        }
        if is_last(&frame) {
            routes.open.remove(&frame["id"]);
        }
    }
    let mut routes = routes.lock();
    routes.closed = true;
    routes.open.clear();
}
