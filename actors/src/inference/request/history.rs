//! Changes that make a history acceptable. None depends on a later message, so prompt caches hold.

use std::{collections::HashSet, sync::Arc};

use mountbus_protocol::{
    inference::{Message, Role},
    tools::ToolCall,
};
use serde_json::json;

const MAX_ID_BYTES: usize = 40;
const NO_OUTPUT: &str = "(no output)";
/// Some servers let only the assistant speak after a tool.
const PAUSE: &str = "(I paused after these results.)";

pub fn keep_own_reasoning(messages: &mut [Message], provider: &str, model: &str) {
    for message in messages {
        message.reasoning.take_if(|reasoning| reasoning.model.split_once('/') != Some((provider, model)));
    }
}

/// Gives each call a fit name, id and arguments, and each result some text and a successor.
pub fn mend_calls(messages: &mut Vec<Message>, id_punctuation: &str) {
    let is_fit = |text: &str, most: usize, punctuation: &str| {
        (1..=most).contains(&text.len())
            && text.chars().all(|c| c.is_ascii_alphanumeric() || punctuation.contains(c))
    };
    for call in messages.iter_mut().flat_map(|message| &mut message.tool_calls) {
        if call.flaw.is_some() || !call.arguments.is_object() {
            Arc::make_mut(call).arguments = json!({});
        }
        // A model can make up any name, and its provider would then refuse to be reminded of it.
        if !is_fit(&call.name, 64, "_-") {
            Arc::make_mut(call).name = "unknown_tool".into();
        }
    }
    renumber_calls(messages, |id| is_fit(id, MAX_ID_BYTES, id_punctuation));
    for place in (0..messages.len()).rev() {
        if messages[place].role == Role::Tool {
            if messages[place].text.trim().is_empty() {
                messages[place].text = NO_OUTPUT.into();
            }
            if messages.get(place + 1).is_some_and(|next| next.role == Role::User) {
                messages.insert(place + 1, Message::new(Role::Assistant, PAUSE));
            }
        }
    }
}

/// Replaces each id that is unfit or taken with nine letters and digits, which every provider accepts.
pub fn renumber_calls(messages: &mut [Message], is_fit: impl Fn(&str) -> bool) {
    let (mut taken, mut unanswered) = (HashSet::new(), Vec::new().into_iter());
    for message in messages {
        if message.role == Role::Tool {
            message.answers = unanswered.next().or(message.answers.take());
            continue;
        }
        for call in &mut message.tool_calls {
            if !is_fit(&call.call_id) || taken.contains(&call.call_id) {
                let free =
                    (taken.len()..).map(|number| format!("call{number:05}")).find(|id| !taken.contains(id));
                Arc::make_mut(call).call_id = free.expect("the numbers do not end");
            }
            taken.insert(call.call_id.clone());
        }
        unanswered = message.tool_calls.clone().into_iter();
    }
}

/// Retells the chosen steps as plain dialogue: the calls in the assistant's words, the results in the user's.
pub fn put_calls_in_words(messages: &mut Vec<Message>, is_chosen: impl Fn(&Message) -> bool) {
    if messages.iter().all(|message| message.tool_calls.is_empty()) {
        return;
    }
    let mut is_retold = false;
    for mut message in std::mem::take(messages) {
        if message.role == Role::Assistant {
            if is_retold && *message.text == *PAUSE {
                continue;
            }
            is_retold = !message.tool_calls.is_empty() && is_chosen(&message);
        }
        match message.role {
            Role::Assistant if is_retold => {
                let tell = |call: Arc<ToolCall>| {
                    format!("\n(I called the tool {} with {})", call.name, call.arguments)
                };
                let calls: String = message.tool_calls.drain(..).map(tell).collect();
                (message.text, message.reasoning) = (format!("{}{calls}", message.text).trim().into(), None);
            }
            Role::Tool if is_retold => {
                let name = message.answers.as_ref().map_or("", |call| &call.name);
                message = Message::new(Role::User, format!("The tool {name} returned:\n{}", message.text));
            }
            _ => {}
        }
        match messages.last_mut() {
            Some(last) if last.role == Role::User && message.role == Role::User => {
                last.text = format!("{}\n\n{}", last.text, message.text).into();
                last.images.extend(message.images);
            }
            _ => messages.push(message),
        }
    }
}
