//! A gate's note, in memory.

use mountbus_protocol::{
    memory::{self, NoteId, SAVE, Save, Source},
    runs::Gate,
};
use mountbus_runtime::{Bus, Caller, Code, Result};

use super::{
    book::{Book, Entry},
    record::Record,
};
use crate::store::Digest;

/// Saves the notes that the run still owes. Those that a crash or the disk keeps from it are saved at the next start.
pub async fn notes(book: &Book, entry: &Entry) {
    let record = entry.record();
    for &place in &record.unremembered {
        let gate = &record.run.gates[place];
        let saved = note(book.scope.bus(), &record, gate).await;
        let saved = saved
            .inspect_err(|error| tracing::warn!(%error, gate = gate.gate_id, "its note is not in memory"));
        if saved.is_err_and(|error| error.retryable || error.code == Code::Storage) {
            continue;
        }
        let settle = |now: &mut Record| {
            let (was, is) = (gate, &now.run.gates[place]);
            if (&was.note, was.outcome) == (&is.note, is.outcome) {
                now.unremembered.remove(&place);
            }
            Ok(())
        };
        _ = book.change(entry, settle).await;
    }
}

/// One note for each gate, which is written anew as the gate changes. The gate keeps its text in any case.
async fn note(bus: &Bus, record: &Record, gate: &Gate) -> Result<()> {
    let outcome = gate.outcome.map_or_else(|| "undecided".into(), |outcome| outcome.to_string());
    let save = Save {
        text: format!("{}\n\nOn \"{:.200}\" ({outcome}).", gate.note, gate.question),
        note_id: Some(NoteId(Digest::of(&gate.gate_id).0)),
        source: Source::Mount {
            mount: record.mount(),
            label: format!("the gate {} of {}", gate.step, gate.task),
        },
        project: Some(gate.project.clone()),
    };
    let person = bus.with_caller(Caller { agent: None, ..record.caller.clone() });
    person.ask(memory::MOUNT, SAVE, save).await.map(drop)
}
