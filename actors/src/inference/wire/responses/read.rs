use std::borrow::Cow;

use serde::{Deserialize, de::Error};
use serde_json::Value;

use super::FORMAT;
use crate::inference::wire::{
    layout::{Layout, Place, marks},
    openai,
    reader::Events,
    reply::{Fault, PartialCall, Reply},
    think_tags::Voice,
};

#[derive(Default)]
pub struct Items {
    layout: Layout,
    /// Of the message that is being written.
    text_bytes: usize,
    has_thought: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Event<'a> {
    #[serde(borrow, rename = "type")]
    kind: Cow<'a, str>,
    #[serde(borrow)]
    delta: Cow<'a, str>,
    output_index: Option<i64>,
    item: Value,
    response: Value,
    error: Value,
    message: Value,
}

impl Events for Items {
    fn read(&mut self, event: &str, reply: &mut Reply) -> serde_json::Result<()> {
        let Event { kind, delta, output_index, item, response, error, message } =
            serde_json::from_str(event)?;
        match kind.trim_start_matches("response.") {
            _ if !error.is_null() => reply.report(&error),
            "output_text.delta" | "refusal.delta" => {
                self.text_bytes += delta.len();
                reply.say(Voice::Answer, &delta);
            }
            "reasoning_summary_text.delta" | "reasoning_text.delta" => {
                self.has_thought = true;
                reply.say(Voice::Thinking, &delta);
            }
            "reasoning_summary_part.added" if self.has_thought => reply.say(Voice::Thinking, "\n\n"),
            "function_call_arguments.delta" => {
                reply.add_arguments(output_index, &delta);
                reply.hold(&delta);
            }
            "output_item.added" | "output_item.done" => {
                if item["type"] == "function_call" {
                    note_call(output_index, &item, reply);
                }
                if kind.ends_with("done") {
                    self.place(item);
                }
                reply.hold(event);
            }
            ending @ ("completed" | "incomplete" | "failed") => end(ending, &response, reply),
            "error" => reply.report(&message),
            "" => return Err(Error::missing_field("type")),
            _ => {}
        }
        Ok(())
    }

    fn seal(mut self: Box<Self>, reply: &mut Reply) {
        // The ids matter only in that they tie the items to their reasoning.
        if !self.layout.0.iter().any(|place| matches!(place, Place::Reasoning(_))) {
            for place in &mut self.layout.0 {
                if let Place::Text { marks, .. } | Place::Call { marks } = place {
                    marks.shift_remove("id");
                }
            }
        }
        self.layout.seal(FORMAT.title, reply);
    }
}

impl Items {
    fn place(&mut self, item: Value) {
        let has_content = item["encrypted_content"].is_string() || item["content"].get(0).is_some();
        self.layout.0.push(match item["type"].as_str() {
            // Without its content it could only be looked up by its id, and nothing was stored.
            Some("reasoning") if has_content => Place::Reasoning(
                marks(&item, &["type", "id", "summary", "content", "encrypted_content"]).into(),
            ),
            Some("message") => Place::Text {
                bytes: std::mem::take(&mut self.text_bytes),
                marks: marks(&item, &["id", "phase"]),
            },
            Some("function_call") => Place::Call { marks: marks(&item, &["id"]) },
            _ => return,
        });
    }
}

/// A call is announced, and then given whole. Some servers do only the one or the other.
fn note_call(index: Option<i64>, item: &Value, reply: &mut Reply) {
    let text = |field: &str| item[field].as_str().unwrap_or_default().to_owned();
    let call = PartialCall { index, id: text("call_id"), name: text("name"), arguments: text("arguments") };
    match reply.calls.iter_mut().rfind(|known| (known.index, &known.id) == (index, &call.id)) {
        Some(_) if call.arguments.is_empty() => {}
        Some(known) => *known = call,
        None => reply.calls.push(call),
    }
}

fn end(ending: &str, response: &Value, reply: &mut Reply) {
    if response["usage"].is_object() {
        reply.usage = Some(openai::usage(&response["usage"], "input", "output"));
    }
    match response["incomplete_details"]["reason"].as_str() {
        _ if ending == "failed" => reply.report(&response["error"]),
        Some("max_output_tokens") => reply.stop("length"),
        Some(reason) => reply.end(Some(Fault::Stopped(reason.into()))),
        None if ending == "incomplete" => reply.stop("length"),
        None => {}
    }
    reply.complete();
}
