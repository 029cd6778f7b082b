//! Turns that call tools, and the cards that they wait on.

mod cards;
mod command_line;
mod grants;
mod history;
mod interrupt;
mod leaks;
mod offers;
mod quirks;
mod steps;

use std::sync::Arc;

use futures::stream;
use mountbus::{Call, Error, Result, Streamed, actor};
use mountbus_tests::{Chat, Exchange, Gate, Link, Received, Script};
use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

const APPROVALS: &str = "system.approvals";

/// What has happened at a [`Desk`]. It outlives the runtime.
#[derive(Clone, Default)]
struct Desk {
    done: Arc<Mutex<Vec<String>>>,
    gate: Gate,
}

#[derive(Deserialize, JsonSchema)]
struct Payment {
    cents: u32,
}

/// A desk.
#[actor]
impl Desk {
    /// Says its payload back.
    #[op(read)]
    fn echo(&self, payload: Value) -> Value {
        payload.get("just").cloned().unwrap_or(payload)
    }

    #[op(read)]
    fn repeat(&self, times: usize) -> String {
        "é".repeat(times)
    }

    #[op(read)]
    async fn wait(&self) -> &'static str {
        self.done.lock().push("waiting".into());
        self.gate.opened().await;
        "waited"
    }

    #[op(read)]
    fn open(&self) {
        self.gate.open();
    }

    #[op(read, deadline_secs = 1)]
    async fn hang(&self) {
        std::future::pending().await
    }

    #[op(read)]
    fn crash(&self) {
        panic!("the desk fell over");
    }

    #[op(read)]
    fn count(&self) -> Streamed<(), u8> {
        Streamed::new((), stream::iter([Ok(1), Ok(2)]))
    }

    /// Pays out money.
    #[op(write)]
    fn pay(&self, Payment { cents }: Payment) -> String {
        self.done.lock().push(format!("paid {cents}"));
        format!("paid {cents}")
    }

    #[op(write)]
    async fn pay_slowly(&self) {
        self.done.lock().push("began".into());
        self.gate.opened().await;
        self.done.lock().push("ended".into());
    }

    #[op(dangerous)]
    fn burn(&self) {
        self.done.lock().push("burnt".into());
    }

    /// Passes a call on, as a careless host might.
    #[op(read)]
    async fn forward(&self, frame: Value, call: &Call) -> Result<Value> {
        let field = |name: &str| frame[name].as_str().ok_or_else(|| Error::failed(name));
        call.bus().ask(field("to")?, field("op")?, frame["payload"].clone()).await
    }

    #[op(read, internal)]
    fn private(&self) {}

    #[snapshot]
    fn done(&self) -> Vec<String> {
        self.done.lock().clone()
    }
}

impl Desk {
    async fn at(chat: &Chat, mount: &str) -> Self {
        let desk = Self::default();
        desk.mount(chat, mount).await;
        desk
    }

    async fn mount(&self, chat: &Chat, mount: &str) {
        let desk = self.clone();
        chat.bus().mount(mount, move || desk.clone()).await.unwrap();
    }
}

async fn with_desk(settings: &str) -> (Chat, Desk) {
    let chat = Chat::with(settings).await;
    let desk = Desk::at(&chat, "desk").await;
    (chat, desk)
}

fn pay(cents: u32) -> (&'static str, Value) {
    ("desk__pay", json!({"cents": cents}))
}

fn bare(name: &str) -> (&str, Value) {
    (name, json!({}))
}

/// Starts a turn at `desk` in which the model makes these calls.
async fn calling(chat: &Chat, calls: &[(&str, Value)]) -> Exchange {
    chat.provider.will(Script::calls(calls));
    chat.prompt(json!({"text": "go", "target": "desk"})).await.acknowledged().await
}

async fn answer(link: &Link, card: &Value, decision: &str) {
    link.ask(APPROVALS, "answer", json!({"approvalId": card["approvalId"], "decision": decision})).await;
}

/// What the model was told of its calls.
fn results(request: &Received) -> Vec<String> {
    let told =
        request.body["messages"].as_array().unwrap().iter().filter(|message| message["role"] == "tool");
    told.map(|message| message["content"].as_str().unwrap().into()).collect()
}

fn wrapped(output: &str) -> String {
    format!("<tool_output>\n{output}\n</tool_output>")
}

fn offered(request: &Received) -> Vec<String> {
    let tools = request.body["tools"].as_array().into_iter().flatten();
    tools.map(|tool| tool["function"]["name"].as_str().unwrap().into()).collect()
}

/// The audit log's events, the oldest first.
async fn audited(link: &Link) -> Value {
    let log = link.ask(APPROVALS, "audit", json!({})).await;
    log["entries"].as_array().unwrap().iter().rev().map(|entry| entry["event"].clone()).collect()
}
