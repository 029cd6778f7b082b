use std::time::Duration;

use serde_json::{Value, json};

use super::{Format, Reply};
use crate::Gate;

/// One response. Each write is an HTTP chunk of its own, so the client sees the cuts even if TCP joins them.
#[derive(Clone)]
#[must_use]
pub struct Script {
    pub(super) status: u16,
    pub(super) headers: Vec<(String, String)>,
    pub(super) steps: Vec<Step>,
    /// It goes before the steps, once the format is known.
    reply: Option<Reply>,
}

#[derive(Clone)]
pub(super) enum Step {
    Write(Vec<u8>),
    Wait(Gate),
    Pause(Duration),
    Disconnect,
}

/// A server-sent event with one choice.
pub fn event(delta: Value, finish_reason: Option<&str>) -> String {
    format!(
        "data: {}\n\n",
        json!({"choices": [{"index": 0, "delta": delta, "finish_reason": finish_reason}]})
    )
}

pub fn token(text: &str) -> String {
    event(json!({"content": text}), None)
}

impl Script {
    /// Status 200, and nothing more yet.
    pub fn stream() -> Self {
        Self::new(200, "text/event-stream")
    }

    /// A whole reply.
    pub fn says(text: &str) -> Self {
        Self::stream().token(text).finish()
    }

    /// A whole reply that calls these tools, by name, with the ids `call_0`, `call_1` and so on.
    pub fn calls(calls: &[(&str, Value)]) -> Self {
        let calls = calls.iter().enumerate().map(|(index, (name, arguments))| {
            let function = json!({"name": name, "arguments": arguments.to_string()});
            json!({"index": index, "id": format!("call_{index}"), "type": "function", "function": function})
        });
        let delta = json!({"tool_calls": calls.collect::<Vec<_>>()});
        Self::stream().write(event(delta, Some("tool_calls")) + "data: [DONE]\n\n")
    }

    /// A whole reply, in the format of the request that it answers.
    pub fn replies(reply: Reply) -> Self {
        Self { reply: Some(reply), ..Self::stream() }
    }

    pub(super) fn in_format(mut self, format: Format) -> Self {
        self.steps.splice(..0, self.reply.take().map(|reply| Step::Write(format.stream(&reply).into())));
        self
    }

    pub fn json(status: u16, body: &Value) -> Self {
        Self::new(status, "application/json").write(body.to_string())
    }

    pub fn error(status: u16, message: &str) -> Self {
        Self::json(status, &json!({"error": {"message": message}}))
    }

    fn new(status: u16, media_type: &str) -> Self {
        Self { status, headers: Vec::new(), steps: Vec::new(), reply: None }
            .header("Content-Type", media_type)
    }

    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers.push((name.into(), value.into()));
        self
    }

    pub fn write(self, bytes: impl Into<Vec<u8>>) -> Self {
        self.then(Step::Write(bytes.into()))
    }

    pub fn token(self, text: &str) -> Self {
        self.write(token(text))
    }

    pub fn thinking(self, text: &str) -> Self {
        self.write(event(json!({"reasoning_content": text}), None))
    }

    pub fn finish(self) -> Self {
        self.write(event(json!({}), Some("stop")) + "data: [DONE]\n\n")
    }

    pub fn wait(self, gate: &Gate) -> Self {
        self.then(Step::Wait(gate.clone()))
    }

    pub fn pause(self, length: Duration) -> Self {
        self.then(Step::Pause(length))
    }

    /// Stays silent until the client leaves.
    pub fn hang(self) -> Self {
        self.wait(&Gate::default())
    }

    /// Closes the connection with the body unfinished.
    pub fn disconnect(self) -> Self {
        self.then(Step::Disconnect)
    }

    /// The body, if anything in it is signed.
    pub(super) fn signed_body(&self) -> Vec<u8> {
        let writes = self
            .steps
            .iter()
            .filter_map(|step| if let Step::Write(bytes) = step { Some(&**bytes) } else { None });
        let body = writes.collect::<Vec<_>>().concat();
        let text = String::from_utf8_lossy(&body);
        if text.contains("ignature") || text.contains("encrypted") { body } else { Vec::new() }
    }

    fn then(mut self, step: Step) -> Self {
        self.steps.push(step);
        self
    }
}
