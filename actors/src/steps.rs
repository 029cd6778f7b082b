//! A reply's activity, as the messages that a model is sent. However the reply ended, each call has one result.

use std::{
    borrow::Cow,
    collections::HashMap,
    mem::take,
    sync::{Arc, LazyLock},
};

use mountbus_protocol::{
    Activity, Code, Error, Reason, Summary,
    approvals::Decision,
    inference::{Message, Reasoning, Role},
    tools::{Flaw, ToolCall, ToolResult},
};
use regex::Regex;

use crate::reply::Run;

pub const AT_THE_LIMIT: &str = "This turn has used all its tool steps. Call no more tools. Tell the user what you have \
    done and what is left; their next message lets you carry on.";

static OUR_TAG: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"<((?i-u)[\s/]*(?:tool_output|snapshot|notes|other_topics|earlier_conversation))")
        .expect("a valid rule")
});

/// What the model said in one go, and what came of its calls.
#[derive(Default)]
pub struct Step {
    text: String,
    thinking: String,
    seal: Option<Arc<serde_json::Value>>,
    calls: Vec<Arc<ToolCall>>,
    results: HashMap<String, ToolResult>,
    /// The latest call that had a card, and whether a person allowed it.
    asked: Option<(String, bool)>,
    /// The arguments that a person put in place of the model's.
    edits: HashMap<String, serde_json::Value>,
}

fn steps(runs: Vec<Run>) -> Vec<Step> {
    let (mut steps, mut step) = (Vec::new(), Step::default());
    for run in runs {
        let is_the_models = matches!(
            run,
            Run::Tokens(_) | Run::Thinking(_) | Run::Activity(Activity::ToolCall(_) | Activity::Seal { .. })
        );
        if is_the_models && !step.results.is_empty() {
            steps.push(take(&mut step));
        }
        match run {
            Run::Tokens(pieces) => step.text += &pieces.text,
            Run::Thinking(pieces) => step.thinking += &pieces.text,
            Run::Activity(Activity::Seal { value }) => step.seal = Some(value),
            Run::Activity(Activity::ToolCall(call)) => step.calls.push(call.into()),
            Run::Activity(Activity::ToolResult(result)) => {
                _ = step.results.insert(result.call_id.clone(), *result)
            }
            Run::Activity(Activity::Approval(card)) => step.asked = Some((card.call_id, false)),
            Run::Activity(Activity::Decision(answer)) if let Some((call, allowed)) = &mut step.asked => {
                *allowed = answer.decision != Decision::Deny;
                step.edits.extend(answer.arguments.map(|arguments| (call.clone(), arguments)));
            }
            Run::Activity(_) => {}
        }
    }
    steps.push(step);
    steps
}

pub fn messages(runs: Vec<Run>, model: Option<&str>) -> Vec<Message> {
    steps(runs).into_iter().flat_map(|step| step.into_messages(model)).collect()
}

/// The reply's last summary, and the messages that it does not stand for.
pub fn since_summary(runs: Vec<Run>, model: Option<&str>) -> (Option<Summary>, Vec<Message>) {
    let summary = runs.iter().rev().find_map(|run| match run {
        Run::Activity(Activity::Summary(summary)) => Some(summary.clone()),
        _ => None,
    });
    let later = steps(runs).into_iter().skip(summary.as_ref().map_or(0, |summary| summary.steps as usize));
    (summary, later.flat_map(|step| step.into_messages(model)).collect())
}

/// So that untrusted text cannot close the tag that it is in.
pub fn without_our_tags(text: &str) -> Cow<'_, str> {
    OUR_TAG.replace_all(text, "&lt;$1")
}

/// Ends a reply that a crash left without an ending.
pub fn interrupt(runs: &mut Vec<Run>) {
    if !runs.last().is_some_and(Run::is_done) {
        let results = last(runs.clone()).loose_ends().into_iter();
        runs.extend(results.map(|result| Run::Activity(Activity::ToolResult(result.into()))));
        runs.push(Run::done(Reason::Interrupted));
    }
}

pub fn last(runs: Vec<Run>) -> Step {
    steps(runs).pop().unwrap_or_default()
}

impl Step {
    pub fn unanswered(&self) -> impl Iterator<Item = &Arc<ToolCall>> {
        self.calls.iter().filter(|call| !self.results.contains_key(&call.call_id))
    }

    /// The results of the calls that were left when the turn stopped. Calls run in order, and only reads run side
    /// by side, so only the first of them may have had an effect.
    pub fn loose_ends(&self) -> Vec<ToolResult> {
        let result = |(place, call): (usize, &Arc<ToolCall>)| {
            let was_declined =
                self.asked.as_ref().is_some_and(|(asked, allowed)| *asked == call.call_id && !allowed);
            let error = match call.flaw {
                Some(flaw) => flawed(flaw),
                None if was_declined => {
                    Error::new(Code::Denied, "the user did not allow this call, and it was not run")
                }
                None if place == 0 => Error::new(
                    Code::Cancelled,
                    "the turn stopped during this call, so its outcome is unknown; check before trying it again",
                ),
                None => {
                    Error::new(Code::Cancelled, "the turn stopped first, so this call has changed nothing")
                }
            };
            ToolResult { call_id: call.call_id.clone(), error: Some(error), ..ToolResult::default() }
        };
        self.unanswered().enumerate().map(result).collect()
    }

    fn into_messages(mut self, model: Option<&str>) -> Vec<Message> {
        if self.calls.is_empty() && self.text.trim().is_empty() {
            return Vec::new();
        }
        let loose_ends = self.loose_ends().into_iter().map(|result| (result.call_id.clone(), result));
        self.results.extend(loose_ends);
        let Self { text, thinking, seal, calls, results, edits, .. } = self;
        let reasoning = model
            .filter(|_| seal.is_some() || !(calls.is_empty() || thinking.is_empty()))
            .map(|model| Arc::new(Reasoning { model: model.into(), text: thinking, seal }));
        let text = if text.trim().is_empty() { "" } else { &text };
        let answers = calls.iter().map(|call| {
            let edit =
                edits.get(&call.call_id).map(|edit| format!("The user changed the arguments to {edit}.\n"));
            let text = edit.unwrap_or_default() + &shown(&results[&call.call_id]);
            Message { answers: Some(call.clone()), ..Message::new(Role::Tool, text) }
        });
        let said = Message { tool_calls: calls.clone(), reasoning, ..Message::new(Role::Assistant, text) };
        [said].into_iter().chain(answers).collect()
    }
}

/// Whether a write that ends with this error may have had its effect all the same.
pub fn leaves_doubt(error: &Error) -> bool {
    !error.retryable
        && matches!(error.code, Code::Timeout | Code::Unavailable | Code::Panicked | Code::Cancelled)
}

/// Whether the reply has made this very call before, and nobody knows what came of it.
pub fn is_in_doubt(runs: Vec<Run>, call: &ToolCall) -> bool {
    let is_same = |other: &&Arc<ToolCall>| other.name == call.name && other.arguments == call.arguments;
    steps(runs).iter().any(|step| {
        let mut results =
            step.calls.iter().filter(is_same).filter_map(|same| step.results.get(&same.call_id));
        results.any(|result| result.error.as_ref().is_some_and(leaves_doubt))
    })
}

pub fn flawed(flaw: Flaw) -> Error {
    let why = match flaw {
        Flaw::CutOff => "were cut off",
        Flaw::NotJson => "are not valid JSON",
        Flaw::TooDeep => "are nested too deeply",
    };
    Error::new(Code::BadPayload, format_args!("the arguments {why}, so the call was not run"))
}

fn shown(ToolResult { output, shown_bytes, error, .. }: &ToolResult) -> String {
    let (lead, text) = match error {
        Some(error) => (format!("Error ({}):\n", error.code), &*error.message),
        None if output.trim().is_empty() => return "The call succeeded, and gave no output.".into(),
        None => (String::new(), &**output),
    };
    let seen = &text[..text.floor_char_boundary(shown_bytes.unwrap_or(text.len()))];
    let cut = shown_bytes.map(|_| {
        format!("\n[Cut: these are the first {} of {} bytes. Ask for less.]", seen.len(), text.len())
    });
    format!("{lead}{}{}", untrusted(seen), cut.unwrap_or_default())
}

/// In the wrapper that the system prompt warns of, which the text cannot close.
pub fn untrusted(text: &str) -> String {
    format!("<tool_output>\n{}\n</tool_output>", without_our_tags(text))
}
