//! mountbus as a chat server, beside other chat servers.

mod client;
mod contender;
mod scenarios;

use anyhow::Result;

use self::{
    contender::{AI_SDK, AICHAT, Contender, LANGGRAPH, NGINX},
    scenarios::{ADDED, CPU_PER_TOKEN, CPU_PER_TURN, LATE_FIRST_TOKEN, MEMORY, PEAK_MEMORY, READY},
};
use crate::{
    plan::Plan,
    provider::Provider,
    report::{Report, Target},
};

pub const ROWS: &[&str] = &["paced", "burst", "turns", "first", "crowd", "crowd-5000", "idle", "long"];

const TARGETS: &[Target] = &[
    Target::at_most("paced", CPU_PER_TOKEN, 0.5).times(AICHAT),
    Target::at_most("paced", CPU_PER_TOKEN, 0.1).times(LANGGRAPH),
    Target::at_most("paced", CPU_PER_TOKEN, 1.3).times(NGINX).aim(),
    Target::at_most("burst", CPU_PER_TOKEN, 0.5).times(AICHAT),
    Target::at_most("burst", CPU_PER_TOKEN, 0.25).times(AICHAT).aim(),
    Target::at_most("turns", CPU_PER_TURN, 0.1).times(LANGGRAPH),
    Target::at_most("first", ADDED, 0.5).times(LANGGRAPH),
    Target::at_most("first", ADDED, 0.5).times(AI_SDK).aim(),
    Target::at_most("crowd", PEAK_MEMORY, 0.5).times(AICHAT),
    Target::at_most("crowd-5000", PEAK_MEMORY, 400.0),
    Target::at_most("idle", MEMORY, 0.25).times(LANGGRAPH),
    Target::at_most("idle", READY, 0.1).times(LANGGRAPH),
    Target::at_most("long", LATE_FIRST_TOKEN, 0.25).times(LANGGRAPH),
];

pub async fn run(plan: &Plan, rows: &[&'static str], provider: &Provider) -> Result<Report> {
    let contenders = Contender::install(plan).await?;
    let mut report = Report::against(TARGETS);
    // A row's contenders run one after another, so that they meet the machine in the same state.
    for &row in rows {
        for contender in contenders.iter().filter(|contender| contender.enters(row)) {
            report.measure(row, contender.name(), scenarios::run(row, contender, plan, provider)).await;
        }
    }
    Ok(report)
}
