//! The MCP client, against the reference servers and a scripted one. All need Node, and the reference servers need
//! `npm ci` in `tests/mcp`.

mod commands;
mod faults;
mod http;
mod reference;
mod tools;
mod turns;

use std::{env, path::Path};

use mountbus_tests::{Chat, Link, Process};
use serde_json::{Value, json};

const SERVER: &str = "mcp.s";
pub const SCRIPTED: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/mcp/scripted-server.js");

fn node() -> String {
    let found = env::split_paths(&env::var_os("PATH").unwrap())
        .map(|folder| folder.join("node"))
        .find(|node| node.exists());
    found.expect("THE MCP TESTS NEED NODE on the PATH").display().to_string()
}

fn reference(name: &str) -> String {
    let script =
        format!("{}/mcp/node_modules/@modelcontextprotocol/{name}/dist/index.js", env!("CARGO_MANIFEST_DIR"));
    assert!(Path::new(&script).exists(), "{name} IS MISSING. Run `npm ci` in tests/mcp, or `scripts/test`");
    script
}

/// Settings for a server that Node runs, at [`SERVER`].
pub fn over_stdio(arguments: &[&str]) -> String {
    format!("mcp.s.command = {:?}\nmcp.s.args = {arguments:?}\n", node())
}

async fn scripted() -> Chat {
    Chat::with(&over_stdio(&[SCRIPTED])).await
}

/// The scripted server, and its address.
pub async fn over_http(quirks: &[&str]) -> (Process, String) {
    let mut server = Process::spawn(node(), &[&[SCRIPTED, "http"], quirks].concat(), &[]);
    let url = server.until_stdout("/mcp").await.trim().to_owned();
    (server, url)
}

async fn echoes(link: &Link) {
    assert_eq!(link.ask(SERVER, "echo", json!({"text": "hi"})).await, "hi");
}

/// The scripted server's pid, its environment, and what it has been asked.
async fn insides(link: &Link) -> Value {
    serde_json::from_str(link.ask(SERVER, "seen", json!({})).await.as_str().unwrap()).unwrap()
}

async fn times_asked(link: &Link, what: &str) -> usize {
    insides(link).await["seen"].as_array().unwrap().iter().filter(|seen| *seen == what).count()
}

async fn state(link: &Link) -> Value {
    link.ask(SERVER, "$snapshot", json!(null)).await["snapshotTree"]["state"].take()
}
