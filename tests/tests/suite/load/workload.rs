//! One round of all that people do with a server. It keeps no more at its end than at its start.

use std::time::Duration;

use mountbus::{Announcement, Code};
use mountbus_tests::{AGENTS, Link, Outcome, SESSIONS, Script, http_client, through_mcp};
use serde_json::json;

use super::as_user;
use crate::{
    mcp::{SCRIPTED, over_stdio},
    runs::rests,
};

const KEPT_SESSIONS: usize = 16;
/// Three times this is stored in each round, and deleted two rounds later.
const ATTACHED_BYTES: usize = 128 << 10;

pub fn settings() -> String {
    let steps = r#"{ ask = "hi" }, { gate = "Go on?" }, { call = "mcp.s:echo", with = { text = "hi" } }"#;
    format!("{}host.shell.enabled = true\ntasks.job.steps = [{steps}]\n", over_stdio(&[SCRIPTED]))
}

pub fn model(said: &str) -> Script {
    let begun = Script::stream().token("begun");
    match said {
        "shell" => Script::calls(&[("host_shell__run", json!({"command": "sleep 600 & echo hi"}))]),
        "mcp" => Script::calls(&[("mcp_s__echo", json!({"text": "hi"}))]),
        "hang" => begun.hang(),
        "drop" => begun.disconnect(),
        "slow" => begun.pause(Duration::from_millis(50)).token(" and ended").finish(),
        _ => (0..20).fold(Script::stream(), |script, _| script.token("word ")).finish(),
    }
}

pub async fn round(server: &Announcement, link: &Link, number: u64) {
    converse(link).await;
    use_tools(link, number).await;
    interrupt(server, link).await;
    run_a_task(link).await;
    visit(server, link, number).await;
    let listed = link.ask(SESSIONS, "list", json!({"limit": 100})).await;
    for old in listed["sessions"].as_array().unwrap().iter().skip(KEPT_SESSIONS) {
        link.ask(SESSIONS, "delete", json!({"sessionId": old["sessionId"]})).await;
    }
}

fn usual() -> Outcome {
    Outcome::complete(&"word ".repeat(20))
}

async fn converse(link: &Link) {
    let file = json!({"name": "notes.txt", "text": "plums  \n".repeat(ATTACHED_BYTES / 8)});
    let mut first = link.prompt(json!({"text": "about plums", "attachments": [file]})).await;
    assert_eq!(first.outcome().await.reason, "complete");
    let session = first.session();
    link.fork(&session, 1).await;
    link.ask(SESSIONS, "rename", json!({"sessionId": session, "title": "Plums"})).await;
    link.ask(SESSIONS, "search", json!({"query": "plums"})).await;
    let exported = link.ask(SESSIONS, "export", json!({"sessionId": session, "format": "json"})).await;
    link.ask(SESSIONS, "import", json!({"document": exported["content"]})).await;

    let mut passing = link.prompt(json!({"text": "hi", "ephemeral": true})).await;
    assert_eq!(passing.outcome().await, usual());
    assert_eq!(link.follow_up(&passing.session(), "more").await, usual());
    link.ask(SESSIONS, "delete", json!({"sessionId": passing.session()})).await;
}

async fn use_tools(link: &Link, number: u64) {
    if number.is_multiple_of(16) {
        link.refusal("mcp.s", "die", json!({})).await;
    }
    assert_eq!(link.ask("mcp.s", "echo", json!({"text": "hi"})).await, "hi");
    for tool in ["shell", "mcp"] {
        let mut turn = link.prompt(json!({"text": tool})).await;
        let card = turn.next_of("approval").await;
        link.ask("system.approvals", "answer", json!({"approvalId": card["approvalId"], "decision": "once"}))
            .await;
        let result = turn.next_of("tool_result").await;
        assert!(result["output"].to_string().contains("hi"), "{result}");
        assert_eq!(turn.outcome().await.reason, "complete");
    }
    let late = json!({"id": "late", "to": "host.shell", "op": "run", "payload": {"command": "sleep 600"}});
    let sleeping = link.raw("late", late.to_string()).await;
    link.ask("host.shell", "run", json!({"command": "true"})).await;
    link.ask("host.shell", "$cancel", json!({"requestId": "late"})).await;
    assert_eq!(sleeping.refusal().await.code, Code::Cancelled);
}

async fn interrupt(server: &Announcement, link: &Link) {
    let mut stuck = link.prompt(json!({"text": "hang"})).await;
    stuck.until_text("begun").await;
    link.ask(AGENTS, "$cancel", json!({"turnId": stuck.turn()})).await;
    assert_eq!(stuck.outcome().await.reason, "cancelled");
    assert_eq!(link.follow_up(&stuck.session(), "drop").await.reason, "error");

    let leaving = Link::socket(server).await;
    leaving.send(SESSIONS, "$subscribe", json!(null)).await.acknowledged().await;
    let turn = leaving.prompt(json!({"text": "slow", "sessionId": stuck.session()})).await.turn();
    leaving.ask(&format!("guest.of-{}", turn.replace('.', "-")), "$mount", json!({})).await;
    drop(leaving);
    let mut resumed = Link::post(server).send(AGENTS, "$resume", json!({"turnId": turn})).await;
    assert_eq!(resumed.outcome().await, Outcome::complete("begun and ended"));
}

async fn run_a_task(link: &Link) {
    let run = link.ask("system.runs", "start", json!({"task": "job", "project": "p"})).await;
    let gate = rests(link, &run, "waiting").await["gates"][0]["gateId"].take();
    link.ask("system.runs", "decide", json!({"gateId": gate, "approve": true})).await;
    rests(link, &run, "complete").await;
}

/// Through the gateways, and with a token that comes and goes.
async fn visit(server: &Announcement, link: &Link, number: u64) {
    let completion =
        json!({"model": AGENTS, "stream": true, "messages": [{"role": "user", "content": "hi"}]});
    let request =
        http_client().post(format!("{}/v1/chat/completions", server.url)).bearer_auth(&server.token);
    let streamed = request.body(completion.to_string()).send().await.unwrap().text().await.unwrap();
    assert!(streamed.ends_with("data: [DONE]\n\n"), "{streamed}");

    let guest = as_user(server, &format!("guest-{number}")).await;
    assert_eq!(through_mcp(&guest, "mcp.s", "echo", json!({"text": "hi"})).await.unwrap(), "hi");
    let _revoked_while_open = Link::socket(&guest).await;
    let token = link.ask("system.tokens", "list", json!({})).await["tokens"][0]["tokenId"].take();
    link.ask("system.tokens", "revoke", json!({"tokenId": token})).await;
}
