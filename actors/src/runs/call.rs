//! A step that calls an op.

use std::time::Duration;

use mountbus_protocol::{
    Effect,
    approvals::{self, Audited, Decision},
    runs::{GatedCall, Outcome, State},
};
use mountbus_runtime::{Bus, Code, Error, Result};
use serde_json::Value;
use tokio::time::{Instant, sleep};

use super::{
    check,
    driver::{Driver, Reached},
    record::Record,
};
use crate::{
    agents::{background::Log, invoke},
    approvals::ops::{NOTE, REVIEW, Review, Subject, Verdict, sha256},
    config::tasks::{Action, Address},
    steps::leaves_doubt,
};

/// For a mount that is not there, or is busy. After a restart, a host's mounts come later than its runs.
pub const PATIENCE: Duration = Duration::from_secs(30);
pub const RETRY_EVERY: Duration = Duration::from_millis(200);

pub async fn make(driver: &Driver, record: &Record, address: &Address, arguments: Value) -> Result<Reached> {
    let bus = driver.bus.with_caller(record.acting_as(record.run.agent.clone()));
    let Some(resolved) = driver.stopped.run_until_cancelled(resolve(&bus, address, arguments)).await else {
        return Ok(Reached::Left);
    };
    let (call, is_external) = resolved?;
    let subject = Subject {
        turn: record.turn(),
        call_id: record.step().name.clone(),
        mount: call.mount.clone(),
        op: call.op.clone(),
        arguments_sha256: sha256(&call.arguments),
        approval_id: None,
    };
    if has_a_models_hand(record) {
        let review = Review {
            subject: subject.clone(),
            effect: call.effect,
            may_leak: is_external,
            owner: call.owner.clone(),
        };
        let ground = match bus.ask(approvals::MOUNT, REVIEW, review).await? {
            Verdict::Allow(ground) => ground,
            Verdict::Ask { .. } if is_approved(record, &call) => Audited::Answered(Decision::Once),
            Verdict::Ask { why, .. } => {
                let question = format!("A model had a hand in this call, so it needs your approval. {why}");
                return Ok(Reached::Gate { question, call: Some(call), log: Log::new() });
            }
            Verdict::Refuse => {
                return Err(Error::new(Code::Denied, "the setting `approvals.never` forbids this op"));
            }
        };
        bus.ask(approvals::MOUNT, NOTE, (subject.clone(), ground)).await?;
    }

    let deadline = Instant::now() + PATIENCE;
    loop {
        match attempt(driver, &bus, &subject, &call).await {
            Err(error) if error.retryable && Instant::now() < deadline => {
                driver.store(|record| record.in_doubt = false).await;
                sleep(RETRY_EVERY).await;
            }
            reached => return reached,
        }
    }
}

async fn attempt(driver: &Driver, bus: &Bus, subject: &Subject, call: &GatedCall) -> Result<Reached> {
    let invoked = invoke(bus, subject.clone(), call.arguments.clone());
    let is_read = call.effect == Effect::Read;
    let answer = if is_read {
        driver.stopped.run_until_cancelled(invoked).await
    } else {
        // Intent before effect. From here on, only the op's own deadline cuts it short.
        let intend = |record: &mut Record| {
            record.in_doubt = record.run.state == State::Running && !driver.stopped.is_cancelled();
        };
        match driver.store(intend).await {
            Some(stored) if stored.in_doubt => Some(invoked.await),
            _ => None,
        }
    };
    match answer {
        None => Ok(Reached::Left),
        Some(Ok(reply)) => serde_json::from_str(reply.get()).map(Reached::Done).map_err(Error::failed),
        Some(Err(error)) if !is_read && leaves_doubt(&error) => Ok(Reached::Unknown(error)),
        Some(Err(error)) => Err(error),
    }
}

/// Whether a model chose the task and its input, or wrote something that this call may carry. Otherwise a person
/// wrote the task and a person started it, which is as if they had made the call.
fn has_a_models_hand(record: &Record) -> bool {
    let earlier = &record.task.steps[..record.at];
    record.caller.agent.is_some() || earlier.iter().any(|step| matches!(step.action, Action::Ask { .. }))
}

/// Whether this very call was shown and approved, at this step or at a gate just before it.
fn is_approved(record: &Record, call: &GatedCall) -> bool {
    let before =
        record.task.steps[..record.at].last().filter(|step| matches!(step.action, Action::Gate { .. }));
    record.run.gates.last().is_some_and(|gate| {
        gate.outcome == Some(Outcome::Approved)
            && gate.call.as_ref() == Some(call)
            && before.into_iter().chain([record.step()]).any(|step| step.name == gate.step)
    })
}

/// The call that comes straight after the current step, if all its arguments are known already.
pub async fn following(driver: &Driver, record: &Record) -> Option<GatedCall> {
    let Action::Call { call, with } = &record.task.steps.get(record.at + 1)?.action else { return None };
    let resolved = resolve(&driver.bus, call, record.values().json(with).ok()?);
    Some(driver.stopped.run_until_cancelled(resolved).await?.ok()?.0)
}

/// Also says whether the op sends its arguments out of the process.
async fn resolve(bus: &Bus, address: &Address, arguments: Value) -> Result<(GatedCall, bool)> {
    let deadline = Instant::now() + PATIENCE;
    loop {
        match check::op(bus, address).await {
            Err(error)
                if (error.retryable || error.code == Code::NoSuchMount) && Instant::now() < deadline =>
            {
                sleep(RETRY_EVERY).await;
            }
            found => {
                let (Address { mount, op }, found) = (address.clone(), found?);
                let owner = bus.owner_of(&mount).flatten();
                return Ok((GatedCall { mount, op, arguments, effect: found.effect, owner }, found.external));
            }
        }
    }
}
