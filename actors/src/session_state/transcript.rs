//! Folds a session's records into messages.

use std::ops::RangeInclusive;

use mountbus_protocol::{
    Activity, TurnId,
    inference::Role,
    sessions::{Message, Transcript},
    topics::Routed,
};
use mountbus_runtime::{Caller, Result};

use super::summary::{DAMAGED, summarise};
use crate::{
    reply::Run,
    steps,
    store::{Event, Head, Prompted, Record, Store},
};

pub struct Turn {
    pub number: u32,
    pub at: u64,
    pub prompt: Prompted,
    pub runs: Vec<Run>,
}

pub fn turns(store: &Store, head: &Head, numbers: RangeInclusive<u32>) -> Result<Vec<Turn>> {
    let mut turns = Vec::<Turn>::new();
    for Record { turn: number, at, event, .. } in store.turns(head, numbers)? {
        match (event, turns.last_mut()) {
            (Event::Prompted(prompt), _) => turns.push(Turn { number, at, prompt, runs: Vec::new() }),
            (Event::Streamed(runs), Some(turn)) if turn.number == number => turn.runs.extend(runs),
            (Event::Moved, Some(turn)) if turn.number == number => {
                (turn.prompt.moved, turn.prompt.moved_at) = (true, Some(at))
            }
            // The index was rebuilt without this turn's prompt.
            (Event::Streamed(runs), _) => {
                turns.push(Turn {
                    number,
                    at,
                    prompt: Prompted { text: DAMAGED.into(), ..Prompted::default() },
                    runs,
                });
            }
            _ => {}
        }
    }
    Ok(turns)
}

impl Turn {
    pub fn answer(&self) -> String {
        let text = self
            .runs
            .iter()
            .filter_map(|run| if let Run::Tokens(pieces) = run { Some(pieces.text.as_str()) } else { None });
        text.collect()
    }

    fn interrupt(&mut self) {
        steps::interrupt(&mut self.runs);
    }

    /// The records of a new session that holds these turns, all ended and all read.
    pub fn rewrite(owner: &Caller, opened: Record, turns: Vec<Self>) -> Vec<Record> {
        let (session, mut records) = (opened.session, vec![opened]);
        for mut turn in turns {
            turn.interrupt();
            // A prompt that is sent again must join the original, not its copy.
            let events =
                [Event::Prompted(Prompted { request: None, ..turn.prompt }), Event::Streamed(turn.runs)];
            records.extend(
                events.map(|event| Record { at: turn.at, ..Record::new(owner, session, turn.number, event) }),
            );
        }
        records.push(Record::new(owner, session, 0, Event::Read));
        records
    }
}

pub fn read(store: &Store, head: &Head, numbers: RangeInclusive<u32>) -> Result<Transcript> {
    let session = summarise(store, head)?;
    let messages = turns(store, head, numbers)?.into_iter().flat_map(|mut turn| {
        // A crash leaves no record, so it is known by the ending that is missing.
        let may_be_running = turn.number == head.turns && store.may_be_running(head);
        if !may_be_running {
            turn.interrupt();
        }
        messages(TurnId { session: session.session_id.clone(), number: turn.number }, turn)
    });
    Ok(Transcript { messages: messages.collect(), session, model: head.model.clone() })
}

fn messages(turn_id: TurnId, turn: Turn) -> impl Iterator<Item = Message> {
    let answer = turn.answer();
    let Turn { at, prompt, runs, .. } = turn;
    let blank = Message {
        role: Role::User,
        unprompted: prompt.unprompted,
        text: prompt.text,
        attachments: Vec::new(),
        turn: turn_id.number,
        turn_id,
        at,
        request_id: None,
        snapshot_tree: None,
        model: None,
        thinking: String::new(),
        notices: Vec::new(),
        usage: None,
        routed: None,
        recalled: None,
        activity: Vec::new(),
        seq: None,
        done: None,
    };
    let seq = Some(runs.iter().map(Run::len).sum::<usize>() as u64);
    let mut reply =
        Message { role: Role::Assistant, text: answer.into(), model: prompt.model, seq, ..blank.clone() };
    if runs.iter().any(|run| {
        matches!(run, Run::Activity(Activity::ToolCall(_) | Activity::Seal { .. } | Activity::Summary(_)))
    }) {
        reply.activity = in_order(&runs);
    }
    for run in runs {
        match run {
            Run::Thinking(pieces) => reply.thinking += &pieces.text,
            Run::Activity(Activity::Notice { text, passing: false }) => reply.notices.push(text),
            Run::Activity(Activity::Usage(usage)) => {
                reply.usage = Some(reply.usage.map_or(usage, |sum| sum + usage))
            }
            Run::Activity(Activity::Routed(routed)) => reply.routed = Some(*routed),
            Run::Activity(Activity::Recalled(recalled)) => reply.recalled = Some(*recalled),
            Run::Activity(Activity::Done(ending)) => reply.done = Some(ending),
            Run::Tokens(_) | Run::Activity(_) => {}
        }
    }
    if prompt.moved {
        reply.routed = Some(Routed::Moved);
    }
    let asked = Message {
        request_id: prompt.request.map(|(id, _)| id),
        snapshot_tree: prompt.snapshot_tree,
        attachments: prompt.attachments,
        ..blank
    };
    prompt.unprompted.is_none().then_some(asked).into_iter().chain([reply])
}

/// With each stretch of text as one piece.
fn in_order(runs: &[Run]) -> Vec<Activity> {
    let mut activity = Vec::new();
    for run in runs {
        match (run, activity.last_mut()) {
            (Run::Tokens(pieces), Some(Activity::Token { text }))
            | (Run::Thinking(pieces), Some(Activity::Thinking { text })) => *text += &pieces.text,
            (Run::Tokens(pieces), _) => activity.push(Activity::Token { text: pieces.text.clone() }),
            (Run::Thinking(pieces), _) => activity.push(Activity::Thinking { text: pieces.text.clone() }),
            (Run::Activity(Activity::Notice { .. } | Activity::Usage(_) | Activity::Done(_)), _) => {}
            (Run::Activity(Activity::Routed(_) | Activity::Recalled(_)), _) => {}
            (Run::Activity(other), _) => activity.push(other.clone()),
        }
    }
    activity
}
