//! Turns the bytes of a response into activity. Where the bytes are cut makes no difference to the text.

use std::{collections::VecDeque, num::NonZeroUsize};

use bytes::Bytes;
use mountbus_protocol::{Activity, Reason, Usage};
use serde_json::Value;
use sse_core::{SseDecoder, SseEvent};

use super::chunk::Chunk;
use crate::inference::{
    refusal::complaint,
    think_tags::{ThinkTags, Voice},
};

const MAX_EVENT_BYTES: NonZeroUsize = NonZeroUsize::new(16 << 20).expect("not zero");

pub struct Reader {
    events: SseDecoder,
    /// The body so far, until an event shows that it is a stream.
    whole_body: Option<Vec<u8>>,
    tags: ThinkTags,
    output: VecDeque<Activity>,
    usage: Option<Usage>,
    finish: Option<Result<Reason, Fault>>,
    ended: bool,
}

pub enum Fault {
    /// The provider's own error.
    Reported(String),
    /// A finish reason that is neither success nor length.
    Stopped(String),
    Unreadable(String),
    Unfinished,
}

impl Default for Reader {
    fn default() -> Self {
        Self {
            events: SseDecoder::with_limit(MAX_EVENT_BYTES),
            whole_body: Some(Vec::new()),
            tags: ThinkTags::default(),
            output: VecDeque::new(),
            usage: None,
            finish: None,
            ended: false,
        }
    }
}

impl Reader {
    pub fn read(&mut self, mut bytes: Bytes) {
        if let Some(body) = self.whole_body.as_mut().filter(|body| body.len() < MAX_EVENT_BYTES.get()) {
            body.extend_from_slice(&bytes);
        }
        while !self.ended
            && let Some(event) = self.events.next(&mut bytes)
        {
            match event {
                Ok(SseEvent::Message(message)) => self.event(&message.event, message.data.trim()),
                Ok(SseEvent::Retry(_)) => {}
                Err(_) => self.end(Some(Fault::Unreadable("an event of more than 16 MiB".into()))),
            }
        }
    }

    /// No more bytes will come.
    pub fn close(&mut self) {
        // The last event may lack its blank line. If it is cut short, that is a dropped connection, not nonsense.
        if let Some(Ok(SseEvent::Message(last))) = self.events.next(&mut &b"\n\n"[..]) {
            self.whole_body = None;
            if last.data.trim() == "[DONE]" || serde_json::from_str::<Value>(&last.data).is_ok() {
                self.event(&last.event, last.data.trim());
            }
        }
        let body = self.whole_body.take().unwrap_or_default();
        let body = String::from_utf8_lossy(&body);
        let is_stream = |line: &str| {
            line.is_empty()
                || [":", "data", "event", "id:", "retry"]
                    .iter()
                    .any(|field| line.starts_with(field) || field.starts_with(line))
        };
        if !body.lines().all(is_stream) {
            self.event("message", body.trim());
            if self.finish.is_none() {
                self.finish = Some(if self.output.is_empty() {
                    Err(Fault::Unreadable(body.into()))
                } else {
                    Ok(Reason::Complete)
                });
            }
        }
        self.end(None);
    }

    fn event(&mut self, name: &str, data: &str) {
        self.whole_body = None;
        if data == "[DONE]" {
            self.finish.get_or_insert(Ok(Reason::Complete));
            return self.end(None);
        }
        match serde_json::from_str::<Chunk>(data) {
            _ if name == "error" => self.report(&serde_json::from_str(data).unwrap_or_else(|_| data.into())),
            Ok(Chunk { choices: None, usage: None, error: None }) => self.other_object(data),
            Ok(chunk) => self.chunk(chunk),
            Err(_) if data.is_empty() || name != "message" => {}
            Err(_) => self.end(Some(Fault::Unreadable(data.into()))),
        }
    }

    /// Some servers send an error's fields at the top level.
    fn other_object(&mut self, data: &str) {
        let object: Value = serde_json::from_str(data).unwrap_or_default();
        if object["object"] == "error" || object["type"] == "error" {
            self.report(&object);
        }
    }

    fn chunk(&mut self, chunk: Chunk) {
        self.usage = chunk.usage.map(|usage| (*usage).into()).or(self.usage);
        let mut error = chunk.error;
        if let Some(choice) = chunk.choices.into_iter().flatten().next() {
            let Self { tags, output, .. } = self;
            if let Some(delta) = choice.delta.as_ref().or(choice.message.as_deref()) {
                delta.each_piece(|voice, text| match voice {
                    Voice::Thinking => say(output, voice, text),
                    Voice::Answer => tags.push(text, &mut |voice, text| say(output, voice, text)),
                });
            }
            match choice.finish_reason.map(|reason| reason.to_ascii_lowercase()).as_deref() {
                None | Some("" | "null") => {}
                Some("length" | "max_tokens" | "model_length") => self.finish = Some(Ok(Reason::Length)),
                Some(reason) if FAILURES.iter().any(|failure| reason.contains(failure)) => {
                    self.finish = Some(Err(Fault::Stopped(reason.into())))
                }
                Some(_) => _ = self.finish.get_or_insert(Ok(Reason::Complete)),
            }
            error = error.or(choice.error);
        }
        if let Some(error) = error {
            self.report(&error);
        }
    }

    fn report(&mut self, error: &Value) {
        self.end(Some(Fault::Reported(complaint(error).unwrap_or_else(|| error.to_string()))));
    }

    fn end(&mut self, fault: Option<Fault>) {
        self.tags.finish(&mut |voice, text| say(&mut self.output, voice, text));
        self.finish = fault.map(Err).or(self.finish.take());
        self.ended = true;
    }

    pub fn has_output(&self) -> bool {
        !self.output.is_empty()
    }

    /// Text that was read since this last gave `None` comes as one piece.
    pub fn next_output(&mut self) -> Option<Activity> {
        self.output.pop_front()
    }

    /// The finish reason has come, and only usage can follow.
    pub fn is_finishing(&self) -> bool {
        self.finish.is_some()
    }

    pub fn has_ended(&self) -> bool {
        self.ended
    }

    pub fn conclude(self) -> (Option<Usage>, Result<Reason, Fault>) {
        (self.usage, self.finish.unwrap_or(Err(Fault::Unfinished)))
    }
}

/// Parts of the finish reasons that mean the reply was cut off. Servers have many words for success.
const FAILURES: [&str; 7] = ["error", "filter", "safety", "abort", "insufficient", "recitation", "sensitive"];

fn say(output: &mut VecDeque<Activity>, voice: Voice, piece: &str) {
    match (voice, output.back_mut()) {
        _ if piece.is_empty() => {}
        (Voice::Answer, Some(Activity::Token { text }))
        | (Voice::Thinking, Some(Activity::Thinking { text })) => text.push_str(piece),
        (Voice::Answer, _) => output.push_back(Activity::Token { text: piece.into() }),
        (Voice::Thinking, _) => output.push_back(Activity::Thinking { text: piece.into() }),
    }
}
