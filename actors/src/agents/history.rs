//! The messages that the model is sent.

use std::sync::Arc;

use mountbus_protocol::{
    Mount,
    agents::{self, Attachment},
    inference::{Message, Role},
};
use serde_json::value::RawValue;

use crate::{
    attachments::fenced,
    session_state::ops::{Exchange, Prompted},
};

const STOPPED: &str = "(My reply ended here.)";
/// An import or a gateway's client may bring a reply to nothing.
const UNSAID: &str = "(An empty message.)";

/// Aimed at an agent, the user talks to it. Aimed at anything else, they ask about it.
pub fn is_agent(target: &Mount) -> bool {
    **target == *agents::MOUNT || target.starts_with("agents.")
}

pub fn agent_of(target: &Mount) -> Mount {
    if is_agent(target) { target.clone() } else { Mount::parse(agents::MOUNT).expect("a valid mount") }
}

/// Only the latest prompt carries a snapshot: older ones would fill the context with state that is no longer true.
pub fn latest(prompt: &Prompted) -> Message {
    let mut latest = user_message(&prompt.text, &prompt.attachments);
    if let Some(tree) = &prompt.snapshot_tree {
        latest.text = with_snapshot(tree, &latest.text);
    }
    latest
}

/// Strict servers refuse a blank message, and two in a row from one role.
pub fn for_model(system: &Message, history: &[Arc<Exchange>], latest: Message) -> Vec<Message> {
    let is_blank = |message: &Message| message.tool_calls.is_empty() && message.text.trim().is_empty();
    let earlier = history.iter().flat_map(|turn| {
        // Some servers take no user's message straight after a tool's.
        let stopped = turn
            .reply
            .last()
            .filter(|last| last.role == Role::Tool)
            .map(|_| Message::new(Role::Assistant, STOPPED));
        let mut prompt = user_message(&turn.text, &turn.attachments);
        if is_blank(&prompt) && !turn.reply.iter().all(is_blank) {
            prompt.text = UNSAID.into();
        }
        [prompt].into_iter().chain(turn.reply.iter().cloned()).chain(stopped)
    });
    let mut spoken = earlier.chain([latest]).filter(|message| !is_blank(message)).peekable();
    let mut messages = vec![system.clone()];
    while let Some(mut message) = spoken.next() {
        if message.role == Role::User && spoken.peek().is_some_and(|next| next.role == Role::User) {
            let mut text = message.text.to_string();
            while let Some(next) = spoken.next_if(|next| next.role == Role::User) {
                text.extend(["\n\n", &next.text]);
                message.images.extend(next.images);
            }
            message.text = text.into();
        }
        messages.push(message);
    }
    messages
}

pub fn user_message(text: &Arc<str>, attachments: &[Attachment]) -> Message {
    let mut message = Message::new(Role::User, text.clone());
    if !attachments.is_empty() {
        let describe = |attachment: &Attachment| match attachment {
            Attachment::Text { name, text } => format!("Attached file {name}:\n{}\n\n", fenced(text)),
            Attachment::Image { name, image } => {
                message.images.push(image.clone());
                format!("Attached image {name}.\n\n")
            }
        };
        message.text = (attachments.iter().map(describe).collect::<String>() + text).trim_end().into();
    }
    message
}

fn with_snapshot(tree: &RawValue, text: &str) -> Arc<str> {
    // In JSON a `<` can only be inside a string, where the escape means the same. So no state can close the tag.
    format!("<snapshot>\n{}\n</snapshot>\n\n{text}", tree.get().replace('<', "\\u003c")).into()
}
