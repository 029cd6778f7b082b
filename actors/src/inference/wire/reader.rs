//! Turns the bytes of a response into activity. Where the bytes are cut makes no difference to the result.

use std::{collections::VecDeque, num::NonZeroUsize};

use mountbus_protocol::{Activity, Reason};
use serde_json::Value;
use sse_core::{SseDecoder, SseEvent};

use super::{
    Format,
    reply::{Fault, Reply},
};

const MAX_EVENT_BYTES: NonZeroUsize = NonZeroUsize::new(16 << 20).expect("not zero");

/// One format's reading of the events of one reply.
pub trait Events: Send {
    fn read(&mut self, event: &str, reply: &mut Reply) -> serde_json::Result<()>;

    /// The reply is whole. Seals it, if anything must be sent back with it.
    fn seal(self: Box<Self>, reply: &mut Reply);
}

pub struct Reader {
    decoder: SseDecoder,
    /// What has come since the last event. The decoder passes over lines that are not part of one, but a server
    /// may put an error there, or its whole reply.
    between_events: Vec<u8>,
    is_stream: bool,
    events: Box<dyn Events>,
    reply: Reply,
    held_bytes_seen: usize,
}

impl Reader {
    pub fn new(format: &Format) -> Self {
        Self {
            decoder: SseDecoder::with_limit(MAX_EVENT_BYTES),
            between_events: Vec::new(),
            is_stream: false,
            events: (format.events)(),
            reply: Reply::default(),
            held_bytes_seen: 0,
        }
    }

    pub fn read(&mut self, mut bytes: &[u8]) {
        while !self.reply.ended && !bytes.is_empty() {
            let before = bytes;
            let event = self.decoder.next(&mut bytes);
            let taken = &before[..before.len() - bytes.len()];
            let is_plain = |line: &[u8]| {
                matches!(line, [] | [b'\r']) || line.starts_with(b"data:") || line.starts_with(b"event:")
            };
            let is_plain_event = event.is_some()
                && self.between_events.is_empty()
                && taken.split(|&byte| byte == b'\n').all(is_plain);
            if !is_plain_event && self.between_events.len() < MAX_EVENT_BYTES.get() {
                self.between_events.extend_from_slice(taken);
            }
            match event {
                Some(Ok(SseEvent::Message(message))) => {
                    self.is_stream = true;
                    self.read_stray_lines();
                    self.event(&message.event, message.data.trim());
                }
                Some(Err(_)) => self.reply.end(Some(Fault::Oversized)),
                Some(Ok(SseEvent::Retry(_))) | None => {}
            }
        }
    }

    /// No more bytes will come.
    pub fn close(&mut self) {
        // The last event may lack its blank line. If it is cut short, that is a dropped connection, not nonsense.
        if let Some(Ok(SseEvent::Message(last))) = self.decoder.next(&mut &b"\n\n"[..]) {
            self.is_stream = true;
            if last.data.trim() == "[DONE]" || serde_json::from_str::<Value>(&last.data).is_ok() {
                self.event(&last.event, last.data.trim());
            }
        }
        self.read_stray_lines();
        self.reply.end(None);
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
                if !self.is_stream && self.reply.finish.is_none() {
                    let is_reply = !self.reply.output.is_empty() || !self.reply.calls.is_empty();
                    self.reply.end((!is_reply).then_some(Fault::Unreadable(stray)));
                    self.reply.complete();
                }
            }
        }
    }

    fn event(&mut self, name: &str, data: &str) {
        let reply = &mut self.reply;
        match (name, data) {
            _ if reply.ended => {}
            (_, "[DONE]") => reply.complete(),
            ("error", _) => reply.report(&serde_json::from_str(data).unwrap_or_else(|_| data.into())),
            _ => {
                // A keep-alive, or an oddity after the reply is whole, is no reason to fail it.
                if self.events.read(data, reply).is_err()
                    && reply.finish.is_none()
                    && (!self.is_stream || (name != "ping" && data.starts_with(['{', '['])))
                {
                    reply.end(Some(Fault::Unreadable(data.into())));
                }
            }
        }
    }

    /// Whether the reply has grown since this was last asked, be it only by a piece of a call.
    pub fn has_grown(&mut self) -> bool {
        let seen = std::mem::replace(&mut self.held_bytes_seen, self.reply.held_bytes);
        !self.reply.output.is_empty() || seen < self.reply.held_bytes
    }

    /// Of calls and seals, which come out only when the reply is whole, as of the last [`has_grown`](Self::has_grown).
    pub fn held_bytes_seen(&self) -> usize {
        self.held_bytes_seen
    }

    /// Text that was read since this last gave `None` comes as one piece.
    pub fn next_output(&mut self) -> Option<Activity> {
        self.reply.output.pop_front()
    }

    /// The finish reason has come, and only usage can follow.
    pub fn is_finishing(&self) -> bool {
        self.reply.finish.is_some()
    }

    pub fn has_ended(&self) -> bool {
        self.reply.ended
    }

    /// The seal and the calls, but only of a reply that was finished. Then the usage.
    pub fn conclude(self) -> (VecDeque<Activity>, Result<Reason, Fault>) {
        let Self { events, mut reply, .. } = self;
        let outcome = reply.finish.take().unwrap_or(Err(Fault::Unfinished));
        if let Ok(reason) = outcome {
            events.seal(&mut reply);
            reply.release_calls(reason);
        }
        reply.output.extend(reply.usage.map(Activity::Usage));
        (reply.output, outcome)
    }
}
