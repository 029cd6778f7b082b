//! A gate's note, in memory.

use mountbus_protocol::{
    memory::{self, NoteId, SAVE, Save, Source},
    runs::Gate,
};
use mountbus_runtime::{Bus, Caller};

use super::record::Record;
use crate::store::Digest;

/// One note for each gate, which is written anew as the gate changes. The gate keeps its text in any case.
pub async fn note(bus: &Bus, record: &Record, gate: &Gate) {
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
    if let Err(error) = person.ask(memory::MOUNT, SAVE, save).await {
        tracing::warn!(%error, gate = gate.gate_id, "its note is not in memory");
    }
}
