//! Sessions as a list shows them.

use mountbus_protocol::{
    Mount,
    agents::{self, Attachment},
    sessions::{List, Page, Session},
};
use mountbus_runtime::{Caller, Code, Error, Result};

use crate::store::{Event, Head, Prompted, Record, Store};

/// Stands for text whose record cannot be read.
pub const DAMAGED: &str = "(damaged on disk)";
const FIRST_TITLE_CHARS: usize = 60;
pub const MAX_TITLE_CHARS: usize = 200;

pub fn summarise(store: &Store, head: &Head) -> Result<Session> {
    let Record { event, at, agent, project, .. } = store.record(head, head.opened)?;
    let mut session = Session {
        agent: agent.unwrap_or_else(default_agent),
        project,
        created_at: at,
        ephemeral: store.is_ephemeral,
        ..from_index(head)
    };
    if let Event::Opened(opening) = event {
        (session.title, session.forked_from) = (opening.title, opening.forked_from);
    }
    if let Some(Record { event: Event::Renamed(title), .. }) =
        head.renamed.map(|span| store.record(head, span)).transpose()?
    {
        session.title = title;
    }
    if let Some(span) = head.bound {
        session.project = store.record(head, span)?.project;
    }
    Ok(session)
}

/// What can be said of a session without reading the journal.
fn from_index(head: &Head) -> Session {
    Session {
        session_id: head.session.into(),
        title: DAMAGED.into(),
        target_key: head.target.clone(),
        user: head.user.clone(),
        agent: default_agent(),
        project: None,
        turns: head.turns,
        closed: head.closed,
        unread: head.unread,
        created_at: head.updated_at,
        updated_at: head.updated_at,
        forked_from: None,
        ephemeral: false,
        node: None,
    }
}

fn default_agent() -> Mount {
    Mount::parse(agents::MOUNT).expect("a valid mount")
}

pub fn list(store: &Store, caller: &Caller, query: &List) -> Result<Page> {
    let (limit, before) = bounds(query)?;
    let heads = store.list(caller, query, before, limit + 1)?;
    let next = (heads.len() > limit).then(|| heads[limit - 1].place.to_string());
    Ok(Page {
        sessions: heads.iter().take(limit).filter_map(|head| listed(store, head)).collect(),
        next,
        down: Vec::new(),
    })
}

/// How many sessions a page holds, and the place that they come before.
pub fn bounds(query: &List) -> Result<(usize, u64)> {
    let before = query.cursor.as_deref().map_or(Ok(u64::MAX), str::parse);
    let before =
        before.map_err(|_| Error::new(Code::BadPayload, "`cursor` must be the `next` of the page before"))?;
    Ok((page_size(query), before))
}

pub fn page_size(query: &List) -> usize {
    query.limit.unwrap_or(50).clamp(1, 1000)
}

/// One damaged session must not hide the others.
pub fn listed(store: &Store, head: &Head) -> Option<Session> {
    match summarise(store, head) {
        Err(error) if error.code == Code::NoSuchSession => None,
        summary => Some(summary.unwrap_or_else(|_| from_index(head))),
    }
}

/// The start of the first prompt.
pub fn first_title(prompt: &Prompted) -> String {
    let prompt = match prompt.attachments.first() {
        Some(Attachment::Text { name, .. } | Attachment::Image { name, .. })
            if prompt.text.trim().is_empty() =>
        {
            name
        }
        _ => &*prompt.text,
    };
    title_from(prompt)
}

pub fn title_from(text: &str) -> String {
    let mut title = one_line(text.trim_start().lines().next().unwrap_or_default(), FIRST_TITLE_CHARS + 1);
    if let Some((cut, _)) = title.char_indices().nth(FIRST_TITLE_CHARS) {
        title.truncate(title[..cut].trim_end().len());
        title.push('…');
    }
    title
}

pub fn chosen_title(typed: &str) -> Result<String> {
    Some(one_line(typed, MAX_TITLE_CHARS + 1))
        .filter(|title| (1..=MAX_TITLE_CHARS).contains(&title.chars().count()))
        .ok_or_else(|| {
            Error::new(Code::BadPayload, format_args!("a title has 1 to {MAX_TITLE_CHARS} characters"))
        })
}

pub fn one_line(text: &str, max_chars: usize) -> String {
    let words = text.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty());
    words.flat_map(|word| [" ", word]).skip(1).flat_map(str::chars).take(max_chars).collect()
}
