//! The records of a turn that no prompt asked for.

use mountbus_protocol::sessions::Unprompted;
use mountbus_runtime::Call;

use super::{ops::Begin, summary::title_from, transcript::Turn, turns::record};
use crate::{
    reply::Run,
    store::{Event, Opening, Record},
};

pub fn records(
    Begin { turn: id, target, is_new, prompt, .. }: Begin,
    runs: Vec<Run>,
    call: &Call,
) -> Vec<Record> {
    let turn = Turn { number: id.number, at: 0, prompt, runs };
    let opened = is_new.then(|| {
        let title = match turn.prompt.unprompted {
            Some(Unprompted::Greeting) => "Welcome".into(),
            _ => title_from(&turn.answer()),
        };
        let opening = Opening { target, title, forked_from: None, lineage: Vec::new(), copied: None };
        Record { turn: 0, ..record(call, &id, Event::Opened(opening)) }
    });
    let events = [Event::Prompted(turn.prompt), Event::Streamed(turn.runs)];
    opened.into_iter().chain(events.map(|event| record(call, &id, event))).collect()
}
