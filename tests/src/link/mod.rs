//! A client that knows only the JSON of the contract, so that it notices when the wire format changes.

mod exchange;
mod post;
mod socket;

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use futures::StreamExt;
use mountbus::{Announcement, Bus, Error};
use serde_json::{Value, json};

pub use self::{
    exchange::{Exchange, Outcome},
    post::http_client,
};
use self::{post::Post, socket::Socket};
use crate::{AGENTS, CONFIG, SESSIONS};

pub struct Link(Transport);

enum Transport {
    Direct(Bus),
    Socket(Socket),
    Post(Post),
}

impl Link {
    /// Frames with no network between.
    pub fn direct(bus: Bus) -> Self {
        Self(Transport::Direct(bus))
    }

    /// `GET /ws`. Dropping the link drops the connection.
    pub async fn socket(server: &Announcement) -> Self {
        Self(Transport::Socket(Socket::open(server).await))
    }

    /// `POST /frames`. Nothing is read from the connection until the exchange is.
    pub fn post(server: &Announcement) -> Self {
        Self(Transport::Post(Post::new(server, ("Authorization", format!("Bearer {}", server.token)))))
    }

    /// `POST /frames`, as a browser that is signed in.
    pub fn with_cookie(server: &Announcement, cookie: &str) -> Self {
        Self(Transport::Post(Post::new(server, ("Cookie", cookie.into()))))
    }

    /// Sends any bytes at all. Their answers must carry `id`.
    pub async fn raw(&self, id: impl Into<Value>, frame: impl Into<Vec<u8>>) -> Exchange {
        let (id, frame) = (id.into(), frame.into());
        let lines = match &self.0 {
            Transport::Direct(bus) => bus.receive(&frame).boxed(),
            Transport::Socket(socket) => socket.send(&id, frame).await,
            Transport::Post(post) => post.send(frame).await,
        };
        Exchange::new(id, lines)
    }

    pub async fn send_as(&self, id: &str, to: &str, op: &str, payload: Value) -> Exchange {
        self.raw(id, json!({"id": id, "to": to, "op": op, "payload": payload}).to_string()).await
    }

    /// Under an id that no other frame has, so that no prompt joins an earlier one by accident.
    pub async fn send(&self, to: &str, op: &str, payload: Value) -> Exchange {
        static SENT: AtomicU64 = AtomicU64::new(0);
        self.send_as(&format!("frame-{}", SENT.fetch_add(1, Relaxed)), to, op, payload).await
    }

    /// The reply to a call that must succeed.
    pub async fn ask(&self, to: &str, op: &str, payload: Value) -> Value {
        self.send(to, op, payload).await.reply().await
    }

    /// The error of a call that must fail.
    pub async fn refusal(&self, to: &str, op: &str, payload: Value) -> Error {
        self.send(to, op, payload).await.refusal().await
    }

    /// Changes a setting, and returns what changed.
    pub async fn set(&self, key: &str, value: impl Into<Value>) -> Value {
        self.ask(CONFIG, "set", json!({"key": key, "value": value.into()})).await
    }

    /// Starts a turn, and waits for its `$ack`.
    pub async fn prompt(&self, payload: Value) -> Exchange {
        self.send(AGENTS, "$prompt", payload).await.acknowledged().await
    }

    pub async fn turn(&self, payload: Value) -> Outcome {
        self.prompt(payload).await.outcome().await
    }

    /// One whole turn in a new session, whose id is returned.
    pub async fn begin(&self, text: &str) -> String {
        let mut turn = self.prompt(json!({"text": text})).await;
        turn.outcome().await;
        turn.session()
    }

    pub async fn follow_up(&self, session: &str, text: &str) -> Outcome {
        self.turn(json!({"sessionId": session, "text": text})).await
    }

    /// Returns the id of a copy of the session's first turns.
    pub async fn fork(&self, session: &str, turns: u32) -> String {
        let copy = self.ask(SESSIONS, "fork", json!({"sessionId": session, "turns": turns})).await;
        copy["sessionId"].as_str().expect("an id").into()
    }

    pub async fn transcript(&self, session: &str) -> Value {
        self.ask(SESSIONS, "read", json!({"sessionId": session, "key": "transcript"})).await
    }

    /// Every session's, in the order of the list.
    pub async fn transcripts(&self) -> Vec<Value> {
        let (mut transcripts, mut query) = (Vec::new(), json!({}));
        loop {
            let mut page = self.ask(SESSIONS, "list", query).await;
            for session in page["sessions"].as_array().expect("sessions") {
                transcripts.push(self.transcript(session["sessionId"].as_str().expect("an id")).await);
            }
            if page["next"].is_null() {
                return transcripts;
            }
            query = json!({"cursor": page["next"].take()});
        }
    }

    /// The transcript as lines: `user: one`, then `complete: re: one`. A reply goes by how it ended.
    pub async fn dialogue(&self, session: &str) -> Vec<String> {
        let line = |message: &Value| {
            let label = match message["role"].as_str() {
                Some("assistant") => message["done"]["reason"].as_str().unwrap_or("streaming"),
                role => role.expect("a role"),
            };
            format!("{label}: {}", message["text"].as_str().expect("text"))
        };
        self.transcript(session).await["messages"].as_array().expect("messages").iter().map(line).collect()
    }

    /// The titles of one page of sessions.
    pub async fn titles(&self, query: Value) -> Vec<String> {
        let page = self.ask(SESSIONS, "list", query).await;
        let sessions = page["sessions"].as_array().expect("sessions").iter();
        sessions.map(|session| session["title"].as_str().expect("a title").into()).collect()
    }
}

/// One field of each object in a list.
#[track_caller]
pub fn column(rows: &Value, field: &str) -> Value {
    rows.as_array().expect("a list").iter().map(|row| row[field].clone()).collect()
}
