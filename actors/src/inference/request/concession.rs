//! What a request can do without, when a provider refuses it for that.

use std::sync::Arc;

use mountbus_protocol::tools::Tool;

use super::{Request, history, schema};
use crate::inference::refusal::Refusal;

/// Some servers refuse every field that they do not know, and some models a field that others take.
const OPTIONAL_FIELDS: [&str; 2] = ["stream_options", "tool_choice"];
const NO_TOOLS: [&str; 9] = [
    "does not support tools",
    "not support tool calling",
    "not support function calling",
    "support tool use",
    "tools are not supported",
    "tool calling is not supported",
    "function calling is not enabled",
    "--enable-auto-tool-choice",
    "--jinja",
];
const SCHEMA: [&str; 6] = ["schema", "parameters", "tools[", "tools.", "function_declarations", "grammar"];
const REASONING: [&str; 4] = ["reasoning", "signature", "thinking", "encrypted"];
const MISSING: [&str; 4] = ["missing", "passed back", "must start with", "required"];

#[derive(Clone, PartialEq)]
pub enum Concession {
    Field(&'static str),
    /// The model can call none.
    Tools,
    Tool(Arc<Tool>),
    /// All but the plainest keywords of the tools' schemas.
    SchemaDetail,
    /// One of the tools on offer is refused, and the provider does not say which.
    TheseTools,
    CallIds,
    /// The provider takes a call only with the reasoning behind it.
    UnreasonedCalls,
    Reasoning,
    Images,
}

impl Concession {
    /// Whether it would be demanded of the next request too.
    pub fn lasts(&self) -> bool {
        !matches!(self, Self::TheseTools | Self::Reasoning | Self::Images)
    }

    /// What the person should know is left out.
    pub fn loss(&self) -> Option<String> {
        match self {
            Self::Tools | Self::TheseTools => Some("tools".into()),
            Self::Tool(tool) => Some(format!("the tool {}", tool.name)),
            Self::SchemaDetail => Some("the details of its tools' schemas".into()),
            Self::Reasoning => Some("its earlier reasoning".into()),
            Self::Images => Some("the images".into()),
            Self::Field(_) | Self::CallIds | Self::UnreasonedCalls => None,
        }
    }
}

impl Request {
    /// What to give up so that this refusal is not repeated. Nothing is given up twice, so the tries end.
    pub fn concession_to(&self, refusal: &Refusal) -> Option<Concession> {
        let words = refusal.objection(&self.model)?;
        let mentions = |phrases: &[&str]| phrases.iter().any(|phrase| words.contains(phrase));
        let has_tools = !self.tools.is_empty();
        let has_calls = self.messages.iter().any(|message| !message.tool_calls.is_empty());
        let has_reasoning = self.messages.iter().any(|message| message.reasoning.is_some());
        let has_images = self.messages.iter().any(|message| !message.images.is_empty());
        let is_of_schema = has_tools && mentions(&SCHEMA);
        let when = |holds: bool, concession| holds.then_some(concession);
        let field = OPTIONAL_FIELDS.into_iter().find(|field| self.may_send(field) && words.contains(field));
        [
            when(has_tools && mentions(&NO_TOOLS), Concession::Tools),
            field.map(Concession::Field),
            when(has_calls && mentions(&["call id", "call_id", "tool_use.id", "].id"]), Concession::CallIds),
            self.blamed_tool(&words).filter(|_| is_of_schema).map(Concession::Tool),
            when(has_calls && mentions(&REASONING) && mentions(&MISSING), Concession::UnreasonedCalls),
            when(has_reasoning && mentions(&REASONING), Concession::Reasoning),
            // Otherwise one image would fail every later turn of its session.
            when(has_images && mentions(&["image", "vision", "multimodal"]), Concession::Images),
            when(is_of_schema, Concession::SchemaDetail),
            when(is_of_schema, Concession::TheseTools),
        ]
        .into_iter()
        .flatten()
        .find(|concession| !self.conceded.contains(concession))
    }

    /// Providers point at a tool by its place in the list, or by its name in quotes.
    fn blamed_tool(&self, words: &str) -> Option<Arc<Tool>> {
        let place = ["function_declarations[", "tools[", "tools."].iter().find_map(|list| {
            words.split_once(list)?.1.split(|c: char| !c.is_ascii_digit()).next()?.parse::<usize>().ok()
        });
        let quoted: Vec<_> = words.split(['\'', '"', '`']).collect();
        let named = || self.tools.iter().find(|tool| quoted.contains(&&*tool.given.name.to_lowercase()));
        place.and_then(|place| self.tools.get(place)).or_else(named).map(|tool| tool.given.clone())
    }

    pub fn concede(&mut self, concession: Concession) {
        match &concession {
            Concession::Field(_) => {}
            Concession::Tools | Concession::TheseTools => self.tools.clear(),
            Concession::Tool(refused) => self.tools.retain(|tool| tool.given != *refused),
            Concession::SchemaDetail => {
                self.tools.iter_mut().for_each(|tool| schema::strip(&mut tool.fitted.parameters))
            }
            Concession::CallIds => history::renumber_calls(&mut self.messages, |_| false),
            Concession::UnreasonedCalls => {}
            Concession::Reasoning => self.messages.iter_mut().for_each(|message| message.reasoning = None),
            Concession::Images => self.messages.iter_mut().for_each(|message| message.images.clear()),
        }
        self.conceded.push(concession);
        if self.tools.is_empty() {
            history::put_calls_in_words(&mut self.messages, |_| true);
        } else if self.conceded.contains(&Concession::UnreasonedCalls) {
            history::put_calls_in_words(&mut self.messages, |step| step.reasoning.is_none());
        }
    }
}
