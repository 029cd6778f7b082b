//! Search by words. Each title and turn has a [signature](super::signature), which rules most of them out. The rest are
//! read from the journal.

use std::time::{Duration, Instant};

use mountbus_protocol::{
    TurnId,
    agents::Attachment,
    sessions::{Hit, Hits, Search},
};
use mountbus_runtime::{Caller, Code, Error, Result};
use regex::{Regex, RegexBuilder};
use tokio::sync::OwnedMutexGuard;
use uuid::Uuid;

use super::{
    meanings::one_turn,
    signature::{Probe, signature},
    summary::{bounds, listed, one_line},
    transcript::Turn,
};
use crate::store::{Derivative, Head, Label, Store};

/// After this long, what has been found so far is returned, with a cursor.
const BUDGET: Duration = Duration::from_millis(250);
const SIGNED_AT_ONCE: usize = 8192;
const MAX_QUERY_BYTES: usize = 512;
const SNIPPET_LEAD_BYTES: usize = 40;
const SNIPPET_CHARS: usize = 160;

/// A session that may have all the words.
struct Candidate {
    session: Uuid,
    place: u64,
    /// Where its sightings are among them all.
    sightings: std::ops::Range<usize>,
}

/// A title or a turn, with a bit set for each word that it lacks.
#[derive(Clone, Copy)]
struct Sighting {
    label: Label,
    lacks: u64,
}

/// `signing` keeps searches that come together from each doing the same work.
pub fn search(
    store: &Store,
    signing: OwnedMutexGuard<()>,
    caller: &Caller,
    Search { query, among }: &Search,
) -> Result<Hits> {
    let (words, (limit, before)) = (words(query)?, bounds(among)?);
    sign_what_is_new(store)?;
    drop(signing);
    let sightings = sightings(store, caller, query)?;
    let (began, mut hits) = (Instant::now(), Vec::new());
    for Candidate { session, place, sightings: its } in candidates(&sightings, before) {
        if hits.len() == limit || began.elapsed() > BUDGET {
            return Ok(Hits { hits, next: Some((place + 1).to_string()), ..Hits::default() });
        }
        if let Some(head) = store.head(caller, &session.into()).ok().filter(|head| head.is_among(among)) {
            hits.extend(hit(store, &head, &words, promising(&sightings[its])));
        }
    }
    Ok(Hits { hits, ..Hits::default() })
}

/// It is left until a search, so that a turn pays nothing for it.
fn sign_what_is_new(store: &Store) -> Result<()> {
    while let Some(backlog) = store.backlog(Derivative::Words, SIGNED_AT_ONCE)? {
        let sign = |(head, number): &(Head, u32)| match number {
            0 => Some(signature(&listed(store, head)?.title)),
            _ => Some(signature(&searchable(&one_turn(store, head, *number)?))),
        };
        let signatures = backlog.changed.iter().map(sign).collect();
        // Turns that are being written would otherwise keep this going for ever.
        let is_last = backlog.reaches_the_end;
        if store.work_off(backlog, signatures)? && is_last {
            break;
        }
    }
    Ok(())
}

/// In the order of their sessions.
fn sightings(store: &Store, caller: &Caller, query: &str) -> Result<Vec<Sighting>> {
    let probes: Vec<_> = query.split_whitespace().take(u64::BITS as usize).map(Probe::new).collect();
    let mut sightings = Vec::new();
    store.scan(Derivative::Words, &caller.user, |label, signature| {
        let lacks =
            probes.iter().fold(0, |lacks, probe| (lacks << 1) | u64::from(!probe.may_be_in(signature)));
        sightings.push(Sighting { label, lacks });
    })?;
    sightings.sort_by_key(|sighting| sighting.label.session);
    Ok(sightings)
}

/// The most recently prompted first.
fn candidates(sightings: &[Sighting], before: u64) -> Vec<Candidate> {
    let (mut candidates, mut start) = (Vec::new(), 0);
    for its in sightings.chunk_by(|a, b| a.label.session == b.label.session) {
        let place = its.iter().fold(0, |latest, sighting| sighting.label.place.max(latest));
        if place < before && promising(its).next().is_some() {
            candidates.push(Candidate {
                session: its[0].label.session,
                place,
                sightings: start..start + its.len(),
            });
        }
        start += its.len();
    }
    candidates.sort_by_key(|candidate| std::cmp::Reverse(candidate.place));
    candidates
}

/// The turns of one session that may have what its title lacks, the latest first. 0 stands for the title alone.
fn promising(sightings: &[Sighting]) -> impl Iterator<Item = u32> {
    let title_lacks =
        sightings.iter().rfind(|each| each.label.turn == 0).map_or(u64::MAX, |title| title.lacks);
    sightings.iter().rev().filter(move |each| each.lacks & title_lacks == 0).map(|each| each.label.turn)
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

/// The latest of these turns that has the words. The title may supply some of them.
fn hit(store: &Store, head: &Head, words: &[Regex], numbers: impl Iterator<Item = u32>) -> Option<Hit> {
    let session = listed(store, head)?;
    let not_in_title: Vec<_> = words.iter().filter(|word| !word.is_match(&session.title)).collect();
    let first = not_in_title.first().copied().unwrap_or(&words[0]);
    let found = numbers.filter_map(|number| one_turn(store, head, number)).find_map(|turn| {
        let text = searchable(&turn);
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

pub fn snippet(text: &str, at: usize) -> String {
    let start = text.floor_char_boundary(at.saturating_sub(SNIPPET_LEAD_BYTES));
    format!("{}{}", if start > 0 { "…" } else { "" }, one_line(&text[start..], SNIPPET_CHARS))
}
