//! The wire formats. Each has rules of its own, and is then put in the shape of Chat Completions for the shared ones.

mod gemini;
mod messages;
mod responses;

use serde_json::{Value, json};

use super::event;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    ChatCompletions,
    Messages,
    Responses,
    Gemini,
}

/// A whole reply, in no format yet. Its thinking is signed. Its usage is always the same: 10 tokens in, of which 3
/// are read from the cache and 2 written to it, and 7 out, of which 4 are thinking.
#[derive(Clone, Default)]
pub struct Reply {
    pub thinking: String,
    pub text: String,
    /// By name. Their ids are `call_0`, `call_1` and so on.
    pub calls: Vec<(String, Value)>,
}

impl Format {
    pub const ALL: [Self; 4] = [Self::ChatCompletions, Self::Messages, Self::Responses, Self::Gemini];

    /// As the setting `kind` names it.
    pub fn kind(self) -> &'static str {
        ["openai", "anthropic", "responses", "gemini"][self as usize]
    }

    pub(super) fn of(request_line: &str) -> Option<Self> {
        match request_line.strip_prefix("POST /v1/")? {
            "chat/completions" => Some(Self::ChatCompletions),
            "messages" => Some(Self::Messages),
            "responses" => Some(Self::Responses),
            path => path.ends_with(":streamGenerateContent?alt=sse").then_some(Self::Gemini),
        }
    }

    pub(super) fn as_chat_completion(self, body: &Value) -> Result<Value, String> {
        let (messages, tools) = match self {
            Self::ChatCompletions => return Ok(body.clone()),
            Self::Messages => messages::read(body)?,
            Self::Responses => responses::read(body)?,
            Self::Gemini => gemini::read(body)?,
        };
        let mut chat = json!({"model": "any", "messages": messages});
        if !tools.is_empty() {
            chat["tools"] = tools.into();
        }
        Ok(chat)
    }

    /// The body of a response.
    pub fn stream(self, reply: &Reply) -> String {
        let named =
            |event: Value| format!("event: {}\ndata: {event}\n\n", event["type"].as_str().expect("a type"));
        match self {
            Self::ChatCompletions => chat_completion(reply),
            Self::Messages => messages::events(reply).into_iter().map(named).collect(),
            Self::Responses => responses::events(reply).into_iter().map(named).collect(),
            Self::Gemini => {
                gemini::events(reply).iter().map(|event| format!("data: {event}\r\n\r\n")).collect()
            }
        }
    }
}

impl Reply {
    pub fn new(thinking: &str, text: &str, calls: &[(&str, Value)]) -> Self {
        let calls = calls.iter().map(|(name, arguments)| (name.to_string(), arguments.clone())).collect();
        Self { thinking: thinking.into(), text: text.into(), calls }
    }

    /// Id, name and arguments.
    fn numbered_calls(&self) -> impl Iterator<Item = (String, &String, &Value)> {
        self.calls
            .iter()
            .enumerate()
            .map(|(place, (name, arguments))| (format!("call_{place}"), name, arguments))
    }
}

fn chat_completion(reply: &Reply) -> String {
    let mut deltas = vec![json!({"reasoning_content": reply.thinking}), json!({"content": reply.text})];
    for (index, (id, name, arguments)) in reply.numbered_calls().enumerate() {
        let piece =
            json!({"index": index, "id": id, "function": {"name": name, "arguments": arguments.to_string()}});
        deltas.push(json!({"tool_calls": [piece]}));
    }
    let usage = json!({"choices": [], "usage": {
        "prompt_tokens": 10, "prompt_tokens_details": {"cached_tokens": 3, "cache_write_tokens": 2},
        "completion_tokens": 7, "completion_tokens_details": {"reasoning_tokens": 4},
    }});
    let deltas: String = deltas.into_iter().map(|delta| event(delta, None)).collect();
    format!("{deltas}{}data: {usage}\n\ndata: [DONE]\n\n", event(json!({}), Some("stop")))
}

/// A signature holds for one format and one text.
fn signature(format: Format, thinking: &str) -> String {
    format!("{} signed {thinking}", format.kind())
}

fn halves(text: &str) -> [&str; 2] {
    text.split_at(text.floor_char_boundary(text.len() / 2)).into()
}

fn demand(holds: bool, complaint: &str) -> Result<(), String> {
    if holds { Ok(()) } else { Err(complaint.into()) }
}

fn only_fields(object: &Value, known: &[&str]) -> Result<(), String> {
    let fields = object.as_object().ok_or_else(|| format!("{object} is not an object"))?;
    fields.keys().try_for_each(|field| demand(known.contains(&&**field), &format!("Unknown field {field}")))
}

/// Messages in the shape of Chat Completions, built up from parts.
#[derive(Default)]
struct Dialogue(Vec<Value>);

impl Dialogue {
    fn add(&mut self, role: &str, list: &str, part: Value) {
        if self.0.last().is_none_or(|last| last["role"] != role) {
            self.0.push(json!({"role": role, "content": [], "tool_calls": []}));
        }
        self.0.last_mut().and_then(|last| last[list].as_array_mut()).expect("a list").push(part);
    }

    fn text(&mut self, role: &str, text: &Value) {
        self.add(role, "content", json!({"type": "text", "text": text}));
    }

    fn image(&mut self, url: String) {
        self.add("user", "content", json!({"type": "image_url", "image_url": {"url": url}}));
    }

    fn call(&mut self, id: &Value, name: &Value, arguments: String) {
        self.add(
            "assistant",
            "tool_calls",
            json!({"id": id, "function": {"name": name, "arguments": arguments}}),
        );
    }

    fn result(&mut self, id: &Value, text: &Value) {
        self.0.push(json!({"role": "tool", "tool_call_id": id, "content": text}));
    }
}

fn tool(name: &Value, parameters: &Value) -> Value {
    json!({"function": {"name": name, "parameters": parameters}})
}

fn data_url(media_type: &Value, data: &Value) -> String {
    format!("data:{};base64,{}", media_type.as_str().unwrap_or_default(), data.as_str().unwrap_or_default())
}
