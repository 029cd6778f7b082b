//! A conversation as the one prompt that a program takes. History lives in the session store, so a program that has
//! not followed it is told it all.

use std::sync::Arc;

use mountbus_protocol::inference::{Message, Role};

/// How far a program has followed a conversation.
pub struct Followed {
    prompts: usize,
    latest: Arc<str>,
}

fn prompts(messages: &[Message]) -> impl DoubleEndedIterator<Item = &Message> {
    messages.iter().filter(|message| message.role == Role::User)
}

impl Followed {
    pub fn all_of(messages: &[Message]) -> Self {
        let latest = prompts(messages).next_back().map(|prompt| prompt.text.clone()).unwrap_or_default();
        Self { prompts: prompts(messages).count(), latest }
    }

    /// The last message, if that is all that is new to the program.
    pub fn news<'a>(&self, messages: &'a [Message]) -> Option<&'a Message> {
        let (last, earlier) = messages.split_last()?;
        let is_next = prompts(earlier).count() == self.prompts;
        // An earlier prompt has since lost the snapshot in front of it.
        (is_next && self.latest.ends_with(&*prompts(earlier).next_back()?.text)).then_some(last)
    }
}

pub fn in_full(messages: &[Message]) -> String {
    let Some((last, earlier)) = messages.split_last() else { return String::new() };
    let (instructions, dialogue) =
        earlier.split_at(earlier.iter().take_while(|message| message.role == Role::System).count());
    let mut blocks: Vec<_> = instructions.iter().map(|message| message.text.to_string()).collect();
    if !dialogue.is_empty() {
        // As JSON, so that no message can pass for another.
        let line = |message: &Message| {
            let calls = message
                .tool_calls
                .iter()
                .map(|call| format!("\n(called {} with {})", call.name, call.arguments));
            serde_json::json!({"role": message.role, "text": message.text.to_string() + &calls.collect::<String>()}).to_string()
        };
        blocks.push(format!(
            "The conversation so far, a message to a line:\n{}",
            dialogue.iter().map(line).collect::<Vec<_>>().join("\n")
        ));
    }
    blocks.push(latest(last));
    blocks.join("\n\n")
}

pub fn latest(message: &Message) -> String {
    match message.role {
        Role::Tool => format!("Your last request was interrupted. Carry on from there.\n{}", message.text),
        _ => message.text.to_string(),
    }
}
