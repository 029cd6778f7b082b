//! An MCP server that counts what it is paid for. It outlives mountbus, as the world does.

use std::{collections::HashMap, sync::Arc};

use axum::{Router, http::StatusCode, response::IntoResponse, routing::post};
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::{net::TcpListener, task::JoinSet};

use super::text;

/// They all do the same. A grant is for one of them.
pub const TOOLS: [&str; 4] = ["pay", "tip", "lend", "give"];

pub struct Till {
    pub url: String,
    paid: Arc<Mutex<HashMap<String, usize>>>,
    _serving: JoinSet<std::io::Result<()>>,
}

impl Till {
    pub async fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}/mcp", listener.local_addr().unwrap());
        let (paid, mut serving) = (Arc::<Mutex<HashMap<_, _>>>::default(), JoinSet::new());
        let ledger = paid.clone();
        let respond = move |body: String| {
            std::future::ready(match answer(&serde_json::from_str(&body).unwrap(), &mut ledger.lock()) {
                Some(answer) => ([("content-type", "application/json")], answer.to_string()).into_response(),
                None => StatusCode::ACCEPTED.into_response(),
            })
        };
        serving.spawn(axum::serve(listener, Router::new().route("/mcp", post(respond))).into_future());
        Self { url, paid, _serving: serving }
    }

    pub fn times_paid(&self, ticket: &str) -> usize {
        self.paid.lock().get(ticket).copied().unwrap_or(0)
    }

    /// Returns how many tickets have been paid.
    pub fn assert_none_paid_twice(&self) -> usize {
        let paid = self.paid.lock();
        let twice: Vec<_> = paid.iter().filter(|(_, times)| **times > 1).collect();
        assert!(twice.is_empty(), "these effects ran twice: {twice:?}");
        paid.len()
    }
}

fn answer(request: &Value, paid: &mut HashMap<String, usize>) -> Option<Value> {
    let id = request.get("id")?;
    let result = match text(&request["method"]) {
        "initialize" => {
            let about = json!({"name": "till", "version": "1"});
            json!({"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": about})
        }
        "tools/list" => {
            json!({"tools": TOOLS.map(|name| json!({"name": name, "inputSchema": {"type": "object"}}))})
        }
        "tools/call" => {
            *paid.entry(text(&request["params"]["arguments"]["ticket"]).into()).or_default() += 1;
            json!({"content": [{"type": "text", "text": "paid"}]})
        }
        _ => {
            return Some(
                json!({"jsonrpc": "2.0", "id": id, "error": {"code": -32601, "message": "no such method"}}),
            );
        }
    };
    Some(json!({"jsonrpc": "2.0", "id": id, "result": result}))
}
