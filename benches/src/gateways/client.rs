//! A plain client of each gateway. Every answer is checked.

use anyhow::{Context, Result, bail, ensure};
use mountbus::protocol::config::{self, Get};
use serde_json::{Value, json};

use super::rpc::Rpc;
use crate::{
    host::{BenchHome, MODEL},
    http::Connection,
    link::{Door, Endpoint, Link},
    script::{Reception, Script},
};

pub const SOCKET: &str = "/ws";
pub const MCP: &str = "/mcp";
pub const MCP_STDIO: &str = "mcp serve";
pub const OPENAI: &str = "/v1";
pub const ACP: &str = "acp";

pub enum Client {
    Socket(Link),
    Mcp(Rpc),
    OpenAi(Connection),
    Acp(Rpc),
}

impl Client {
    pub async fn open(way: &str, home: &BenchHome, endpoint: Endpoint) -> Result<Self> {
        let connection = Connection::open(endpoint.address, Some(endpoint.token.clone()));
        Ok(match way {
            SOCKET => Self::Socket(Door::Socket(endpoint).open().await?),
            OPENAI => Self::OpenAi(connection.await?),
            MCP => Self::Mcp(Rpc::Http(connection.await?)),
            MCP_STDIO => {
                let (mut rpc, name) =
                    (Rpc::spawn(home, &["mcp", "serve"])?, json!({"name": "bench", "version": "1"}));
                rpc.ask(
                    "initialize",
                    json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": name}),
                )
                .await?;
                rpc.notify("notifications/initialized").await?;
                Self::Mcp(rpc)
            }
            _ => {
                let mut rpc = Rpc::spawn(home, &["acp"])?;
                rpc.ask("initialize", json!({"protocolVersion": 1})).await?;
                Self::Acp(rpc)
            }
        })
    }

    pub async fn call(&mut self) -> Result<()> {
        let get = Get { key: Some("default_model".into()) };
        let model = match self {
            Self::Socket(link) => link.ask(config::MOUNT, config::GET, get).await?,
            Self::Mcp(rpc) => tool(rpc, "system_config__get", json!(get)).await?["content"][0]["text"].take(),
            Self::OpenAi(_) | Self::Acp(_) => bail!("it only chats"),
        };
        ensure!(model == MODEL, "the default model is {model}");
        Ok(())
    }

    /// The first turn of a new session.
    pub async fn recite(&mut self, script: Script) -> Result<()> {
        let (mut reception, text) = (Reception::of(script), script.prompt());
        let mut hear = |text: &Value| reception.push(text.as_str().unwrap_or_default());
        match self {
            Self::Socket(link) => return link.recite(script).await.map(drop),
            Self::Mcp(rpc) => {
                let session =
                    tool(rpc, "chat_open", json!({})).await?["structuredContent"]["sessionId"].take();
                hear(
                    &tool(rpc, "chat_write", json!({"sessionId": session, "text": text})).await?["content"]
                        [0]["text"],
                );
            }
            Self::OpenAi(connection) => {
                let request = json!({"model": "system.agents", "stream": true, "messages": [{"role": "user", "content": text}]});
                let mut lines = connection.post("/v1/chat/completions", request.to_string()).await?;
                while let Some(line) = lines.next().await? {
                    if let Some(chunk) = line.strip_prefix(b"data: ").filter(|data| data.starts_with(b"{")) {
                        hear(&serde_json::from_slice::<Value>(chunk)?["choices"][0]["delta"]["content"]);
                    }
                }
            }
            Self::Acp(rpc) => {
                let opened = rpc.ask("session/new", json!({"cwd": "/", "mcpServers": []})).await?;
                let session = opened.get("sessionId").context("no session was opened")?;
                let prompt = json!({"sessionId": session, "prompt": [{"type": "text", "text": text}]});
                let update = |params: &Value| {
                    if params["update"]["sessionUpdate"] == "agent_message_chunk" {
                        hear(&params["update"]["content"]["text"]);
                    }
                };
                rpc.follow("session/prompt", prompt, update).await?;
            }
        }
        reception.check_whole().map(drop)
    }
}

async fn tool(rpc: &mut Rpc, name: &str, arguments: Value) -> Result<Value> {
    rpc.ask("tools/call", json!({"name": name, "arguments": arguments})).await
}
