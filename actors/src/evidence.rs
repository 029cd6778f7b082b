//! What a run or an escalation keeps to show: redacted, and short.

use std::borrow::Cow;

use mountbus_protocol::config;
use mountbus_runtime::{Bus, Result};

use crate::{config::SECRETS, redaction::Redactor, session_state::one_line};

const MAX_BYTES: usize = 4 << 10;
/// Redacting comes before cutting, because JSON that is cut no longer shows which of its fields are secret.
const MAX_REDACTED_BYTES: usize = 256 << 10;
const MAX_LINE_CHARS: usize = 200;

pub struct Evidence(Redactor);

impl Evidence {
    pub async fn gather(bus: &Bus) -> Result<Self> {
        Ok(Self(Redactor(bus.ask(config::MOUNT, SECRETS, ()).await?)))
    }

    pub fn whole<'a>(&self, text: &'a str) -> Cow<'a, str> {
        // Compiling the rules is costly, and most steps give nothing.
        if text.is_empty() { text.into() } else { self.0.text(text) }
    }

    pub fn of(&self, text: &str) -> String {
        let redacted = self.whole(&text[..text.floor_char_boundary(MAX_REDACTED_BYTES)]);
        let start = &redacted[..redacted.floor_char_boundary(MAX_BYTES)];
        let is_cut = start.len() < redacted.len() || text.len() > MAX_REDACTED_BYTES;
        [start, if is_cut { "…" } else { "" }].concat()
    }

    pub fn line(&self, text: &str) -> String {
        one_line(&self.of(text), MAX_LINE_CHARS)
    }
}
