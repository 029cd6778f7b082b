//! Named agents, identity and the welcome, projects, and messages that no prompt asked for.

mod background;
mod commands;
mod identity;
mod projects;
mod roster;
mod welcome;

use mountbus::{
    Caller,
    protocol::{Effect, access::Rights},
};
use mountbus_tests::{Chat, Link, SESSIONS};
use serde_json::{Value, json};

const IDENTITY: &str = "system.identity";
const PROJECTS: &str = "system.projects";
const ROSTER: &str = "system.roster";

/// The system prompt of one more turn.
async fn briefed(chat: &Chat, link: &Link, mut prompt: Value) -> String {
    prompt["text"] = "hi".into();
    assert_eq!(link.turn(prompt).await.reason, "complete");
    chat.provider.last().system_prompt()
}

fn limited_to(chat: &Chat, patterns: &[&str]) -> Link {
    let mounts = patterns.iter().map(|pattern| pattern.parse().unwrap()).collect();
    let rights = Rights { mounts, effect: Effect::Write, may_mount: Vec::new() };
    Link::direct(chat.bus().with_caller(Caller::user("ann").limited_to(rights)))
}

fn as_agent(chat: &Chat) -> Link {
    Link::direct(chat.bus().with_caller(Caller { agent: "agents.rae".parse().ok(), ..Caller::default() }))
}

async fn exported(link: &Link, session: &str, format: &str) -> String {
    let export = link.ask(SESSIONS, "export", json!({"sessionId": session, "format": format})).await;
    export["content"].as_str().unwrap().into()
}
