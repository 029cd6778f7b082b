//! What `docs/reliability.md` promises.

mod backup;
mod damage;
mod disk;
mod erasure;
mod fixture;
mod kill;
mod orders;
mod repeats;
mod scene;
mod syncs;
mod till;
mod writes;

use std::{env, str::FromStr};

use mountbus::Error;
use mountbus_tests::Link;
use serde_json::Value;

const APPROVALS: &str = "system.approvals";
const MEMORY: &str = "system.memory";
const RUNS: &str = "system.runs";
const JOURNAL: &str = "store/journal";
const SERVE: [&str; 3] = ["serve", "--listen", "127.0.0.1:0"];

/// A long run is the short one with other values.
fn variable<T: FromStr>(name: &str) -> Option<T> {
    Some(env::var(name).ok()?.parse().unwrap_or_else(|_| panic!("{name} cannot be read")))
}

/// Nothing, if the server is gone before it answers.
async fn attempt(link: &Link, to: &str, op: &str, payload: Value) -> Option<Result<Value, Error>> {
    let mut exchange = link.send(to, op, payload).await;
    let frame = exchange.next().await?;
    let payload = frame["payload"].clone();
    Some(if frame["op"] == "$error" { Err(serde_json::from_value(payload).unwrap()) } else { Ok(payload) })
}

#[track_caller]
fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("{value} is no text"))
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}
