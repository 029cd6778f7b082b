//! One event of the stream, read leniently: servers leave out, or set to null, nearly any field.

use std::{borrow::Cow, fmt};

use serde::{
    Deserialize, Deserializer,
    de::{Error, MapAccess, SeqAccess, Visitor, value::MapAccessDeserializer},
};
use serde_json::Value;

use crate::inference::wire::think_tags::Voice;

#[derive(Deserialize)]
pub struct Chunk<'a> {
    #[serde(borrow)]
    pub choices: Option<Vec<Choice<'a>>>,
    pub usage: Option<Box<Value>>,
    pub error: Option<Box<Value>>,
}

#[derive(Deserialize)]
pub struct Choice<'a> {
    #[serde(borrow)]
    pub delta: Option<Delta<'a>>,
    /// A server that does not stream sends its whole reply here.
    #[serde(borrow)]
    pub message: Option<Box<Delta<'a>>>,
    pub finish_reason: Option<String>,
    /// Kimi puts it here.
    pub usage: Option<Box<Value>>,
    pub error: Option<Box<Value>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Delta<'a> {
    #[serde(borrow)]
    content: Content<'a>,
    #[serde(borrow)]
    reasoning_content: Content<'a>,
    #[serde(borrow)]
    reasoning: Content<'a>,
    #[serde(borrow)]
    refusal: Content<'a>,
    pub tool_calls: Option<Vec<CallPiece>>,
    pub reasoning_details: Option<Vec<Value>>,
    pub extra_content: Option<Box<Value>>,
}

#[derive(Deserialize)]
pub struct CallPiece {
    pub index: Option<i64>,
    pub id: Option<String>,
    pub function: Option<Function>,
    pub extra_content: Option<Value>,
}

#[derive(Default, Deserialize)]
pub struct Function {
    pub name: Option<String>,
    /// A piece of JSON text, though some servers send the object itself.
    pub arguments: Option<Value>,
}

impl Delta<'_> {
    pub fn thinks_only_as_reasoning(&self) -> bool {
        self.reasoning_content.is_empty() && !self.reasoning.is_empty()
    }

    pub fn each_piece(&self, mut say: impl FnMut(Voice, &str)) {
        // Where both are given, they are the same text.
        let reasoning =
            if self.reasoning_content.is_empty() { &self.reasoning } else { &self.reasoning_content };
        reasoning.each_piece(Voice::Thinking, &mut say);
        self.content.each_piece(Voice::Answer, &mut say);
        self.refusal.each_piece(Voice::Answer, &mut say);
    }
}

/// A string, or parts, each of which holds content again.
enum Content<'a> {
    Text(Cow<'a, str>),
    Parts(Vec<Content<'a>>),
    Thinking(Box<Content<'a>>),
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Part<'a> {
    #[serde(rename = "type")]
    kind: Option<String>,
    #[serde(borrow)]
    thinking: Content<'a>,
    #[serde(borrow)]
    text: Content<'a>,
}

impl Default for Content<'_> {
    fn default() -> Self {
        Self::Text(Cow::Borrowed(""))
    }
}

impl Content<'_> {
    fn is_empty(&self) -> bool {
        matches!(self, Self::Text(text) if text.is_empty())
    }

    fn each_piece(&self, voice: Voice, say: &mut dyn FnMut(Voice, &str)) {
        match self {
            Self::Text(text) if text.is_empty() => {}
            Self::Text(text) => say(voice, text),
            Self::Parts(parts) => parts.iter().for_each(|part| part.each_piece(voice, say)),
            Self::Thinking(content) => content.each_piece(Voice::Thinking, say),
        }
    }
}

// By hand, because an untagged enum would copy every token.
impl<'de: 'a, 'a> Deserialize<'de> for Content<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ContentVisitor)
    }
}

struct ContentVisitor;

impl<'de> Visitor<'de> for ContentVisitor {
    type Value = Content<'de>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("text, or a list of parts")
    }

    fn visit_unit<E: Error>(self) -> Result<Self::Value, E> {
        Ok(Content::default())
    }

    fn visit_borrowed_str<E: Error>(self, text: &'de str) -> Result<Self::Value, E> {
        Ok(Content::Text(text.into()))
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<Self::Value, E> {
        Ok(Content::Text(text.to_owned().into()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut parts: A) -> Result<Self::Value, A::Error> {
        std::iter::from_fn(|| parts.next_element().transpose()).collect::<Result<_, _>>().map(Content::Parts)
    }

    fn visit_map<A: MapAccess<'de>>(self, part: A) -> Result<Self::Value, A::Error> {
        let Part { kind, thinking, text } = Part::deserialize(MapAccessDeserializer::new(part))?;
        let text = match kind.as_deref() {
            Some("thinking" | "reasoning") if thinking.is_empty() => Content::Thinking(Box::new(text)),
            _ => text,
        };
        Ok(Content::Parts(vec![Content::Thinking(Box::new(thinking)), text]))
    }
}
