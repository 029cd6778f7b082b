//! Nodes on a real nats-server.

mod exports;
mod faults;
mod joining;
mod sessions;
mod workers;

use mountbus_tests::{Chat, Link, MOUNTS, eventually};
use serde_json::{Value, json};

use crate::{
    linked::until_mounted,
    runtime::probe::{Log, Probe},
};

const APPROVALS: &str = "system.approvals";
const CLUSTER: &str = "system.cluster";

async fn until_up(link: &Link, nodes: &[&str]) {
    let is_so = async || link.ask(CLUSTER, "status", json!(null)).await["up"] == json!(nodes);
    eventually(&format!("links to {nodes:?}"), is_so).await;
}

async fn entry(link: &Link, mount: &str) -> Value {
    link.ask(MOUNTS, "list", json!({"under": mount})).await["mounts"][0].take()
}

/// Mounts a probe on one node, and waits until another sees it.
async fn probe_on(node: &Chat, mount: &str, seen_by: &Link) -> Log {
    let log = Log::default();
    Probe::at(&node.bus(), mount, &log).await.unwrap();
    until_mounted(seen_by, mount, true).await;
    log
}
