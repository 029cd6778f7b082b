//! Full-text search. It reads the journal itself: an index of words would keep a deleted session's text on disk.

use std::time::{Duration, Instant};

use mountbus_protocol::{
    TurnId,
    agents::Attachment,
    sessions::{Hit, Hits, Search},
};
use mountbus_runtime::{Caller, Code, Error, Result};
use regex::{Regex, RegexBuilder};

use super::{
    summary::{bounds, listed, one_line},
    transcript::{Turn, turns},
};
use crate::store::{Head, Store};

/// After this long, what has been found so far is returned, with a cursor.
const BUDGET: Duration = Duration::from_millis(250);
const SESSIONS_AT_ONCE: usize = 128;
const MAX_QUERY_BYTES: usize = 512;
const SNIPPET_LEAD_BYTES: usize = 40;
const SNIPPET_CHARS: usize = 160;

pub fn search(store: &Store, caller: &Caller, Search { query, among }: &Search) -> Result<Hits> {
    let (words, (limit, mut before)) = (words(query)?, bounds(among)?);
    let (began, mut hits) = (Instant::now(), Vec::new());
    loop {
        let heads = store.list(caller, among, before, SESSIONS_AT_ONCE)?;
        if heads.is_empty() {
            return Ok(Hits { hits, next: None });
        }
        for head in heads {
            if hits.len() == limit || began.elapsed() > BUDGET {
                return Ok(Hits { hits, next: Some(before.to_string()) });
            }
            hits.extend(hit(store, &head, &words));
            before = head.place;
        }
    }
}

fn words(query: &str) -> Result<Vec<Regex>> {
    if query.trim().is_empty() || query.len() > MAX_QUERY_BYTES {
        return Err(Error::new(
            Code::BadPayload,
            format_args!("`query` is 1 to {MAX_QUERY_BYTES} bytes of words to look for"),
        ));
    }
    let matcher =
        |word| RegexBuilder::new(&regex::escape(word)).case_insensitive(true).build().map_err(Error::failed);
    query.split_whitespace().map(matcher).collect()
}

/// The latest turn that has the words. The title may supply some of them.
fn hit(store: &Store, head: &Head, words: &[Regex]) -> Option<Hit> {
    let session = listed(store, head)?;
    let not_in_title: Vec<_> = words.iter().filter(|word| !word.is_match(&session.title)).collect();
    let first = not_in_title.first().copied().unwrap_or(&words[0]);
    let found = turns(store, head, 1..=head.turns).unwrap_or_default().iter().rev().find_map(|turn| {
        let text = searchable(turn);
        let at = first.find(&text).filter(|_| not_in_title.iter().all(|word| word.is_match(&text)))?.start();
        Some((Some(TurnId { session: session.session_id.clone(), number: turn.number }), snippet(&text, at)))
    });
    let (turn_id, snippet) =
        found.or_else(|| not_in_title.is_empty().then(|| (None, session.title.clone())))?;
    Some(Hit { session, turn_id, snippet })
}

fn searchable(turn: &Turn) -> String {
    let answer = turn.answer();
    let attached = turn.prompt.attachments.iter().flat_map(|attachment| match attachment {
        Attachment::Text { name, text } => [name.as_str(), text],
        Attachment::Image { name, .. } => [name, ""],
    });
    [&*turn.prompt.text, &answer].into_iter().chain(attached).collect::<Vec<_>>().join("\n")
}

fn snippet(text: &str, at: usize) -> String {
    let start = text.floor_char_boundary(at.saturating_sub(SNIPPET_LEAD_BYTES));
    format!("{}{}", if start > 0 { "…" } else { "" }, one_line(&text[start..], SNIPPET_CHARS))
}
