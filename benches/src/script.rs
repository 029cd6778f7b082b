//! A prompt that tells the provider what to answer, and the check of what comes back.

use std::{
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
    time::Instant,
};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::sample::ms_since;

const MARKER: &str = "Recite ";

/// Every reply starts at another word, so that one which reaches the wrong client fails its check.
static NEXT_START: AtomicUsize = AtomicUsize::new(0);

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Script {
    start: usize,
    pub tokens: usize,
    /// The pause after each token.
    pub gap_ms: u64,
    /// The provider refuses a request that does not carry this many earlier replies.
    pub history: usize,
    /// The provider refuses a last message that is shorter.
    pub min_bytes: usize,
    /// The steps that come before the words.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub steps: Option<Steps>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Steps {
    pub count: usize,
    pub tool: Tool,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Tool {
    Offered,
    Searched,
    Search,
}

impl Tool {
    /// Its name, its arguments, and what the provider must then find in its result.
    pub fn call(self) -> (&'static str, Value, &'static str) {
        match self {
            Self::Offered => ("bench_aisles_0__count3", json!({"shelf": 7}), "count3 of 7"),
            Self::Searched => (
                "call_tool",
                json!({"mount": "bench.aisles.9", "op": "count3", "arguments": {"shelf": 7}}),
                "count3 of 7",
            ),
            Self::Search => (
                "search_tools",
                json!({"query": "count3 aisles 9"}),
                r#"[{"mount":"bench.aisles.9","op":"count3""#,
            ),
        }
    }
}

impl Script {
    pub fn paced(tokens: usize, gap_ms: u64) -> Self {
        Self {
            start: NEXT_START.fetch_add(1, Relaxed),
            tokens,
            gap_ms,
            history: 0,
            min_bytes: 0,
            steps: None,
        }
    }

    pub fn burst(tokens: usize) -> Self {
        Self::paced(tokens, 0)
    }

    pub fn prompt(&self) -> String {
        format!("{MARKER}{}", serde_json::to_string(self).expect("a script is plain numbers"))
    }

    /// Reads the script that ends a prompt.
    pub fn find(prompt: &str) -> Result<Self> {
        Ok(serde_json::from_str(prompt.rsplit_once(MARKER).context("the prompt has no script")?.1)?)
    }

    pub fn words(&self) -> impl Iterator<Item = String> + use<> {
        (self.start..self.start + self.tokens).map(|number| format!("t{} ", number % 10_000))
    }

    pub fn text(&self) -> String {
        self.words().collect()
    }
}

/// A reply on its way in. The clock starts when this is made.
pub struct Reception {
    script: Script,
    began: Instant,
    first_ms: Option<f64>,
    text: String,
}

pub struct Timing {
    pub first_ms: f64,
    pub total_ms: f64,
}

impl Reception {
    pub fn of(script: Script) -> Self {
        Self { script, began: Instant::now(), first_ms: None, text: String::new() }
    }

    pub fn push(&mut self, text: &str) {
        if !text.is_empty() {
            self.first_ms.get_or_insert_with(|| ms_since(self.began));
            self.text.push_str(text);
        }
    }

    pub fn has_begun(&self) -> bool {
        self.first_ms.is_some()
    }

    pub fn check_whole(self) -> Result<Timing> {
        let (total_ms, expected) = (ms_since(self.began), self.script.text());
        ensure!(
            self.text == expected,
            "wrong reply: {} bytes, from {:?}, where {} were due",
            self.text.len(),
            self.text.chars().take(40).collect::<String>(),
            expected.len()
        );
        Ok(Timing { first_ms: self.first_ms.context("the reply is empty")?, total_ms })
    }

    /// For a reply that was cut short.
    pub fn check_beginning(self) -> Result<()> {
        ensure!(
            self.has_begun() && self.script.text().starts_with(&self.text),
            "wrong reply: {:?}",
            self.text
        );
        Ok(())
    }
}
