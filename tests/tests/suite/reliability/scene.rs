//! A home whose model goes by the prompt's first word, and whose tools are a [`Till`]'s.

use std::time::Duration;

use mountbus_tests::{Exchange, Folder, Link, Provider, Script, Server};
use serde_json::{Value, json};

use super::till::{TOOLS, Till};

const REST_OF_SETTINGS: &str = r#"
tools.mounts = "mcp.till"
tasks.job.inputs.ticket = "What to pay"
tasks.job.steps = [{ gate = "Pay?" }, { call = "mcp.till:pay", with = { ticket = "{{input.ticket}}" } }]
"#;

pub struct Scene {
    pub provider: Provider,
    pub till: Till,
    pub folder: Folder,
}

impl Scene {
    pub async fn set() -> Self {
        let scene =
            Self { provider: Provider::start().await, till: Till::start().await, folder: Folder::empty() };
        scene.provider.improvise(script);
        scene.folder.write("config.toml", scene.settings());
        scene
    }

    pub fn settings(&self) -> String {
        format!("{}mcp.till.url = {:?}{REST_OF_SETTINGS}", self.provider.settings(), self.till.url)
    }

    pub async fn serve(&self) -> (Server, Link) {
        let server = self.folder.serve().await;
        let link = with_tools(server.link().await).await;
        (server, link)
    }
}

/// Waits until the till is connected.
pub async fn with_tools(link: Link) -> Link {
    link.ask("mcp.till", "$introspect", Value::Null).await;
    link
}

/// A turn that waits on a card to pay `ticket`, and the payload that answers that card with "always".
pub async fn at_a_card(link: &Link, ticket: &str) -> (Exchange, Value) {
    let mut turn = link.prompt(json!({"text": ticket})).await;
    let card = turn.next_of("approval").await;
    (turn, json!({"approvalId": card["approvalId"], "decision": "always"}))
}

/// The whole text of the reply to a prompt, if nothing stops it.
pub fn reply_to(prompt: &str) -> String {
    let prompt = if calls(prompt).is_some() { "</tool_output>" } else { prompt };
    (0..6).map(|number| format!("{prompt:.40} {number}, ")).collect()
}

fn calls(prompt: &str) -> Option<&'static str> {
    TOOLS.into_iter().find(|tool| prompt.split(' ').next() == Some(tool))
}

fn script(prompt: &str) -> Script {
    if let Some(tool) = calls(prompt) {
        return Script::calls(&[(&format!("mcp_till__{tool}"), json!({"ticket": prompt}))]);
    }
    let add = |script: Script, piece: &str| script.token(piece).pause(Duration::from_millis(1));
    let script = reply_to(prompt).split_inclusive(", ").fold(Script::stream(), add);
    if prompt.starts_with("hang ") { script.hang() } else { script.finish() }
}
