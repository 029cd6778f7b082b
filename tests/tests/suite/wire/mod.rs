//! `complete` against each wire format: tools, reasoning, and what providers refuse.

mod chat_completions;
mod concessions;
mod endings;
mod every_format;
mod presets;
mod schemas;
pub mod sessions;
mod thinking;

use mountbus_tests::{Chat, Format, INFERENCE, Outcome, Reply, Script, however_split};
use serde_json::{Value, json};

/// One reply of the model.
#[derive(Debug, PartialEq)]
struct Step {
    outcome: Outcome,
    calls: Vec<Value>,
    seal: Option<Value>,
}

impl Step {
    /// The reply as a message of the history, then a result for each call.
    fn replayed(&self, model: &str) -> Vec<Value> {
        let reasoning = json!({"model": model, "text": self.outcome.thinking, "seal": self.seal});
        let reply = json!({"role": "assistant", "text": self.outcome.text, "toolCalls": self.calls, "reasoning": reasoning});
        [reply].into_iter().chain(self.calls.iter().map(|call| result(call, "4"))).collect()
    }
}

async fn speaking(format: Format) -> Chat {
    Chat::with(&format!("providers.mock.kind = {:?}", format.kind())).await
}

fn user(text: &str) -> Value {
    json!({"role": "user", "text": text})
}

fn call(id: &str, name: &str, arguments: Value) -> Value {
    json!({"callId": id, "name": name, "arguments": arguments})
}

fn calling(calls: &[&Value]) -> Value {
    json!({"role": "assistant", "text": "", "toolCalls": calls})
}

fn result(call: &Value, text: &str) -> Value {
    json!({"role": "tool", "text": text, "answers": call})
}

fn tool(name: &str) -> Value {
    json!({"name": name, "description": "Does it.", "parameters": {"type": "object", "properties": {}}})
}

/// `hi`, and then these messages, with two tools on offer.
fn after_hi(messages: &[Value]) -> Value {
    json!({"messages": ([&[user("hi")], messages].concat()), "tools": [tool("add"), tool("list")]})
}

async fn complete(chat: &Chat, completion: Value) -> Step {
    let mut exchange = chat.send(INFERENCE, "complete", completion).await;
    let (outcome, mut calls, mut seal) = (exchange.outcome().await, Vec::new(), None);
    for mut payload in exchange.frames.into_iter().map(|mut frame| frame["payload"].take()) {
        match payload.as_object_mut().unwrap().shift_remove("kind").unwrap_or_default().as_str() {
            Some("tool_call") => calls.push(payload),
            Some("seal") => assert_eq!(seal.replace(payload["value"].take()), None, "a second seal"),
            Some("token" | "thinking") => assert!(calls.is_empty(), "text after a call"),
            _ => {}
        }
    }
    Step { outcome, calls, seal }
}

async fn split(chat: &Chat, body: &str) -> Step {
    let run = async |script| {
        chat.provider.will(script);
        complete(chat, after_hi(&[])).await
    };
    however_split(body, run).await
}

/// Sends a history that must be accepted as it is, and returns the request's body.
async fn accepted(chat: &Chat, completion: Value) -> Value {
    let before = chat.provider.requests().len();
    let Outcome { reason, notices, error, .. } = complete(chat, completion).await.outcome;
    assert_eq!((&*reason, notices, error), ("complete", vec![], None));
    assert_eq!(chat.provider.requests().len(), before + 1);
    chat.provider.last().body
}

/// Has the provider refuse with each of these words, and returns the notices of the reply that follows.
async fn refused(chat: &Chat, refusals: &[&str], completion: Value) -> Vec<String> {
    refusals.iter().for_each(|words| _ = chat.provider.will(Script::error(400, words)));
    let outcome = complete(chat, completion).await.outcome;
    assert_eq!((&*outcome.reason, &outcome.error), ("complete", &None));
    outcome.notices
}
