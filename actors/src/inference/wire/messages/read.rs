use std::borrow::Cow;

use mountbus_protocol::Usage;
use serde::{Deserialize, de::Error};
use serde_json::{Value, json};

use super::FORMAT;
use crate::inference::wire::{
    count,
    layout::{Layout, Marks, Place},
    reader::Events,
    reply::{PartialCall, Reply},
    think_tags::Voice,
};

#[derive(Default)]
pub struct Blocks {
    layout: Layout,
    /// The latest value of each count.
    usage: Value,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Event<'a> {
    #[serde(borrow, rename = "type")]
    kind: Cow<'a, str>,
    index: Option<i64>,
    #[serde(borrow)]
    delta: Delta<'a>,
    content_block: Value,
    message: Value,
    usage: Value,
    error: Value,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Delta<'a> {
    #[serde(borrow)]
    text: Cow<'a, str>,
    thinking: Option<String>,
    signature: Option<String>,
    partial_json: Option<String>,
    stop_reason: Option<String>,
    stop_details: Value,
}

impl Events for Blocks {
    fn read(&mut self, event: &str, reply: &mut Reply) -> serde_json::Result<()> {
        let Event { kind, index, delta, content_block, message, usage, error } = serde_json::from_str(event)?;
        match &*kind {
            _ if !error.is_null() => reply.report(&error),
            "content_block_delta" if !delta.text.is_empty() => self.answer(&delta.text, reply),
            "content_block_delta" => {
                self.lengthen(index, delta, reply);
                reply.hold(event);
            }
            "content_block_start" => {
                self.open(index, content_block, reply);
                reply.hold(event);
            }
            "message_start" => self.count(&message["usage"], reply),
            "message_delta" => {
                self.count(&usage, reply);
                match (delta.stop_reason, delta.stop_details["explanation"].as_str()) {
                    (Some(reason), Some(why)) if reason == "refusal" => {
                        reply.stop(&format!("{reason}: {why}"))
                    }
                    (reason, _) => reply.stop(&reason.unwrap_or_default()),
                }
            }
            "message_stop" => reply.complete(),
            "" => return Err(Error::missing_field("type")),
            _ => {}
        }
        Ok(())
    }

    fn seal(self: Box<Self>, reply: &mut Reply) {
        self.layout.seal(FORMAT.title, reply);
    }
}

impl Blocks {
    fn answer(&mut self, text: &str, reply: &mut Reply) {
        self.layout.add_text(text);
        reply.say(Voice::Answer, text);
    }

    fn open(&mut self, index: Option<i64>, block: Value, reply: &mut Reply) {
        let text = |field: &str| block[field].as_str().unwrap_or_default();
        match text("type") {
            "text" => self.answer(text("text"), reply),
            "thinking" => {
                reply.say(Voice::Thinking, text("thinking"));
                let block =
                    json!({"type": "thinking", "thinking": text("thinking"), "signature": text("signature")});
                self.layout.0.push(Place::Reasoning(block));
            }
            "redacted_thinking" => self.layout.0.push(Place::Reasoning(block)),
            "tool_use" => {
                // Anthropic opens with `{}` and streams the input. Some other servers give it whole.
                let input = block["input"].as_object().filter(|input| !input.is_empty());
                let arguments = input.map(|_| block["input"].to_string()).unwrap_or_default();
                reply.calls.push(PartialCall {
                    index,
                    id: text("id").into(),
                    name: text("name").into(),
                    arguments,
                });
                self.layout.0.push(Place::Call { marks: Marks::new() });
            }
            _ => {}
        }
    }

    fn lengthen(&mut self, index: Option<i64>, delta: Delta, reply: &mut Reply) {
        if let Some(json) = delta.partial_json {
            reply.add_arguments(index, &json);
        }
        reply.say(Voice::Thinking, delta.thinking.as_deref().unwrap_or_default());
        if let Some(Place::Reasoning(block)) = self.layout.0.last_mut() {
            for (field, more) in [("thinking", delta.thinking), ("signature", delta.signature)] {
                if let (Some(Value::String(text)), Some(more)) = (block.get_mut(field), more) {
                    text.push_str(&more);
                }
            }
        }
    }

    fn count(&mut self, latest: &Value, reply: &mut Reply) {
        let Some(latest) = latest.as_object() else { return };
        for (name, tokens) in latest.iter().filter(|(_, tokens)| !tokens.is_null() && **tokens != 0) {
            self.usage[name] = tokens.clone();
        }
        let tokens = |name: &str| count(&self.usage[name]);
        let (cached_tokens, cache_write_tokens) =
            (tokens("cache_read_input_tokens"), tokens("cache_creation_input_tokens"));
        reply.usage = Some(Usage {
            input_tokens: tokens("input_tokens")
                .saturating_add(cached_tokens)
                .saturating_add(cache_write_tokens),
            output_tokens: tokens("output_tokens"),
            cached_tokens,
            cache_write_tokens,
            thinking_tokens: count(&self.usage["output_tokens_details"]["thinking_tokens"]),
            ..Usage::default()
        });
    }
}
