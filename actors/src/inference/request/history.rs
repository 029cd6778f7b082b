//! Changes that make a history acceptable. None depends on a later message, so prompt caches hold.

use std::{collections::HashSet, sync::Arc};

use mountbus_protocol::inference::{Message, Role};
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
    for result in
        messages.iter_mut().filter(|message| message.role == Role::Tool && message.text.trim().is_empty())
    {
        result.text = NO_OUTPUT.into();
    }
    let is_abrupt = |pair: &[Message]| pair[0].role == Role::Tool && pair[1].role == Role::User;
    while let Some(place) = messages.windows(2).position(is_abrupt) {
        messages.insert(place + 1, Message::new(Role::Assistant, PAUSE));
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

/// Retells the chosen steps' calls and results in the user's messages. In its own, a model would take them as the
/// way to call a tool.
pub fn put_calls_in_words(messages: &mut Vec<Message>, is_chosen: impl Fn(&Message) -> bool) {
    if messages.iter().all(|message| message.tool_calls.is_empty()) {
        return;
    }
    let mut is_retold = false;
    for mut message in std::mem::take(messages) {
        if message.role == Role::Assistant {
            is_retold = !message.tool_calls.is_empty() && is_chosen(&message);
            if is_retold {
                (message.tool_calls, message.reasoning) = (Vec::new(), None);
            }
        } else if let Some(call) = message.answers.as_ref().filter(|_| is_retold) {
            let told = format!(
                "The tool {}, called with {}, returned:\n{}",
                call.name, call.arguments, message.text
            );
            message = Message::new(Role::User, told);
        }
        match messages.last_mut() {
            _ if is_retold && message.role == Role::Assistant && message.text.trim().is_empty() => {}
            Some(last) if last.role == Role::User && message.role == Role::User => {
                last.text = format!("{}\n\n{}", last.text, message.text).into();
                last.images.extend(message.images);
            }
            _ => messages.push(message),
        }
    }
}
