//! What the index holds, and how it is read. Numbers in keys are big-endian, so that they sort.
//!
//! | key | value |
//! |---|---|
//! | `c` | how much of the journal is indexed |
//! | `d` | where the record of the latest deletion is |
//! | `h` session | its [`Head`] |
//! | `r` session, turn, offset | the record's length |
//! | `l` digest of user, target and project (each of the last two may be left out), place | the session |
//! | `u` digest of user, session | its target and its unread count, unless that is 0 |
//! | `f` first ancestor, fork | nothing |
//! | `w` session | nothing: it waits on a card |
//! | `q` … | a [`Recent`](super::Recent) request |

use std::{
    collections::BTreeMap,
    io,
    ops::{Range, RangeInclusive},
};

use mountbus_protocol::{Mount, UserId};
use serde::Serialize;
use uuid::Uuid;

use super::{Digest, Head, Medium, record::Span};

pub const CHECKPOINT: &[u8] = b"c";
pub const LAST_DELETION: &[u8] = b"d";

pub fn head_key(session: Uuid) -> Vec<u8> {
    [b"h", &session.as_bytes()[..]].concat()
}

pub fn record_key(session: Uuid, turn: u32, at: u64) -> Vec<u8> {
    [b"r", &session.as_bytes()[..], &turn.to_be_bytes(), &at.to_be_bytes()].concat()
}

/// One list of sessions: a user's, and perhaps only those of one target, or of one project.
#[derive(Clone, Copy, Serialize)]
pub struct Shelf<'a>(pub &'a UserId, pub Option<&'a Mount>, pub Option<Digest>);

fn list_key(shelf: Shelf, place: u64) -> Vec<u8> {
    [b"l", &Digest::of(&shelf).0.as_bytes()[..], &place.to_be_bytes()].concat()
}

fn member_key(kind: u8, group: Uuid, member: Uuid) -> Vec<u8> {
    [&[kind], &group.as_bytes()[..], member.as_bytes()].concat()
}

fn members(kind: u8, group: Uuid) -> Range<Vec<u8>> {
    member_key(kind, group, Uuid::nil())..member_key(kind, group, Uuid::max())
}

/// Every entry that follows from a head.
pub fn entries(head: &Head) -> io::Result<Vec<(Vec<u8>, Vec<u8>)>> {
    let mut entries = vec![(head_key(head.session), serde_json::to_vec(head)?)];
    for project in [None].into_iter().chain(head.project.map(Some)) {
        let key = |target| list_key(Shelf(&head.user, target, project), head.place);
        entries
            .extend([None, Some(&head.target)].map(|target| (key(target), head.session.as_bytes().into())));
    }
    if head.unread > 0 {
        let key = member_key(b'u', Digest::of(&head.user).0, head.session);
        entries.push((key, serde_json::to_vec(&(&head.target, head.unread))?));
    }
    if head.waiting {
        entries.push((member_key(b'w', Uuid::nil(), head.session), Vec::new()));
    }
    if head.root() != head.session {
        entries.push((member_key(b'f', head.root(), head.session), Vec::new()));
    }
    Ok(entries)
}

/// The last bytes of a key or value.
fn tail<const N: usize>(bytes: &[u8]) -> [u8; N] {
    bytes.last_chunk().copied().unwrap_or([0; N])
}

/// How much of the journal is indexed, given the value at [`CHECKPOINT`].
pub fn end_of(checkpoint: Option<Vec<u8>>) -> u64 {
    checkpoint.map_or(0, |end| u64::from_be_bytes(tail(&end)))
}

pub fn head(medium: &dyn Medium, session: Uuid) -> io::Result<Option<Head>> {
    Ok(medium.get(&head_key(session))?.map(|head| serde_json::from_slice(&head)).transpose()?)
}

pub fn has_heads(medium: &dyn Medium) -> io::Result<bool> {
    let mut any = false;
    medium.scan_back(b"h".into()..b"i".into(), &mut |_, _| {
        any = true;
        false
    })?;
    Ok(any)
}

/// The records of these turns in order, each with its key.
pub fn spans(
    medium: &dyn Medium,
    session: Uuid,
    turns: RangeInclusive<u32>,
) -> io::Result<Vec<(Vec<u8>, Span)>> {
    let mut spans = Vec::new();
    if !turns.is_empty() {
        medium.scan_back(
            record_key(session, *turns.start(), 0)..record_key(session, *turns.end(), u64::MAX),
            &mut |key, len| {
                spans.push((
                    key.to_vec(),
                    Span { at: u64::from_be_bytes(tail(key)), len: u32::from_be_bytes(tail(len)) },
                ));
                true
            },
        )?;
    }
    spans.reverse();
    Ok(spans)
}

pub fn list(medium: &dyn Medium, shelf: Shelf, before: u64, limit: usize) -> io::Result<Vec<Head>> {
    let mut sessions = Vec::new();
    medium.scan_back(list_key(shelf, 0)..list_key(shelf, before), &mut |_, session| {
        sessions.push(Uuid::from_bytes(tail(session)));
        sessions.len() < limit
    })?;
    heads(medium, sessions)
}

pub fn family(medium: &dyn Medium, root: Uuid) -> io::Result<Vec<Head>> {
    heads(medium, [vec![root], group(medium, b'f', root)?].concat())
}

pub fn waiting(medium: &dyn Medium) -> io::Result<Vec<Head>> {
    heads(medium, group(medium, b'w', Uuid::nil())?)
}

fn group(medium: &dyn Medium, kind: u8, group: Uuid) -> io::Result<Vec<Uuid>> {
    let mut sessions = Vec::new();
    medium.scan_back(members(kind, group), &mut |key, _| {
        sessions.push(Uuid::from_bytes(tail(key)));
        true
    })?;
    Ok(sessions)
}

fn heads(medium: &dyn Medium, sessions: Vec<Uuid>) -> io::Result<Vec<Head>> {
    sessions.into_iter().filter_map(|session| head(medium, session).transpose()).collect()
}

pub fn unread(medium: &dyn Medium, user: &UserId) -> io::Result<BTreeMap<Mount, u32>> {
    let mut targets = BTreeMap::new();
    medium.scan_back(members(b'u', Digest::of(user).0), &mut |_, value| {
        if let Ok((target, count)) = serde_json::from_slice::<(Mount, u32)>(value) {
            *targets.entry(target).or_default() += count;
        }
        true
    })?;
    Ok(targets)
}
