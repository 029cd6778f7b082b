//! A step that has an agent do something.

use futures::StreamExt;
use mountbus_protocol::{
    Reason, agents,
    runs::{GatedCall, Outcome, State},
};
use mountbus_runtime::{Error, Result};

use super::{
    driver::{Driver, Reached},
    record::Record,
    template::plain,
};
use crate::{
    agents::background::{Job, Progress, WORK},
    config::tasks::agent_mount,
    evidence::Evidence,
    steps,
};

pub async fn work(driver: &Driver, record: &Record, ask: &str, agent: Option<&str>) -> Result<Reached> {
    let evidence = Evidence::gather(&driver.bus).await?;
    let job = Job {
        turn: record.turn(),
        text: record.values().text(ask, |value| steps::untrusted(&evidence.whole(&plain(value))))?,
        log: record.log.clone(),
        is_card_allowed: record.run.gates.last().is_some_and(|gate| gate.outcome == Some(Outcome::Approved)),
    };
    let agent = agent.and_then(agent_mount).unwrap_or_else(|| record.run.agent.clone());
    let mut work = driver.bus.with_caller(record.acting_as(agent)).stream(agents::MOUNT, WORK, job).await?;
    while let Some(Some(progress)) = driver.stopped.run_until_cancelled(work.next()).await {
        match progress {
            Ok(Progress::Save { log, effect_is_next }) => {
                let save = |record: &mut Record| {
                    record.log.clone_from(&log);
                    record.in_doubt = effect_is_next && record.run.state == State::Running;
                };
                if driver.store(save).await.is_none_or(|stored| stored.run.state != State::Running) {
                    break;
                }
            }
            Ok(Progress::Card { card, log }) => {
                let question = format!("Its agent asks to make this call. {}", card.why);
                let call = GatedCall {
                    mount: card.mount,
                    op: card.op,
                    arguments: card.arguments,
                    effect: card.effect,
                    owner: card.owner,
                };
                return Ok(Reached::Gate { question, call: Some(call), log });
            }
            Ok(Progress::Ended { ending, answer }) if ending.reason == Reason::Complete => {
                return Ok(Reached::Done(answer.into()));
            }
            Ok(Progress::Ended { ending, .. }) => return Err(Error::failed(ending)),
            Err(error) => return Err(error),
        }
    }
    Ok(Reached::Left)
}
