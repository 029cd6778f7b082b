//! Each MCP server is a mount, `mcp.NAME`. Its tools are its ops, beside these.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Mount, Op};

/// Mounts the servers and host tools that the settings name.
pub const SOURCES: &str = "system.tools";
pub const REFRESH: Op<(), ()> = Op::new("refresh");

pub const CONNECT: Op<(), Overview> = Op::new("server.connect");
pub const BEGIN_LOGIN: Op<BeginLogin, LoginPage> = Op::new("oauth.begin");
pub const FINISH_LOGIN: Op<FinishLogin, ()> = Op::new("oauth.finish");
pub const LOG_OUT: Op<(), ()> = Op::new("oauth.logout");

/// The last segment of a server's mount, whatever its name: `My Search (x)` gives `my-search-x`.
pub fn segment(name: &str) -> String {
    let words = name.split(|c: char| !c.is_ascii_alphanumeric() && !"_-".contains(c));
    let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
    if words.is_empty() { "server".into() } else { format!("{:.200}", words.join("-").to_lowercase()) }
}

pub fn mount(name: &str) -> Mount {
    Mount::parse(&format!("mcp.{}", segment(name))).expect("a segment is valid")
}

/// The state in a server's snapshot.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[schemars(rename = "McpOverview")]
pub struct Overview {
    pub connected: bool,
    /// Why it is not connected.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub problem: Option<String>,
    /// Its own name and version.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub server: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub protocol_version: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub instructions: Option<String>,
    pub tools: Vec<String>,
    /// Their URIs, and URI templates.
    pub resources: Vec<String>,
    pub prompts: Vec<String>,
    /// What its process has printed that was no message.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub stderr: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct BeginLogin {
    /// Where the browser is sent afterwards.
    pub redirect_uri: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct LoginPage {
    pub url: String,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FinishLogin {
    /// The whole address that the browser was sent back to.
    pub callback_url: String,
}
