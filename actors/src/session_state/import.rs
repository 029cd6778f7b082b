//! Reads a JSON export back into records. Exporting those gives the same document.

use mountbus_protocol::{
    Activity, check_shape,
    inference::Role,
    sessions::{Message, Transcript},
    topics::Routed,
};
use mountbus_runtime::{Caller, Code, Error, Result};
use serde::{Deserialize, de::DeserializeOwned};
use uuid::Uuid;

use super::{
    export::VERSION,
    summary::{MAX_TITLE_CHARS, one_line},
    transcript::Turn,
};
use crate::{
    attachments,
    reply::{Pieces, Run},
    store::{Event, Opening, Prompted, Record},
};

/// The parser's own.
const MAX_DEPTH: usize = 128;

/// The session keeps its id.
pub fn records(importer: &Caller, document: &str) -> Result<Vec<Record>> {
    let Transcript { session, model, messages } = parse(document.trim_start_matches('\u{feff}'))?;
    let mut turns = Vec::new();
    let mut messages = messages.into_iter();
    while let Some(prompt) = messages.next() {
        let number = turns.len() as u32 + 1;
        let (prompt, reply) = match (prompt.role, prompt.unprompted) {
            (Role::Assistant, Some(_)) => (Message { text: "".into(), ..prompt.clone() }, Some(prompt)),
            (Role::User, None) => (prompt, messages.next().filter(|reply| reply.role == Role::Assistant)),
            _ => (prompt, None),
        };
        let reply = reply.ok_or_else(|| {
            refusal(format_args!("turn {number} is not a user's message and then the assistant's"))
        })?;
        turns.push(turn(number, prompt, reply, model.as_ref())?);
    }

    if !importer.reaches(&session.target_key) {
        let message = format_args!("the session is aimed at {}, which you may not reach", session.target_key);
        return Err(Error::new(Code::Forbidden, message));
    }
    let owner = Caller { agent: Some(session.agent), project: session.project, ..importer.clone() };
    let id = session.session_id.uuid().unwrap_or_else(Uuid::now_v7);
    let title = one_line(&session.title, MAX_TITLE_CHARS);
    let opening = Opening {
        target: session.target_key,
        title,
        forked_from: session.forked_from,
        lineage: Vec::new(),
        copied: None,
    };
    let opened = Record { at: session.created_at, ..Record::new(&owner, id, 0, Event::Opened(opening)) };
    let mut records = Turn::rewrite(&owner, opened, turns);
    records.extend(session.closed.then(|| Record::new(&owner, id, 0, Event::Closed(true))));
    Ok(records)
}

fn parse(document: &str) -> Result<Transcript> {
    #[derive(Deserialize)]
    struct Versioned {
        mountbus: u32,
    }
    match document.trim_start().chars().next() {
        Some('{') => check_shape(document.as_bytes(), "the document", MAX_DEPTH)?,
        Some(_) => {
            return Err(refusal("it does not start with `{`; give what `export --format json` writes"));
        }
        None => return Err(refusal("it is empty")),
    }
    match read(document)? {
        Versioned { mountbus: VERSION } => read(document),
        Versioned { mountbus } => {
            Err(refusal(format_args!("it has version {mountbus}, and this mountbus reads {VERSION}")))
        }
    }
}

/// Its refusal names the field.
fn read<T: DeserializeOwned>(document: &str) -> Result<T> {
    let mut json = serde_json::Deserializer::from_str(document);
    let read = serde_path_to_error::deserialize(&mut json).map_err(refusal)?;
    json.end().map(|()| read).map_err(refusal)
}

fn refusal(cause: impl ToString) -> Error {
    Error::new(
        Code::BadPayload,
        format_args!("this cannot be read as a JSON export of a session: {:.300}", cause.to_string()),
    )
}

fn turn(number: u32, prompt: Message, reply: Message, kept_model: Option<&String>) -> Result<Turn> {
    let mut said = reply.activity;
    if said.is_empty() {
        said = vec![
            Activity::Thinking { text: reply.thinking },
            Activity::Token { text: reply.text.to_string() },
        ];
    }
    said.retain(|activity| !matches!(activity, Activity::Done(_) | Activity::Unknown));
    let moved = reply.routed == Some(Routed::Moved);
    said.extend(reply.routed.map(|routed| Activity::Routed(routed.into())));
    said.extend(reply.recalled.map(|recalled| Activity::Recalled(recalled.into())));
    let rest = reply.notices.into_iter().map(Activity::notice).chain(reply.usage.map(Activity::Usage));
    let whole = |text: String| (!text.is_empty()).then(|| Pieces { lengths: vec![text.len() as u32], text });
    let run = |activity| match activity {
        Activity::Thinking { text } => whole(text).map(Run::Thinking),
        Activity::Token { text } => whole(text).map(Run::Tokens),
        other => Some(Run::Activity(other)),
    };
    let runs = said.into_iter().chain(rest).chain(reply.done.map(Activity::Done)).filter_map(run).collect();
    let prompted = Prompted {
        text: prompt.text,
        moved,
        unprompted: prompt.unprompted,
        attachments: attachments::accept(prompt.attachments)?,

        keep_model: kept_model.is_some() && kept_model == reply.model.as_ref(),
        model: reply.model,
        snapshot_tree: prompt.snapshot_tree,
        ..Prompted::default()
    };
    Ok(Turn { number, at: prompt.at, prompt: prompted, runs })
}
