//! A call for each file of the home that a person's call writes to.

use mountbus_tests::{AGENTS, CONFIG, INFERENCE, Link, Provider};
use serde_json::{Value, json};

use super::{JOURNAL, MEMORY, RUNS, list};

pub struct Write {
    pub file: &'static str,
    pub to: &'static str,
    pub op: &'static str,
    pub payload: Value,
}

/// Each but the last leaves `mark` in its file. A run needs the project before it.
pub fn writes(provider: &Provider, mark: &str) -> Vec<Write> {
    let change = json!({"key": "agents.seller", "value": {"role": "selling"}});
    let provider = json!({"provider": "keyed", "baseUrl": provider.url, "key": mark, "keepDefault": true});
    let write = |(file, to, op, payload)| Write { file, to, op, payload };
    [
        (JOURNAL, AGENTS, "$prompt", json!({"text": mark})),
        ("config.toml", CONFIG, "set", json!({"key": "agents.buyer.role", "value": mark})),
        ("memory", MEMORY, "save", json!({"text": mark})),
        ("projects", "system.projects", "create", json!({"name": mark})),
        ("runs", RUNS, "start", json!({"task": "job", "project": mark, "input": {"ticket": mark}})),
        ("inbox", "system.inbox", "raise", json!({"title": mark})),
        ("plans", "system.plans", "propose", json!({"title": mark, "changes": [change]})),
        ("tokens", "system.tokens", "create", json!({"user": mark, "mounts": [AGENTS], "effect": "read"})),
        (
            "identities",
            "system.identity",
            "set",
            json!({"agentName": "Bus", "preset": "balanced", "userName": mark}),
        ),
        ("keys.json", INFERENCE, "provider.connect", provider),
        ("browsers.json", "system.browsers", "sign_out", Value::Null),
    ]
    .map(write)
    .into()
}

/// All that the [`writes`] and the turns of a home have left, as its owner sees it.
pub async fn everything(link: &Link) -> Value {
    let mut all = json!({"transcripts": link.transcripts().await});
    for (to, op) in [
        (MEMORY, "list"),
        ("system.projects", "list"),
        (RUNS, "list"),
        ("system.inbox", "list"),
        ("system.plans", "list"),
        ("system.tokens", "list"),
        ("system.identity", "get"),
        ("system.approvals", "grants"),
        ("system.approvals", "waiting"),
        ("system.approvals", "audit"),
        ("system.session_state", "unread"),
    ] {
        all[format!("{to} {op}")] = link.ask(to, op, json!({})).await;
    }
    all["agents"] = link.ask(CONFIG, "get", json!({"key": "agents"})).await;
    all["usage"] = link.ask(INFERENCE, "usage.get", json!({})).await["total"].take();
    all
}

/// Waits until no reply is being written and no run is moving.
pub async fn at_rest(link: &Link) {
    let is_at_rest = async || {
        let running =
            link.ask(AGENTS, "$snapshot", Value::Null).await["snapshotTree"]["state"]["runningTurns"].take();
        let cards = link.ask("system.approvals", "waiting", Value::Null).await["cards"].take();
        let runs = link.ask(RUNS, "list", json!({})).await["runs"].take();
        running.as_array().unwrap().len() == list(&cards).len()
            && list(&runs).iter().all(|run| run["state"] != "running")
    };
    mountbus_tests::eventually("turns and runs to rest", is_at_rest).await;
}
