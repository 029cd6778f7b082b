//! Tasks and their runs, gates, and the inbox.

mod chats;
mod command_line;
mod crashes;
mod gates;
mod inbox;
mod quiet;
mod steps;
mod tasks;

use std::sync::Arc;

use mountbus::{Call, Error, Result, actor};
use mountbus_tests::{Chat, Folder, Gate, Link, eventually};
use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

const RUNS: &str = "system.runs";
const INBOX: &str = "system.inbox";

const GATED: &str =
    r#"{ name = "ok", gate = "Pay?" }, { name = "pay", call = "till:pay", with = { cents = 5 } }"#;

/// What has been paid. It outlives the runtime.
#[derive(Clone, Default)]
struct Till {
    paid: Arc<Mutex<Vec<u32>>>,
    slow: Gate,
}

#[derive(Deserialize, JsonSchema)]
struct Payment {
    cents: u32,
}

/// A till.
#[actor]
impl Till {
    #[op(read)]
    fn echo(&self, payload: Value) -> Value {
        payload
    }

    #[op(read)]
    fn nest(&self) -> Value {
        (0..126).fold(Value::Null, |inner, _| json!([inner]))
    }

    #[op(write)]
    fn pay(&self, Payment { cents }: Payment) -> Value {
        self.paid.lock().push(cents);
        json!({"receiptId": "a&b c"})
    }

    #[op(write)]
    async fn pay_slowly(&self) {
        self.paid.lock().push(1);
        self.slow.opened().await;
    }

    #[op(write, deadline_secs = 1)]
    async fn hang(&self) {
        self.paid.lock().push(2);
        std::future::pending().await
    }

    #[op(write)]
    fn jam(&self) -> Result<()> {
        Err(Error::failed("the drawer is stuck; password=hunter2-hunter2"))
    }

    #[op(write, people_only)]
    fn count(&self) {}

    #[op(read)]
    fn crash(&self) {
        panic!("the till fell over");
    }

    /// Passes a call on, as a careless host might.
    #[op(write)]
    async fn forward(&self, frame: Value, call: &Call) -> Result<Value> {
        call.bus().ask(RUNS, frame["op"].as_str().unwrap_or_default(), frame["payload"].clone()).await
    }
}

impl Till {
    async fn mount(&self, chat: &Chat) {
        let till = self.clone();
        chat.bus().mount("till", move || till.clone()).await.unwrap();
    }

    fn paid(&self) -> Vec<u32> {
        self.paid.lock().clone()
    }
}

/// On disk, with a task called `job`, and more settings as dotted keys.
async fn with_job(steps: &str, settings: &str) -> (Chat, Till) {
    let folder = Folder::empty();
    folder.write("config.toml", format!("tasks.job.steps = [{steps}]\n{settings}"));
    let (chat, till) = (Chat::at(folder).await, Till::default());
    till.mount(&chat).await;
    (chat, till)
}

async fn start(link: &Link) -> Value {
    link.ask(RUNS, "start", json!({"task": "job", "project": "p"})).await
}

async fn progress(link: &Link, run: &Value) -> Value {
    link.ask(RUNS, "progress", json!({"runId": run["runId"]})).await
}

/// Waits until the run is no longer running, and checks why.
pub async fn rests(link: &Link, run: &Value, state: &str) -> Value {
    eventually("the run to rest", async || progress(link, run).await["state"] != "running").await;
    let run = progress(link, run).await;
    assert_eq!(run["state"], state, "{run:#}");
    run
}

async fn control(link: &Link, run: &Value, action: &str) -> Value {
    link.ask(RUNS, "control", json!({"runId": run["runId"], "action": action})).await
}

/// Waits for the run's next gate, decides it, and returns it.
async fn decide(link: &Link, run: &Value, approve: bool) -> Value {
    let waiting = rests(link, run, "waiting").await;
    let gate = waiting["gates"].as_array().unwrap().last().unwrap();
    link.ask(RUNS, "decide", json!({"gateId": gate["gateId"], "approve": approve})).await
}

async fn listed(link: &Link, query: Value) -> Vec<Value> {
    serde_json::from_value(link.ask(RUNS, "list", query).await["runs"].take()).unwrap()
}

async fn escalations(link: &Link) -> Value {
    link.ask(INBOX, "list", json!({})).await["escalations"].take()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("{value} is no text"))
}
