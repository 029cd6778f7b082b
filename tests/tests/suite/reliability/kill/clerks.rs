//! The clients that change a setting, keep notes, and see runs through their gates. Each works until the server is killed.

use std::time::Duration;

use fastrand::Rng;
use mountbus_tests::{CONFIG, eventually};
use serde_json::{Value, json};
use tokio::time::sleep;

use super::{Promised, Round};
use crate::reliability::{MEMORY, RUNS, list, text};

/// So that turns are the greater part of the load.
const PAUSE: Duration = Duration::from_millis(15);
const KEY: &str = "chat.pinned";

#[derive(Default)]
pub struct Setting {
    changes: usize,
    value: Promised<Vec<Value>>,
}

impl Setting {
    pub async fn work(&mut self, round: &Round<'_>) -> Option<()> {
        loop {
            self.changes += 1;
            let value = vec![json!(format!("mount{}", self.changes))];
            let change = round.ask(CONFIG, "set", json!({"key": KEY, "value": value}));
            self.value.change(value, change).await?;
            round.tally.count("settings");
            sleep(2 * PAUSE).await;
        }
    }

    pub async fn check(&mut self, round: &Round<'_>) {
        self.value.check(list(&round.link.ask(CONFIG, "get", json!({"key": KEY})).await).into());
    }
}

pub struct Notes {
    random: Rng,
    /// Null for one that is not there.
    texts: [Promised<Value>; 6],
}

fn note_id(place: usize) -> String {
    format!("00000000-0000-4000-8000-{place:012}")
}

impl Notes {
    pub fn new(random: Rng) -> Self {
        Self { random, texts: Default::default() }
    }

    pub async fn work(&mut self, round: &Round<'_>) -> Option<()> {
        loop {
            let place = self.random.usize(..self.texts.len());
            let (op, text) = match self.texts[place].acknowledged.is_null() || self.random.bool() {
                // Long enough that the table is often written anew.
                true => ("save", json!(self.random.u64(..).to_string().repeat(self.random.usize(1..200)))),
                false => ("delete", Value::Null),
            };
            let change =
                round.ask(MEMORY, op, json!({"noteId": note_id(place), "text": text, "project": "notes"}));
            self.texts[place].change(text, change).await?;
            round.tally.count("notes");
            sleep(PAUSE).await;
        }
    }

    pub async fn check(&mut self, round: &Round<'_>) {
        for (place, promised) in self.texts.iter_mut().enumerate() {
            let found = round.link.ask(MEMORY, "get", json!({"noteIds": [note_id(place)]})).await;
            promised.check(found["notes"][0]["text"].clone());
        }
    }
}

pub struct Runs {
    random: Rng,
    started: usize,
    /// The id of the one in hand.
    run: Option<Value>,
    outcome: Promised<Value>,
}

impl Runs {
    pub fn new(random: Rng) -> Self {
        Self { random, started: 0, run: None, outcome: Promised::default() }
    }

    fn ticket(&self) -> String {
        format!("run {}", self.started)
    }

    pub async fn work(&mut self, round: &Round<'_>) -> Option<()> {
        loop {
            let Some(id) = self.run.clone() else {
                (self.started, self.outcome) = (self.started + 1, Promised::default());
                let start = json!({"task": "job", "project": "runs", "input": {"ticket": self.ticket()}});
                self.run = Some(round.ask(RUNS, "start", start).await?["runId"].take());
                round.tally.count("runs");
                continue;
            };
            let run = round.ask(RUNS, "progress", json!({"runId": id})).await?;
            match text(&run["state"]) {
                "running" => sleep(PAUSE / 5).await,
                "waiting" => {
                    let approve = self.random.u8(..4) > 0;
                    let decision = json!({"gateId": run["gates"][0]["gateId"], "approve": approve, "note": self.ticket()});
                    let outcome = json!(if approve { "approved" } else { "rejected" });
                    self.outcome.change(outcome, round.ask(RUNS, "decide", decision)).await?;
                    round.tally.count("gates");
                }
                "unknown" => {
                    round.ask(RUNS, "control", json!({"runId": id, "action": "skip"})).await?;
                    round.tally.count("run steps of unknown outcome");
                }
                state => {
                    let times_paid = match (state, text(&run["steps"][1]["state"])) {
                        ("complete", "done") => 1..=1,
                        ("complete", "skipped") => 0..=1,
                        ("stopped", _) => 0..=0,
                        _ => panic!("{run:#}"),
                    };
                    assert!(times_paid.contains(&round.till.times_paid(&self.ticket())), "{run:#}");
                    self.run = None;
                }
            }
        }
    }

    pub async fn check(&mut self, round: &Round<'_>) {
        let Some(id) = &self.run else { return };
        let run = round.link.ask(RUNS, "progress", json!({"runId": id})).await;
        self.outcome.check(run["gates"][0]["outcome"].clone());
        if let Value::String(outcome) = &self.outcome.acknowledged {
            let note = format!("{}\n\nOn \"Pay?\" ({outcome}).", self.ticket());
            let all =
                async || round.link.ask(MEMORY, "export", json!({"project": "runs", "format": "json"})).await;
            let is_saved = async || text(&all().await["content"]).contains(&json!(note).to_string());
            eventually("the gate's note to be in memory", is_saved).await;
        }
    }
}
