//! One person chatting, in whatever form the server takes.

use std::net::SocketAddr;

use anyhow::Result;
use mountbus::protocol::{SessionId, agents::Prompt};
use serde::Deserialize;
use serde_json::json;
use uuid::Uuid;

use crate::{
    http::Connection,
    link::{self, Door, Link},
    script::{Reception, Script, Timing},
};

pub enum Service {
    Mountbus(Door),
    /// It answers with server-sent events.
    Events(SocketAddr, Dialect),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Dialect {
    Completions,
    Aichat,
    AiSdk,
    LangGraph,
}

pub struct Client {
    channel: Channel,
    session: Option<SessionId>,
    turns: usize,
}

enum Channel {
    Mountbus(Link),
    Events { address: SocketAddr, dialect: Dialect, connection: Connection },
}

impl Service {
    pub async fn client(&self) -> Result<Client> {
        let channel = match *self {
            Self::Mountbus(ref door) => Channel::Mountbus(door.open().await?),
            Self::Events(address, dialect) => {
                Channel::Events { address, dialect, connection: Connection::open(address, None).await? }
            }
        };
        Ok(Client { channel, session: None, turns: 0 })
    }
}

impl Client {
    pub fn new_session(&mut self) -> &mut Self {
        (self.session, self.turns) = (None, 0);
        self
    }

    pub async fn turn(&mut self, mut script: Script) -> Result<Timing> {
        if let Channel::Mountbus(_) | Channel::Events { dialect: Dialect::LangGraph, .. } = self.channel {
            script.history = self.turns;
        }
        self.turns += 1;
        match &mut self.channel {
            Channel::Mountbus(link) => {
                let prompt = Prompt { session_id: self.session.take(), ..link::prompt(&script) };
                let (session, timing) = link.turn(prompt, script).await?;
                self.session = Some(session);
                Ok(timing)
            }
            Channel::Events { address, dialect, connection } => {
                let session = self.session.get_or_insert_with(|| Uuid::new_v4().into());
                let timing = read_events(connection, *dialect, session, script).await?;
                if *dialect == Dialect::Aichat {
                    // It leaves Nagle's algorithm on, which would hold each later reply on this connection for 40 ms.
                    *connection = Connection::open(*address, None).await?;
                }
                Ok(timing)
            }
        }
    }
}

/// An event of any dialect: the text is in one of the two fields.
#[derive(Deserialize)]
struct Event {
    delta: Option<String>,
    #[serde(default)]
    choices: Vec<Choice>,
}

#[derive(Deserialize)]
struct Choice {
    delta: Delta,
}

#[derive(Deserialize)]
struct Delta {
    content: Option<String>,
}

async fn read_events(
    connection: &mut Connection,
    dialect: Dialect,
    session: &SessionId,
    script: Script,
) -> Result<Timing> {
    let (path, body) = match dialect {
        Dialect::AiSdk | Dialect::LangGraph => {
            ("/chat", json!({ "session": session, "text": script.prompt() }))
        }
        Dialect::Completions | Dialect::Aichat => {
            let messages = json!([{ "role": "user", "content": script.prompt() }]);
            (
                "/v1/chat/completions",
                json!({ "model": "bench:scripted", "stream": true, "messages": messages }),
            )
        }
    };
    let mut reception = Reception::of(script);
    let mut lines = connection.post(path, body.to_string()).await?;
    while let Some(line) = lines.next().await? {
        if let Some(data) = line.strip_prefix(b"data: ").filter(|data| data.starts_with(b"{")) {
            let Event { delta, mut choices } = serde_json::from_slice(data)?;
            reception.push(&delta.or_else(|| choices.pop()?.delta.content).unwrap_or_default());
        }
    }
    reception.check_whole()
}
