//! One typed ask, and the weight of an actor, beside other actor libraries.

mod on_actix;
mod on_kameo;
mod on_mountbus;
mod on_ractor;
mod trial;

use anyhow::Result;

pub use self::trial::Trial;
use crate::{
    plan::Plan,
    process::{isolated, output_of},
    report::{Figures, Report, Target},
    sample::Sample,
};

pub const ROWS: &[&str] = &["one-thread", "in-flight", "one-at-a-time", "at-rest", "memory"];

const KAMEO: &str = "kameo";
const RACTOR: &str = "ractor";
const ACTIX: &str = "bare actix";

const ASK: &str = "time per ask, ns";
const AT_REST: &str = "CPU in a second of rest, ms";
const WEIGHT: &str = "memory per idle actor, bytes";

const TARGETS: &[Target] = &[
    Target::at_most("one-thread", ASK, 1.0).times(KAMEO),
    Target::at_most("one-thread", ASK, 1.0).times(RACTOR),
    Target::at_most("one-thread", ASK, 0.5).times(KAMEO).aim(),
    Target::at_most("one-thread", ASK, 0.5).times(RACTOR).aim(),
    Target::at_most("in-flight", ASK, 1.0).times(KAMEO),
    Target::at_most("in-flight", ASK, 1.0).times(RACTOR),
    Target::at_most("in-flight", ASK, 0.5).times(KAMEO).aim(),
    Target::at_most("in-flight", ASK, 0.5).times(RACTOR).aim(),
    Target::at_most("one-at-a-time", ASK, 1.2).times(ACTIX),
    // Reading the clock and sleeping cost a little themselves.
    Target::at_most("at-rest", AT_REST, 1.0),
    Target::at_most("memory", WEIGHT, 1500.0),
];

pub async fn run(plan: &Plan, rows: &[&'static str]) -> Report {
    let mut report = Report::against(TARGETS);
    for &row in rows {
        for library in ["mountbus", KAMEO, RACTOR, ACTIX].into_iter().filter(|library| plan.wants(library)) {
            report.measure(row, library, measure(row, library, plan)).await;
        }
    }
    report
}

async fn measure(row: &str, library: &str, plan: &Plan) -> Result<Figures> {
    let (measure, repeats, count) = match (row, library) {
        ("one-at-a-time", _) => (ASK, 5, 32_000),
        ("at-rest", _) => (AT_REST, 1, 1000),
        // A million of theirs would take several gigabytes.
        ("memory", KAMEO | RACTOR) => (WEIGHT, 1, 100_000),
        ("memory", _) => (WEIGHT, 1, 1_000_000),
        _ => (ASK, 5, 320_000),
    };
    let count = plan.size(count, 128).to_string();
    let sample = Sample::of(plan.size(repeats, 1), async || {
        let printed =
            output_of(isolated(std::env::current_exe()?).args(["trial", library, row, &count])).await?;
        Ok(printed.trim().parse()?)
    });
    Ok(vec![(measure, sample.await?.median())])
}
