//! Reads, from the words of a refusal, which part of the request is at fault.

use std::sync::Arc;

use mountbus_protocol::{inference::Message, tools::Tool};

use super::{Concession, Request};
use crate::inference::refusal::Refusal;

const NO_TOOLS: &[&str] = &[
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
const SCHEMA: &[&str] =
    &["schema", "function parameters", ".parameters", "tools[", "tools.", "function_declarations", "grammar"];
const CALL_ID: &[&str] = &["call id", "call_id", "tool_use.id"];
const REASONING: &[&str] = &["reasoning", "signature", "thinking", "encrypted", "effort", "output_config"];
/// These tell reasoning that was sent back from the fields that ask for more.
const SENT_BACK: &[&str] =
    &["signature", "reasoning_content", "reasoning_details", "block", "item", "messages", "could not be"];
const MISSING: &[&str] = &["missing", "passed back", "must start with"];
const TOKEN_LIMIT: &[&str] = &["max_tokens", "max_completion_tokens", "max_output_tokens", "maxoutputtokens"];
const IMAGES: &[&str] = &["image", "vision", "multimodal"];
/// No model's limit on a reply is lower.
const MIN_TOKEN_LIMIT: u32 = 2000;

impl Request {
    /// What to give up so that this refusal is not repeated. Nothing is given up twice, so the tries end.
    pub fn concession_to(&self, refusal: &Refusal) -> Option<Concession> {
        let words = refusal.objection(&self.model)?;
        let mentions = |phrases: &[&str]| phrases.iter().any(|phrase| words.contains(phrase));
        let has = |holds: fn(&Message) -> bool| self.messages.iter().any(holds);
        let (has_calls, has_reasoning) =
            (has(|message| !message.tool_calls.is_empty()), has(|message| message.reasoning.is_some()));
        let has_unreasoned_calls =
            has(|message| !message.tool_calls.is_empty() && message.reasoning.is_none());
        let is_of_schema = !self.tools.is_empty() && mentions(SCHEMA);
        let is_of_history = mentions(REASONING) && mentions(SENT_BACK);
        let when = |holds: bool, concession| holds.then_some(concession);
        let halved = self.max_tokens.map(|most| most / 2).filter(|&half| half >= MIN_TOKEN_LIMIT);
        [
            when(!self.tools.is_empty() && mentions(NO_TOOLS), Concession::Tools),
            when(
                !self.tools.is_empty() && mentions(&["tools"]) && mentions(&["reasoning_effort to 'none'"]),
                Concession::ThinkingWithTools,
            ),
            self.blamed_tool(&words).filter(|_| is_of_schema).map(Concession::Tool),
            self.blamed_field(&words).map(Concession::Field),
            when(has_calls && mentions(CALL_ID), Concession::CallIds),
            when(has_unreasoned_calls && is_of_history && mentions(MISSING), Concession::UnreasonedCalls),
            when(has_reasoning && mentions(&["different conversation"]), Concession::ReasoningOfEarlierTurns),
            self.current_way_to_think().filter(|_| mentions(REASONING) && !is_of_history),
            when(has_reasoning && mentions(REASONING), Concession::Reasoning),
            halved.filter(|_| mentions(TOKEN_LIMIT)).map(Concession::TokensBeyond),
            // Otherwise one image would fail every later turn of its session.
            when(has(|message| !message.images.is_empty()) && mentions(IMAGES), Concession::Images),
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

    fn blamed_field(&self, words: &str) -> Option<&'static str> {
        // A limit that is too high is no fault of the field's name.
        let is_of_size = ["too large", "at most", "less than"].iter().any(|phrase| words.contains(phrase));
        self.format
            .optional_fields
            .iter()
            .copied()
            .find(|field| !is_of_size && self.may_send(field) && words.contains(field))
    }

    fn current_way_to_think(&self) -> Option<Concession> {
        let (place, ways) = (self.refused_ways_to_think(), (self.format.ways_to_think)(self).len());
        (place < ways).then_some(Concession::WayToThink {
            level: self.thinking,
            place,
            is_last: place + 1 == ways,
        })
    }
}
