//! The two tools that stand in for ops that are too many to offer.

use std::{cmp::Reverse, collections::HashMap, sync::Arc};

use mountbus_protocol::{Mount, tools::Tool};
use mountbus_runtime::{Bus, Code, Error, OpSummary, Result};
use serde_json::{Value, json};

use super::{arguments::parameters, toolbox::Reach};

pub const SEARCH: &str = "search_tools";
pub const CALL: &str = "call_tool";

const MAX_FOUND: usize = 8;
const MAX_WORDS: usize = 16;
/// A search weighs no more than this many ops, and then as many again from mounts that the query names.
const MAX_WEIGHED: usize = 100_000;

pub fn tools() -> [Arc<Tool>; 2] {
    let tool = |name: &str, description: &str, properties: Value, required: &[&str]| {
        let parameters = json!({"type": "object", "properties": properties, "required": required});
        Arc::new(Tool { name: name.into(), description: description.into(), parameters })
    };
    [
        tool(
            SEARCH,
            "There are many more tools than are listed. This finds them by words in their mounts, names and descriptions.",
            json!({"query": {"type": "string"}}),
            &["query"],
        ),
        tool(
            CALL,
            "Calls a tool that search_tools has found.",
            json!({"mount": {"type": "string"}, "op": {"type": "string"}, "arguments": {"type": "object", "additionalProperties": true}}),
            &["mount", "op"],
        ),
    ]
}

pub fn named_op(call: &Value) -> Option<(Mount, String)> {
    Some((Mount::parse(call["mount"].as_str()?).ok()?, call["op"].as_str()?.trim().into()))
}

pub fn arguments(call: &Value) -> Value {
    match &call["arguments"] {
        Value::Null => json!({}),
        arguments => arguments.clone(),
    }
}

pub fn search(bus: &Bus, reach: &Reach, arguments: &Value) -> Result<Value> {
    let query = arguments["query"]
        .as_str()
        .ok_or_else(|| Error::new(Code::BadPayload, "`query` is words to look for"))?;
    let query = query.to_lowercase();
    let words: Vec<_> = split(&query).take(MAX_WORDS).collect();
    let mut ops = reach.ops(bus, MAX_WEIGHED, |_| true);
    if ops.len() >= MAX_WEIGHED {
        for &word in &words {
            ops.extend(
                reach.ops(bus, MAX_WEIGHED / MAX_WORDS, |mount| split(mount).any(|part| part == word)),
            );
        }
    }

    // Thousands of mounts may be of one class, and share its descriptions.
    let mut of_descriptions = HashMap::new();
    let mut found: Vec<(u32, &OpSummary)> = ops
        .iter()
        .map(|op| {
            let described =
                *of_descriptions.entry(&op.description).or_insert_with(|| score(&words, &op.description));
            (3 * score(&words, &op.name) + 2 * score(&words, &op.mount) + described, op)
        })
        .filter(|&(score, _)| score > 0 || words.is_empty())
        .collect();
    found.sort_by_key(|&(score, op)| (Reverse(score), &op.mount, &op.name));
    found.dedup();
    let describe = |(_, op): &(u32, &OpSummary)| {
        let parameters = parameters(&*bus.describe(&op.mount, &op.name).ok()?);
        Some(
            json!({"mount": op.mount, "op": op.name, "description": op.description, "parameters": parameters}),
        )
    };
    Ok(
        json!({"matches": found.len(), "best": found.iter().take(MAX_FOUND).filter_map(describe).collect::<Vec<_>>()}),
    )
}

fn split(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty())
}

/// A whole word counts for more than a part of one. `orders` also finds `order`.
fn score(words: &[&str], text: &str) -> u32 {
    let text = text.to_lowercase();
    let of_word = |word: &&str| {
        let stem = word.strip_suffix('s').unwrap_or(word);
        let is_telling = stem.len() > 3;
        match text.contains(stem) {
            true if split(&text).any(|whole| whole == *word) => 2,
            is_part => u32::from(is_part && is_telling),
        }
    };
    words.iter().map(of_word).sum()
}
