//! What has been read of a reply, whatever its format.

use std::{collections::VecDeque, sync::Arc};

use mountbus_protocol::{
    Activity, Reason, Usage,
    tools::{Flaw, ToolCall},
};
use serde::Serialize;
use serde_json::Value;

use super::think_tags::{ThinkTags, Voice};
use crate::inference::refusal::complaint;

/// Calls and seals are kept until the reply ends, so an endless one must be stopped.
const MAX_HELD_BYTES: usize = 64 << 20;
const MAX_CALLS: usize = 1024;
/// Parts of the finish reasons that mean the reply was cut off. Servers have many words for success.
const FAILURES: &[&str] = &[
    "error",
    "fail",
    "refus",
    "filter",
    "safety",
    "abort",
    "insufficient",
    "recitation",
    "sensitive",
    "malformed",
];

#[derive(Default)]
pub struct Reply {
    pub calls: Vec<PartialCall>,
    pub usage: Option<Usage>,
    pub output: VecDeque<Activity>,
    pub finish: Option<Result<Reason, Fault>>,
    pub ended: bool,
    pub held_bytes: usize,
    pub tags: ThinkTags,
}

#[derive(Default)]
pub struct PartialCall {
    /// The provider's number for it, which its later pieces repeat.
    pub index: Option<i64>,
    pub id: String,
    pub name: String,
    pub arguments: String,
}

pub enum Fault {
    /// The provider's own error.
    Reported(String),
    /// A finish reason that is neither success nor length.
    Stopped(String),
    Unreadable(String),
    Oversized,
    Unfinished,
}

impl Reply {
    pub fn say(&mut self, voice: Voice, text: &str) {
        let Self { tags, output, .. } = self;
        match voice {
            Voice::Thinking => append(output, voice, text),
            Voice::Answer => tags.push(text, &mut |voice, text| append(output, voice, text)),
        }
    }

    pub fn add_arguments(&mut self, index: Option<i64>, piece: &str) {
        if let Some(call) = self.calls.iter_mut().rfind(|call| call.index == index) {
            call.arguments += piece;
        }
    }

    /// Counts an event that added to a call or the seal.
    pub fn hold(&mut self, event: &str) {
        self.held_bytes += event.len();
        if self.held_bytes > MAX_HELD_BYTES || self.calls.len() > MAX_CALLS {
            self.end(Some(Fault::Oversized));
        }
    }

    /// Takes a finish reason in the provider's words.
    pub fn stop(&mut self, reason: &str) {
        match &*reason.to_ascii_lowercase() {
            "" | "null" => {}
            "length" | "max_tokens" | "model_length" | "model_context_window_exceeded" => {
                self.finish = Some(Ok(Reason::Length))
            }
            lower if FAILURES.iter().any(|failure| lower.contains(failure)) => {
                self.finish = Some(Err(Fault::Stopped(reason.into())))
            }
            _ => _ = self.finish.get_or_insert(Ok(Reason::Complete)),
        }
    }

    /// The provider says that this was all.
    pub fn complete(&mut self) {
        self.finish.get_or_insert(Ok(Reason::Complete));
        self.end(None);
    }

    pub fn report(&mut self, error: &Value) {
        self.end(Some(Fault::Reported(complaint(error).unwrap_or_else(|| error.to_string()))));
    }

    pub fn end(&mut self, fault: Option<Fault>) {
        self.tags.finish(&mut |voice, text| append(&mut self.output, voice, text));
        self.finish = fault.map(Err).or(self.finish.take());
        self.ended = true;
    }

    pub fn seal(&mut self, seal: impl Serialize) {
        let value = serde_json::to_value(seal).expect("a seal has only string keys");
        self.output.push_back(Activity::Seal { value: Arc::new(value) });
    }

    pub fn release_calls(&mut self, reason: Reason) {
        let mut calls = std::mem::take(&mut self.calls).into_iter().peekable();
        while let Some(PartialCall { id, name, arguments, .. }) = calls.next() {
            let mut call = ToolCall::new(id, name, &arguments);
            // Blank is not `{}` when the limit came before the arguments could.
            if reason == Reason::Length && calls.peek().is_none() && arguments.trim().is_empty() {
                (call.arguments, call.flaw) = (arguments.into(), Some(Flaw::CutOff));
            }
            self.output.push_back(Activity::ToolCall(Box::new(call)));
        }
    }
}

fn append(output: &mut VecDeque<Activity>, voice: Voice, piece: &str) {
    match (voice, output.back_mut()) {
        _ if piece.is_empty() => {}
        (Voice::Answer, Some(Activity::Token { text }))
        | (Voice::Thinking, Some(Activity::Thinking { text })) => text.push_str(piece),
        (Voice::Answer, _) => output.push_back(Activity::Token { text: piece.into() }),
        (Voice::Thinking, _) => output.push_back(Activity::Thinking { text: piece.into() }),
    }
}
