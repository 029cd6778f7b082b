//! An op's answer as a tool's result: redacted, and bounded.

use mountbus_protocol::tools::ToolResult;
use mountbus_runtime::{Error, Result};
use serde_json::{Value, value::RawValue};

use crate::redaction::Redactor;

/// Of one result, for a person to open.
pub const MAX_KEPT_BYTES: usize = 4 << 20;

pub struct Bounds {
    pub kept: usize,
    pub shown: usize,
}

pub fn result(
    call_id: String,
    answer: Result<Box<RawValue>>,
    redactor: &Redactor,
    bounds: &Bounds,
) -> ToolResult {
    let kept = bounds.kept.max(bounds.shown);
    let clean = |text: &str| {
        let start = &text[..text.floor_char_boundary(kept)];
        let rest = (start.len() < text.len())
            .then(|| format!("\n[{} more bytes were not kept]", text.len() - start.len()));
        redactor.text(start).into_owned() + &rest.unwrap_or_default()
    };
    let (output, error) = match answer {
        Err(error) => (String::new(), Some(Error { message: clean(&error.message), ..error })),
        Ok(json) if json.get().len() > kept && !json.get().starts_with('"') => (clean(json.get()), None),
        Ok(json) => {
            let text = match serde_json::from_str(json.get()) {
                Ok(Value::Null) => String::new(),
                Ok(Value::String(text)) => clean(&text),
                Ok(mut value) => {
                    if redactor.json(&mut value) {
                        value.to_string()
                    } else {
                        json.get().into()
                    }
                }
                Err(_) => clean(json.get()),
            };
            (text, None)
        }
    };
    let text = error.as_ref().map_or(&output, |error| &error.message);
    let shown_bytes = (text.len() > bounds.shown).then(|| text.floor_char_boundary(bounds.shown));
    ToolResult { call_id, output: output.into(), shown_bytes, error }
}
