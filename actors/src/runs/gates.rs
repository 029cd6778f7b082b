//! Notes on gates, and decisions.

use std::sync::Arc;

use mountbus_protocol::runs::{Decide, Gate, Note, Outcome, State, StepState};
use mountbus_runtime::{Call, Code, Error, Result};
use serde_json::json;

use super::{book::Book, driver::wake, record::Record, remember};
use crate::config::tasks::Action;

const MAX_NOTE_BYTES: usize = 4 << 10;

pub async fn note(book: &Arc<Book>, Note { gate_id, text }: Note, call: &Call) -> Result<Gate> {
    if text.trim().is_empty() {
        return Err(Error::new(Code::BadPayload, "`text` is blank; there is nothing to note"));
    }
    amend(book, &gate_id, &text, None, call).await
}

pub async fn decide(
    book: &Arc<Book>,
    Decide { gate_id, approve, note }: Decide,
    call: &Call,
) -> Result<Gate> {
    amend(book, &gate_id, &note, Some(if approve { Outcome::Approved } else { Outcome::Rejected }), call)
        .await
}

async fn amend(
    book: &Arc<Book>,
    id: &str,
    note: &str,
    outcome: Option<Outcome>,
    call: &Call,
) -> Result<Gate> {
    let unknown = || Error::new(Code::NoSuchRun, format_args!("you have no gate \"{id:.80}\""));
    let (run, number) = id.trim().rsplit_once('.').ok_or_else(unknown)?;
    let place = number.parse::<usize>().ok().and_then(|number| number.checked_sub(1)).ok_or_else(unknown)?;
    let entry = book.find(call.caller(), run)?;
    let change = |record: &mut Record| {
        let gate = record.run.gates.get_mut(place).ok_or_else(unknown)?;
        if let Some(earlier) = gate.outcome {
            let message = format_args!("this gate was {earlier} already, so nothing has changed");
            return Err(Error::new(Code::Settled, message));
        }
        gate.note = format!("{}\n{}", gate.note, note.trim().replace("\r\n", "\n")).trim().into();
        if gate.note.len() > MAX_NOTE_BYTES {
            return Err(Error::new(Code::TooLarge, "a gate's note holds up to 4 KiB; write less"));
        }
        gate.outcome = outcome;
        let note = gate.note.clone();
        record.unremembered.extend((!note.is_empty()).then_some(place));
        outcome.into_iter().for_each(|outcome| go_on(record, outcome, &note));
        Ok(())
    };
    let record = book.change(&entry, change).await?;
    wake(book, &entry);
    remember::notes(book, &entry).await;
    Ok(record.run.gates[place].clone())
}

fn go_on(record: &mut Record, outcome: Outcome, note: &str) {
    let task = record.task.clone();
    match (&task.steps[record.at].action, outcome) {
        (Action::Gate { .. }, Outcome::Approved) => {
            record.finish_step(StepState::Done, json!({"note": note}), "Approved".into());
        }
        (Action::Gate { .. } | Action::Call { .. }, Outcome::Rejected) => record.enter(State::Stopped),
        // An agent whose call is rejected carries on, knowing it.
        _ if record.run.state == State::Waiting => record.enter(State::Running),
        _ => {}
    }
}
