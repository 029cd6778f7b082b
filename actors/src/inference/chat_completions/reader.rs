//! Turns the bytes of a response into activity. Where the bytes are cut makes no difference to the text.

use std::{collections::VecDeque, num::NonZeroUsize};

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
    /// What has come since the last event. The decoder passes over lines that are not part of one, but a server
    /// may put an error there, or its whole reply.
    between_events: Vec<u8>,
    is_stream: bool,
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
            between_events: Vec::new(),
            is_stream: false,
            tags: ThinkTags::default(),
            output: VecDeque::new(),
            usage: None,
            finish: None,
            ended: false,
        }
    }
}

impl Reader {
    pub fn read(&mut self, mut bytes: &[u8]) {
        while !self.ended && !bytes.is_empty() {
            let before = bytes;
            let event = self.events.next(&mut bytes);
            let taken = &before[..before.len() - bytes.len()];
            let is_plain_event =
                event.is_some() && self.between_events.is_empty() && taken.starts_with(b"data:");
            if !is_plain_event && self.between_events.len() < MAX_EVENT_BYTES.get() {
                self.between_events.extend_from_slice(taken);
            }
            match event {
                Some(Ok(SseEvent::Message(message))) => {
                    self.is_stream = true;
                    self.read_stray_lines();
                    self.event(&message.event, message.data.trim());
                }
                Some(Err(_)) => self.end(Some(Fault::Unreadable("an event of more than 16 MiB".into()))),
                Some(Ok(SseEvent::Retry(_))) | None => {}
            }
        }
    }

    /// No more bytes will come.
    pub fn close(&mut self) {
        // The last event may lack its blank line. If it is cut short, that is a dropped connection, not nonsense.
        if let Some(Ok(SseEvent::Message(last))) = self.events.next(&mut &b"\n\n"[..]) {
            self.is_stream = true;
            if last.data.trim() == "[DONE]" || serde_json::from_str::<Value>(&last.data).is_ok() {
                self.event(&last.event, last.data.trim());
            }
        }
        self.read_stray_lines();
        self.end(None);
    }

    fn read_stray_lines(&mut self) {
        if self.between_events.is_empty() {
            return;
        }
        let between = std::mem::take(&mut self.between_events);
        let is_stray = |line: &&str| {
            ![":", "data:", "event:", "id:", "retry:"]
                .iter()
                .any(|field| line.starts_with(field) || field.starts_with(line))
        };
        let stray = String::from_utf8_lossy(&between)
            .trim_start_matches('\u{feff}')
            .lines()
            .filter(is_stray)
            .collect::<Vec<_>>()
            .join("\n");
        match stray.strip_prefix("error:") {
            Some(error) => self.event("error", error.trim()),
            None if stray.trim().is_empty() => {}
            None if self.is_stream
                && !serde_json::from_str::<Value>(&stray).is_ok_and(|stray| stray.is_object()) => {}
            None => {
                self.event("message", &stray);
                if !self.is_stream && self.finish.is_none() {
                    self.finish = Some(if self.has_output() {
                        Ok(Reason::Complete)
                    } else {
                        Err(Fault::Unreadable(stray))
                    });
                }
            }
        }
    }

    fn event(&mut self, name: &str, data: &str) {
        if self.ended {
            return;
        }
        if data == "[DONE]" {
            self.finish.get_or_insert(Ok(Reason::Complete));
            return self.end(None);
        }
        match serde_json::from_str::<Chunk>(data) {
            _ if name == "error" => self.report(&serde_json::from_str(data).unwrap_or_else(|_| data.into())),
            Ok(Chunk { choices: None, usage: None, error: None }) => self.other_object(data),
            Ok(chunk) => self.chunk(chunk),
            // A keep-alive, or an oddity after the reply is whole, is no reason to fail it.
            Err(_)
                if name != "message"
                    || self.finish.is_some()
                    || (self.is_stream && !data.starts_with(['{', '['])) => {}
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
