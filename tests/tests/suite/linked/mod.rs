//! Actors that a client mounts over its link.

mod chats;
mod rules;
mod rust_client;
mod wire;

use futures::{SinkExt, StreamExt};
use mountbus::{Announcement, Error};
use mountbus_tests::{Chat, Link, eventually, soon};
use serde_json::{Value, json};
use tokio::net::TcpStream;
use tokio_tungstenite::{
    MaybeTlsStream, WebSocketStream, connect_async,
    tungstenite::{Message, client::ClientRequestBuilder},
};

/// A client in another language, which the test plays frame by frame.
struct Guest(WebSocketStream<MaybeTlsStream<TcpStream>>);

fn counter() -> Value {
    json!({"componentClass": "Counter", "description": "Counts.", "ops": [
        {"name": "add", "effect": "write"},
        {"name": "each", "effect": "read", "itemSchema": {}},
    ]})
}

impl Guest {
    async fn connect(server: &Announcement) -> Self {
        let address = format!("{}/ws", server.url.replacen("http", "ws", 1)).parse().unwrap();
        let request = ClientRequestBuilder::new(address)
            .with_header("Authorization", format!("Bearer {}", server.token));
        Self(connect_async(request).await.unwrap().0)
    }

    /// With a counter at `guest`.
    async fn counting(server: &Announcement) -> Self {
        let mut guest = Self::connect(server).await;
        guest.mount("guest", counter()).await.unwrap();
        guest
    }

    async fn send(&mut self, frame: Value) {
        self.0.send(Message::text(frame.to_string())).await.unwrap();
    }

    async fn next(&mut self) -> Option<Value> {
        let message = soon("a frame", self.0.next()).await?.ok()?;
        serde_json::from_str(message.to_text().ok()?).ok()
    }

    /// The next frame but for pings, which it answers as the shortest client would.
    async fn expect(&mut self, op: &str) -> Value {
        loop {
            let frame = self.next().await.expect("the link is open");
            if frame["op"] != "$ping" {
                assert!(op.split('|').any(|op| frame["op"] == op), "{frame}");
                return frame;
            }
            self.answer(&frame, "$error", json!({"message": "no such op"})).await;
        }
    }

    async fn answer(&mut self, call: &Value, op: &str, payload: Value) {
        self.send(json!({"id": call["id"], "op": op, "payload": payload})).await;
    }

    async fn serve(&mut self, op: &str, reply: Value) -> Value {
        let call = self.expect(op).await;
        self.answer(&call, "$reply", reply).await;
        call
    }

    async fn ask(&mut self, to: &str, op: &str, payload: Value) -> Result<(), Error> {
        self.send(json!({"id": "own", "to": to, "op": op, "payload": payload})).await;
        let mut answer = self.expect("$reply|$error").await;
        if answer["op"] == "$reply" {
            Ok(())
        } else {
            Err(serde_json::from_value(answer["payload"].take()).unwrap())
        }
    }

    async fn mount(&mut self, at: &str, offer: Value) -> Result<(), Error> {
        self.ask(at, "$mount", offer).await
    }
}

async fn served() -> (Chat, Announcement) {
    let mut chat = Chat::start().await;
    let server = chat.serve();
    (chat, server)
}

/// The server as a new token of that user's reaches it.
async fn token(chat: &Chat, server: &Announcement, user: &str, may_mount: &[&str]) -> Announcement {
    let rights = json!({"user": user, "mounts": ["guest"], "effect": "read", "mayMount": may_mount});
    let created = chat.ask("system.tokens", "create", rights).await;
    Announcement { token: created["token"].as_str().unwrap().into(), ..server.clone() }
}

pub async fn until_mounted(link: &Link, mount: &str, is_mounted: bool) {
    eventually(mount, async || {
        let listed = link.ask("system.mounts", "list", json!({"under": mount})).await;
        (listed["mounts"][0]["mount"] == mount) == is_mounted
    })
    .await;
}
