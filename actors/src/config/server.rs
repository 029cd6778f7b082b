//! Who may reach the server, and how long it waits.

use std::str::FromStr;

use serde::{Deserialize, Serialize};
use url::Url;

use super::forms::{list, public_url, spelled};

#[derive(Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Server {
    #[serde(deserialize_with = "public_url")]
    pub public_url: Option<Url>,
    #[serde(deserialize_with = "list")]
    pub allowed_origins: Vec<Origin>,
    #[serde(deserialize_with = "spelled")]
    pub card_wait_secs: u32,
    #[serde(deserialize_with = "spelled")]
    pub drain_secs: u32,
}

impl Default for Server {
    fn default() -> Self {
        // MCP clients commonly give up on a call after a minute, and Kubernetes kills after half of one.
        Self { public_url: None, allowed_origins: Vec::new(), card_wait_secs: 50, drain_secs: 25 }
    }
}

/// As a browser writes it in the `Origin` header.
#[derive(Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Origin(String);

impl FromStr for Origin {
    type Err = String;

    fn from_str(typed: &str) -> Result<Self, String> {
        let url = Url::parse(typed.trim()).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        // It goes into a Content-Security-Policy, where `*`, `;` and `,` have meanings.
        let is_plain =
            |origin: &String| origin.chars().all(|c| c.is_ascii_alphanumeric() || ":/.-_[]".contains(c));
        url.map(|url| url.origin().ascii_serialization()).filter(is_plain).map(Self).ok_or_else(|| {
            format!("\"{typed:.100}\" is not an origin such as https://shop.example.com; name each in full")
        })
    }
}

impl TryFrom<String> for Origin {
    type Error = String;

    fn try_from(typed: String) -> Result<Self, String> {
        typed.parse()
    }
}
