//! A turn's activity, numbered from 1 and held compactly.

use std::ops::Range;

use mountbus_protocol::{Activity, Ending};
use serde::{Deserialize, Serialize};

#[derive(Default)]
pub struct Reply {
    text: String,
    steps: Vec<Step>,
}

enum Step {
    Token(Range<u32>),
    Thinking(Range<u32>),
    Other(Box<Activity>),
}

/// Consecutive activity, as it is stored.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Run {
    Tokens(Pieces),
    Thinking(Pieces),
    Activity(Activity),
}

/// Text, with the length in bytes of each piece that it came in, so that a client can resume after any of them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pieces {
    pub text: String,
    pub lengths: Vec<u32>,
}

impl Reply {
    /// Its last `seq`.
    pub fn len(&self) -> usize {
        self.steps.len()
    }

    pub fn has_calls(&self) -> bool {
        self.steps
            .iter()
            .any(|step| matches!(step, Step::Other(activity) if matches!(**activity, Activity::ToolCall(_))))
    }

    pub fn text_bytes(&self) -> usize {
        self.text.len()
    }

    pub fn push(&mut self, activity: Activity) {
        let step = match activity {
            Activity::Token { text } => Step::Token(self.keep(&text)),
            Activity::Thinking { text } => Step::Thinking(self.keep(&text)),
            other => Step::Other(Box::new(other)),
        };
        self.steps.push(step);
    }

    fn keep(&mut self, text: &str) -> Range<u32> {
        let start = self.text.len() as u32;
        self.text.push_str(text);
        start..self.text.len() as u32
    }

    fn slice(&self, range: &Range<u32>) -> &str {
        self.text.get(range.start as usize..range.end as usize).unwrap_or_default()
    }

    /// The activity that follows number `seq`.
    pub fn after(&self, seq: usize) -> Option<Activity> {
        Some(match self.steps.get(seq)? {
            Step::Token(range) => Activity::Token { text: self.slice(range).into() },
            Step::Thinking(range) => Activity::Thinking { text: self.slice(range).into() },
            Step::Other(activity) => Activity::clone(activity),
        })
    }

    pub fn ending(&self) -> Option<&Ending> {
        match self.steps.last()? {
            Step::Other(activity) if let Activity::Done(ending) = &**activity => Some(ending),
            _ => None,
        }
    }

    /// All that follows number `seq`.
    pub fn runs_after(&self, seq: usize) -> Vec<Run> {
        let mut runs = Vec::new();
        for step in &self.steps[seq..] {
            let piece = |range: &Range<u32>| Pieces {
                text: self.slice(range).into(),
                lengths: vec![range.len() as u32],
            };
            match (step, runs.last_mut()) {
                (Step::Token(range), Some(Run::Tokens(run)))
                | (Step::Thinking(range), Some(Run::Thinking(run))) => {
                    run.text.push_str(self.slice(range));
                    run.lengths.push(range.len() as u32);
                }
                (Step::Token(range), _) => runs.push(Run::Tokens(piece(range))),
                (Step::Thinking(range), _) => runs.push(Run::Thinking(piece(range))),
                (Step::Other(activity), _) => runs.push(Run::Activity(Activity::clone(activity))),
            }
        }
        runs
    }
}

impl FromIterator<Run> for Reply {
    fn from_iter<I: IntoIterator<Item = Run>>(runs: I) -> Self {
        let mut reply = Self::default();
        for run in runs {
            let (pieces, step): (_, fn(_) -> _) = match run {
                Run::Tokens(pieces) => (pieces, Step::Token),
                Run::Thinking(pieces) => (pieces, Step::Thinking),
                Run::Activity(activity) => {
                    reply.push(activity);
                    continue;
                }
            };
            let mut end = reply.keep(&pieces.text).start;
            reply.steps.extend(pieces.lengths.iter().map(|length| {
                end += length;
                step(end - length..end)
            }));
        }
        reply
    }
}

impl Run {
    /// How many `seq` numbers it spans.
    pub fn len(&self) -> usize {
        match self {
            Self::Tokens(pieces) | Self::Thinking(pieces) => pieces.lengths.len(),
            Self::Activity(_) => 1,
        }
    }

    pub fn done(ending: impl Into<Ending>) -> Self {
        Self::Activity(Activity::Done(ending.into()))
    }

    pub fn is_done(&self) -> bool {
        matches!(self, Self::Activity(Activity::Done(_)))
    }
}
