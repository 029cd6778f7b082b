//! Sorts a model's text into thinking, answer and tool calls. Where the text is cut makes no difference.

use std::sync::LazyLock;

use mountbus_engine::{CALL_CLOSE, CALL_OPEN};
use mountbus_protocol::{Activity, tools::ToolCall};
use regex::Regex;
use serde_json::{Deserializer, Value};

use crate::inference::wire::{ThinkTags, Voice};

pub struct Reading {
    tags: ThinkTags,
    answer: Answer,
}

struct Answer {
    may_call: bool,
    /// All from the first call on, since a tag may stand inside an argument; or else what may come before one.
    held: String,
    has_thought: bool,
    said: Vec<Activity>,
}

impl Reading {
    pub fn new(may_call: bool) -> Self {
        Self {
            tags: ThinkTags::default(),
            answer: Answer { may_call, held: String::new(), has_thought: false, said: Vec::new() },
        }
    }

    pub fn push(&mut self, text: &str) -> Vec<Activity> {
        self.tags.push(text, &mut |voice, text| self.answer.hear(voice, text));
        std::mem::take(&mut self.answer.said)
    }

    pub fn finish(mut self) -> Vec<Activity> {
        self.tags.finish(&mut |voice, text| self.answer.hear(voice, text));
        let (held, mut calls) = (std::mem::take(&mut self.answer.held), Vec::new());
        let mut rest = held.as_str();
        while let Some((before, body)) = next_call(rest) {
            self.answer.say(before.trim_end());
            rest = read_call(body, &mut calls);
        }
        self.answer.say(if calls.is_empty() { rest } else { rest.trim_end() });
        self.answer.said.extend(calls.into_iter().map(|call| Activity::ToolCall(Box::new(call))));
        self.answer.said
    }
}

impl Answer {
    fn hear(&mut self, voice: Voice, text: &str) {
        match voice {
            Voice::Thinking => {
                let text = if self.has_thought { text } else { text.trim_start() };
                self.has_thought |= !text.is_empty();
                self.said.extend((!text.is_empty()).then(|| Activity::Thinking { text: text.into() }));
            }
            Voice::Answer if !self.may_call => self.say(text),
            Voice::Answer => {
                let mut held = std::mem::take(&mut self.held) + text;
                let partial = || held.rfind('<').filter(|&start| CALL_OPEN.starts_with(&held[start..]));
                let tag = next_call(&held).map(|(before, _)| before.len());
                let bare = || held.trim_end().strip_suffix(CALL_OPEN).map(str::len);
                self.held = held.split_off(
                    held[..tag.or_else(bare).or_else(partial).unwrap_or(held.len())].trim_end().len(),
                );
                self.say(&held);
            }
        }
    }

    fn say(&mut self, text: &str) {
        self.said.extend((!text.is_empty()).then(|| Activity::Token { text: text.into() }));
    }
}

/// The text before the first tag that JSON follows, and the text from that JSON on.
fn next_call(text: &str) -> Option<(&str, &str)> {
    let mut parts =
        text.match_indices(CALL_OPEN).map(|(at, _)| (&text[..at], text[at + CALL_OPEN.len()..].trim_start()));
    parts.find(|(_, body)| body.starts_with(['{', '[']))
}

/// Returns the text after it.
fn read_call<'a>(body: &'a str, calls: &mut Vec<ToolCall>) -> &'a str {
    let mut values = Deserializer::from_str(body).into_iter::<Value>();
    let Some(Ok(value)) = values.next() else {
        // It is never repaired. Its name is picked out only so that the model can be told which call failed.
        static NAME: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r#""name" *: *"([^"]*)""#).expect("a valid pattern"));
        let (broken, rest) = body.split_once(CALL_CLOSE).unwrap_or((body, ""));
        let name = NAME.captures(broken).and_then(|found| found.get(1)).map_or("", |name| name.as_str());
        calls.push(ToolCall::new("", name, broken.trim_end()));
        return rest;
    };
    calls.extend(value.as_array().map_or(std::slice::from_ref(&value), Vec::as_slice).iter().map(|call| {
        let arguments = call.get("arguments").unwrap_or(&call["parameters"]);
        let arguments = arguments.as_str().map_or_else(|| arguments.to_string(), Into::into);
        ToolCall::new("", call["name"].as_str().unwrap_or_default(), &arguments)
    }));
    let rest = &body[values.byte_offset()..];
    rest.trim_start().strip_prefix(CALL_CLOSE).unwrap_or(rest)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `expected` is the thinking, the answer, and the calls.
    fn check(text: &str, expected: [&str; 3]) {
        let cuts = (0..=text.len()).filter(|&at| text.is_char_boundary(at));
        let in_two = cuts.map(|at| vec![&text[..at], &text[at..]]);
        for pieces in in_two.chain([text.split_inclusive(|_| true).collect()]) {
            let (mut reading, mut found) = (Reading::new(true), [const { String::new() }; 3]);
            let early: Vec<_> = pieces.iter().flat_map(|piece| reading.push(piece)).collect();
            for activity in early.into_iter().chain(reading.finish()) {
                match activity {
                    Activity::Thinking { text } => found[0] += &text,
                    Activity::Token { text } => found[1] += &text,
                    Activity::ToolCall(call) => match call.flaw {
                        None => found[2] += &format!("{}{} ", call.name, call.arguments),
                        Some(flaw) => found[2] += &format!("{}:{flaw:?} ", call.name),
                    },
                    other => panic!("{other:?}"),
                }
            }
            assert_eq!([&*found[0], &found[1], found[2].trim_end()], expected, "{pieces:?}");
        }
    }

    fn tagged(json: &str) -> String {
        format!("<tool_call>\n{json}\n</tool_call>")
    }

    #[test]
    fn thinking_text_and_calls_as_qwen_writes_them() {
        let (a, b) = (
            tagged(r#"{"name": "a", "arguments": {"x": "中🙂"}}"#),
            tagged(r#"{"name": "b", "arguments": {}}"#),
        );
        check(
            &format!("<think>\nHm.\n</think>\n\nOne moment.\n{a}\n{b}"),
            ["Hm.\n", "One moment.", r#"a{"x":"中🙂"} b{}"#],
        );
        check(&format!("<think>\n\n</think>\n\n{b}\n"), ["", "", "b{}"]);
        check(&format!("{b}\nThen this.\n{b}\nDone."), ["", "\nThen this.\nDone.", "b{} b{}"]);
    }

    #[test]
    fn other_forms_of_a_call() {
        check(r#"<tool_call>[{"name":"a","arguments":{}},{"name":"b"}]</tool_call>"#, ["", "", "a{} b{}"]);
        check(&tagged(r#"{"arguments": "{\"x\": 1}", "name": "a"}"#), ["", "", r#"a{"x":1}"#]);
        check(r#"<tool_call>{"name": "a", "parameters": {"x": 1}}"#, ["", "", r#"a{"x":1}"#]);
    }

    #[test]
    fn a_tag_elsewhere_is_text() {
        check(
            &tagged(r#"{"name": "a", "arguments": {"x": "</tool_call><tool_call>{"}}"#),
            ["", "", r#"a{"x":"</tool_call><tool_call>{"}"#],
        );
        check("<think><tool_call>{}</tool_call></think>ok", ["<tool_call>{}</tool_call>", "ok", ""]);
        for text in ["Write <tool_call> first, 1 < 2. ", "a <tool_", "a <tool_call>\n", "x <think>y</think>"]
        {
            check(text, ["", text, ""]);
        }
    }

    #[test]
    fn a_broken_call_is_marked_and_never_repaired() {
        check("<tool_call>\n{\"name\": \"a\", \"arguments\": {\"path\": \"/tm", ["", "", "a:CutOff"]);
        let broken = tagged(r#"{"name": "a", "arguments": {x: 1}}"#);
        check(&(broken + &tagged(r#"{"name": "b"}"#)), ["", "", "a:NotJson b{}"]);
    }
}
