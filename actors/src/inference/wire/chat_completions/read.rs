use serde::de::IgnoredAny;
use serde_json::Value;

use super::{
    Seal, ThinkingPlace,
    chunk::{CallPiece, Chunk, Delta},
};
use crate::inference::wire::{
    openai,
    reader::Events,
    reply::{PartialCall, Reply},
};

impl Events for Seal {
    fn read(&mut self, event: &str, reply: &mut Reply) -> serde_json::Result<()> {
        let Chunk { choices, mut usage, mut error } = serde_json::from_str(event)?;
        if choices.is_none() && usage.is_none() && error.is_none() {
            // Some servers send an error's fields at the top level.
            let object: Value = serde_json::from_str(event)?;
            error = (object["object"] == "error" || object["type"] == "error").then(|| object.into());
        }

        if let Some(choice) = choices.into_iter().flatten().next() {
            if let Some(delta) = choice.delta.or(choice.message.map(|message| *message)) {
                self.take(delta, event, reply);
            }
            if let Some(reason) = choice.finish_reason {
                reply.stop(&reason);
            }
            (usage, error) = (usage.or(choice.usage), error.or(choice.error));
        }
        reply.usage = usage.map(|usage| openai::usage(&usage, "prompt", "completion")).or(reply.usage);
        if let Some(error) = error {
            reply.report(&error);
        }
        Ok(())
    }

    fn seal(mut self: Box<Self>, reply: &mut Reply) {
        if reply.calls.is_empty() {
            self.thinking_in = ThinkingPlace::default();
        } else if reply.tags.was_opened() {
            self.thinking_in = ThinkingPlace::Tags;
        }
        if *self != Self::default() {
            reply.seal(self);
        }
    }
}

impl Seal {
    fn take(&mut self, delta: Delta, event: &str, reply: &mut Reply) {
        delta.each_piece(|voice, text| reply.say(voice, text));
        if delta.thinks_only_as_reasoning() {
            self.thinking_in = ThinkingPlace::Reasoning;
        }
        if let Some(extra) = delta.extra_content {
            self.extra_content = Some(*extra);
        }
        let (pieces, details) =
            (delta.tool_calls.unwrap_or_default(), delta.reasoning_details.unwrap_or_default());
        if pieces.is_empty() && details.is_empty() {
            return;
        }
        details.into_iter().for_each(|detail| self.add_detail(detail));
        pieces.into_iter().for_each(|piece| self.add_to_call(piece, &mut reply.calls));
        reply.hold(event);
    }

    /// A block of reasoning comes in pieces, and its signature with the last. It must go back whole.
    fn add_detail(&mut self, detail: Value) {
        let is_continued = |last: &&mut Value| {
            (last["type"] == "reasoning.text" || last["type"] == "reasoning.summary")
                && last["signature"].as_str().is_none_or(str::is_empty)
                && (&last["type"], &last["index"]) == (&detail["type"], &detail["index"])
        };
        match (self.reasoning_details.last_mut().filter(is_continued), detail) {
            (Some(last), Value::Object(fields)) => {
                for (name, value) in fields {
                    match (&mut last[&name], value) {
                        (Value::String(text), Value::String(more)) if name == "text" || name == "summary" => {
                            text.push_str(&more)
                        }
                        (_, Value::Null) => {}
                        (field, value) => *field = value,
                    }
                }
            }
            (_, detail) => self.reasoning_details.push(detail),
        }
    }

    fn add_to_call(&mut self, piece: CallPiece, calls: &mut Vec<PartialCall>) {
        let function = piece.function.unwrap_or_default();
        let arguments = match function.arguments {
            Some(Value::String(text)) => text,
            whole => whole.map(|whole| whole.to_string()).unwrap_or_default(),
        };
        let (id, name) = (piece.id.unwrap_or_default(), function.name.unwrap_or_default());
        let (extra_content, piece) =
            (piece.extra_content, PartialCall { index: piece.index, id, name, arguments });
        let position = match continued_by(&piece, calls) {
            Some(position) => {
                let call = &mut calls[position];
                if call.id.is_empty() {
                    call.id = piece.id;
                }
                if call.name != piece.name {
                    call.name += &piece.name;
                }
                call.arguments += &piece.arguments;
                position
            }
            None if piece.id.is_empty() && piece.name.is_empty() && piece.arguments.is_empty() => return,
            None => {
                calls.push(piece);
                calls.len() - 1
            }
        };
        self.extra_content_of_calls.extend(extra_content.map(|extra| (position, extra)));
    }
}

/// The position of the call that a piece belongs to. Servers leave out the index or the id, repeat either for
/// another call, or make up a new one for each piece, so neither settles it alone.
fn continued_by(piece: &PartialCall, calls: &[PartialCall]) -> Option<usize> {
    let last_with = |is_match: &dyn Fn(&PartialCall) -> bool| calls.iter().rposition(is_match);
    let has_its_id = |call: &PartialCall| !piece.id.is_empty() && call.id == piece.id;
    let position = last_with(&|call| call.index == piece.index && has_its_id(call))
        .or_else(|| last_with(&|call| piece.index.is_none() || call.index == piece.index))
        .or_else(|| last_with(&|call| piece.name.is_empty() && (piece.id.is_empty() || has_its_id(call))))?;
    let call = &calls[position];
    if piece.name.is_empty() || call.name.is_empty() {
        return Some(position);
    }
    let is_another = if !piece.id.is_empty() && !call.id.is_empty() && piece.id != call.id {
        true
    } else if piece.name == call.name {
        !piece.arguments.trim().is_empty() && serde_json::from_str::<IgnoredAny>(&call.arguments).is_ok()
    } else {
        // Or else the name itself comes in pieces.
        piece.index.is_none() || !piece.id.is_empty() || !call.arguments.is_empty()
    };
    (!is_another).then_some(position)
}
