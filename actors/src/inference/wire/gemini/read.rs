use mountbus_protocol::Usage;
use serde::de::Error;
use serde_json::Value;

use super::{FORMAT, SIGNATURE};
use crate::inference::wire::{
    count,
    layout::{Layout, Place, marks},
    reader::Events,
    reply::{Fault, PartialCall, Reply},
    think_tags::Voice,
};

#[derive(Default)]
pub struct Parts(Layout);

impl Events for Parts {
    fn read(&mut self, event: &str, reply: &mut Reply) -> serde_json::Result<()> {
        // An event holds whole sentences, so there are too few for their cost to matter.
        let chunk: Value = serde_json::from_str(event)?;
        if ["candidates", "usageMetadata", "promptFeedback", "responseId", "error"]
            .iter()
            .all(|field| chunk.get(field).is_none())
        {
            return Err(Error::missing_field("candidates"));
        }
        if chunk["usageMetadata"].is_object() {
            reply.usage = Some(usage(&chunk["usageMetadata"]));
        }
        let candidate = &chunk["candidates"][0];
        for part in candidate["content"]["parts"].as_array().into_iter().flatten() {
            self.take(part, reply);
        }
        reply.hold(event);
        match candidate["finishReason"].as_str().or(chunk["promptFeedback"]["blockReason"].as_str()) {
            _ if !chunk["error"].is_null() => reply.report(&chunk["error"]),
            None | Some("" | "FINISH_REASON_UNSPECIFIED") => {}
            Some(reason @ ("STOP" | "MAX_TOKENS")) => reply.stop(reason),
            Some(reason) => reply.end(Some(Fault::Stopped(reason.into()))),
        }
        Ok(())
    }

    fn seal(self: Box<Self>, reply: &mut Reply) {
        self.0.seal(FORMAT.title, reply);
    }
}

impl Parts {
    /// A signature must go back on the very part that it came on, though that be blank.
    fn take(&mut self, part: &Value, reply: &mut Reply) {
        let (Self(layout), marks) = (self, marks(part, &[SIGNATURE]));
        let text = part["text"].as_str().unwrap_or_default();
        if let Some(call) = part.get("functionCall") {
            let text = |field: &str| call[field].as_str().unwrap_or_default().to_owned();
            reply.calls.push(PartialCall {
                index: None,
                id: text("id"),
                name: text("name"),
                arguments: call["args"].to_string(),
            });
            layout.0.push(Place::Call { marks });
        } else if part["thought"] == true {
            reply.say(Voice::Thinking, text);
            layout.0.extend((!marks.is_empty()).then(|| Place::Reasoning(part.clone())));
        } else {
            reply.say(Voice::Answer, text);
            if marks.is_empty() {
                layout.add_text(text);
            } else {
                layout.0.push(Place::Text { bytes: text.len(), marks });
            }
        }
    }
}

fn usage(usage: &Value) -> Usage {
    let thinking_tokens = count(&usage["thoughtsTokenCount"]);
    Usage {
        input_tokens: count(&usage["promptTokenCount"]),
        output_tokens: count(&usage["candidatesTokenCount"]).saturating_add(thinking_tokens),
        cached_tokens: count(&usage["cachedContentTokenCount"]),
        thinking_tokens,
        ..Usage::default()
    }
}
