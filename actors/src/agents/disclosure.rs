//! What a chat is told, once, about where it goes.

use std::sync::Arc;

use mountbus_protocol::{Mount, inference::Chosen};

use super::history::is_agent;
use crate::session_state::ops::Exchange;

pub fn notes(chosen: &Chosen, history: &[Arc<Exchange>], target: &Mount) -> impl Iterator<Item = String> {
    let is_new = |host: &&String| !history.iter().any(|turn| turn.host.as_ref() == Some(*host));
    let leaving = chosen.host.as_ref().filter(is_new).map(|host| {
        let snapshots = if is_agent(target) { String::new() } else { format!("snapshots of {target}, ") };
        format!(
            "This chat is sent to {host}, for {}: your messages and attachments, the notes that they recall, {snapshots}and the descriptions and output \
             of its tools. Secrets in snapshots and tool output are redacted; what you type is not.",
            chosen.model
        )
    });
    chosen.note.clone().filter(|_| history.is_empty()).into_iter().chain(leaving)
}
