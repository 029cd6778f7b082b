//! Pause, resume, stop and recover. Every surface comes through here.

use std::sync::Arc;

use futures::future::join_all;
use mountbus_protocol::runs::{Action, CONTROL, Control, Controlled, MOUNT, Outcome, Run, State, StepState};
use mountbus_runtime::{Call, Caller, Code, Error, Result};
use serde_json::Value;

use super::{
    book::{Book, Entry},
    driver::wake,
    project,
    record::Record,
    select,
};
use crate::store::now;

/// The latest are kept.
const MAX_CONTROLS: usize = 100;

pub async fn control(book: &Arc<Book>, control: Control, call: &Call) -> Result<Run> {
    let Control { action, run, output } = control;
    let controlled = confirmed(action, call.caller())?;
    let entry = select::to_control(book, call.caller(), &run, action)?;
    take(book, &entry, controlled, output).await
}

/// Nobody else may be able to see a revoked token's runs, so they would go on with its rights and no control.
pub async fn stop_all_of(book: &Arc<Book>, holder: &Caller) -> Result<()> {
    drop(book.starting.write().await);
    let runs = book.matching(usize::MAX, |Record { caller, run, .. }| {
        caller.user == holder.user && caller.rights == holder.rights && run.actions.contains(&Action::Stop)
    });
    let stop = Controlled { action: Action::Stop, at: now(), approval_id: None, turn_id: None };
    let stopped = join_all(runs.iter().map(|entry| take(book, entry, stop.clone(), None))).await;
    stopped.into_iter().filter_map(Result::err).find(|error| error.code != Code::Settled).map_or(Ok(()), Err)
}

async fn take(
    book: &Arc<Book>,
    entry: &Arc<Entry>,
    controlled: Controlled,
    output: Option<Value>,
) -> Result<Run> {
    let action = controlled.action;
    let change = |record: &mut Record| {
        check(&record.run, action)?;
        apply(record, action, output.unwrap_or_default());
        let controls = &mut record.run.controls;
        controls.push(controlled);
        controls.drain(..controls.len().saturating_sub(MAX_CONTROLS));
        Ok(())
    };
    let record = book.change(entry, change).await?;
    wake(book, entry);
    Ok(record.run.clone())
}

/// An agent needs a card for this very op. A card for another op that passes the call on does not count.
fn confirmed(action: Action, caller: &Caller) -> Result<Controlled> {
    if caller.agent.is_none() {
        return Ok(Controlled { action, at: now(), approval_id: None, turn_id: None });
    }
    project::of_chat(caller)?;
    let origin = caller.origin.as_ref().filter(|origin| {
        *origin.mount == *MOUNT && origin.op == CONTROL.name && origin.approval_id.is_some()
    });
    let origin = origin.ok_or_else(|| {
        Error::new(Code::Forbidden, "an agent controls a run only once the user has confirmed it on a card")
    })?;
    Ok(Controlled {
        action,
        at: now(),
        approval_id: origin.approval_id.clone(),
        turn_id: Some(origin.turn_id.clone()),
    })
}

pub fn check(run: &Run, action: Action) -> Result<()> {
    if run.actions.contains(&action) {
        return Ok(());
    }
    let takes: Vec<_> = run.actions.iter().map(Action::to_string).collect();
    let advice =
        if takes.is_empty() { "it has ended".into() } else { format!("it takes {}", takes.join(", ")) };
    Err(Error::new(Code::Settled, format_args!("cannot {action} a run that is {}; {advice}", run.state)))
}

fn apply(record: &mut Record, action: Action, output: Value) {
    match action {
        Action::Pause => record.enter(State::Paused),
        Action::Resume if record.run.open_gate().is_some() => record.enter(State::Waiting),
        Action::Resume => record.enter(State::Running),
        Action::Stop => {
            record.run.gates.iter_mut().for_each(|gate| _ = gate.outcome.get_or_insert(Outcome::Withdrawn));
            record.enter(State::Stopped);
        }
        Action::Retry => {
            record.run.steps[record.at].evidence.clear();
            record.enter(State::Running);
        }
        Action::Skip => {
            let evidence = std::mem::take(&mut record.run.steps[record.at].evidence);
            record.finish_step(StepState::Skipped, output, evidence);
        }
    }
}
