//! What the index holds, and how each record changes it. Numbers in keys are big-endian, so that they sort.
//!
//! | key | value |
//! |---|---|
//! | `c` | how much of the journal is indexed |
//! | `h` session | its [`Head`] |
//! | `r` session, turn, offset | the record's length |
//! | `l` digest of user and target (or of the user alone), place | the session |
//! | `q` period, digest of user and frame id, digest of payload | time, turn and session |

use std::{
    collections::{BTreeMap, HashMap},
    io,
    ops::{Range, RangeInclusive},
};

use mountbus_protocol::{Mount, RequestId, TurnId, UserId};
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::{Digest, Event, Medium, Record, now, record::Span};

const CHECKPOINT: &[u8] = b"c";
/// How long a prompt that is sent again joins the first.
const RECENT_MS: u64 = 10 * 60 * 1000;
/// How many expired requests one update clears away.
const SWEEP: usize = 1024;

#[derive(Clone, Serialize, Deserialize)]
pub struct Head {
    pub session: Uuid,
    pub user: UserId,
    pub target: Mount,
    pub turns: u32,
    pub updated_at: u64,
    /// The offset of the latest prompt, which orders the lists.
    pub place: u64,
    pub opened: Span,
    pub renamed: Option<Span>,
}

fn head_key(session: Uuid) -> Vec<u8> {
    [b"h", &session.as_bytes()[..]].concat()
}

fn record_key(session: Uuid, turn: u32, at: u64) -> Vec<u8> {
    [b"r", &session.as_bytes()[..], &turn.to_be_bytes(), &at.to_be_bytes()].concat()
}

fn list_key(user: &UserId, target: Option<&Mount>, place: u64) -> Vec<u8> {
    [b"l", &Digest::of(&(user, target)).0.as_bytes()[..], &place.to_be_bytes()].concat()
}

fn list_keys(head: &Head) -> [Vec<u8>; 2] {
    [None, Some(&head.target)].map(|target| list_key(&head.user, target, head.place))
}

/// The last bytes of a key or value.
fn tail<const N: usize>(bytes: &[u8]) -> [u8; N] {
    bytes.last_chunk().copied().unwrap_or([0; N])
}

pub(super) fn checkpoint(medium: &dyn Medium) -> io::Result<u64> {
    Ok(medium.get(CHECKPOINT)?.map_or(0, |end| u64::from_be_bytes(tail(&end))))
}

pub(super) fn head(medium: &dyn Medium, session: Uuid) -> io::Result<Option<Head>> {
    Ok(medium.get(&head_key(session))?.map(|head| serde_json::from_slice(&head)).transpose()?)
}

/// The records of these turns in order, each with its key.
pub(super) fn spans(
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

pub(super) fn list(
    medium: &dyn Medium,
    user: &UserId,
    target: Option<&Mount>,
    before: u64,
    limit: usize,
) -> io::Result<Vec<Head>> {
    let mut sessions = Vec::new();
    medium.scan_back(list_key(user, target, 0)..list_key(user, target, before), &mut |_, session| {
        sessions.push(Uuid::from_bytes(tail(session)));
        sessions.len() < limit
    })?;
    sessions.into_iter().filter_map(|session| head(medium, session).transpose()).collect()
}

/// One user's recent frames with one id. Keys start with a ten-minute period, so that old ones are easily found.
pub struct Recent(Digest);

impl Recent {
    pub fn new(user: &UserId, request: &RequestId) -> Self {
        Self(Digest::of(&(user, request)))
    }

    fn period(period: u64) -> Vec<u8> {
        [b"q", &period.to_be_bytes()[..]].concat()
    }

    fn key(&self, period: u64, payload: Uuid) -> Vec<u8> {
        [&Self::period(period)[..], self.0.0.as_bytes(), payload.as_bytes()].concat()
    }

    fn expired(now: u64) -> Range<Vec<u8>> {
        Self::period(0)..Self::period((now / RECENT_MS).saturating_sub(1))
    }

    pub(super) fn find(
        &self,
        medium: &dyn Medium,
        payload: Option<Digest>,
        now: u64,
    ) -> io::Result<Vec<TurnId>> {
        let mut found = Vec::new();
        let mut consider = |value: &[u8]| {
            if let Ok((at, session, number)) = serde_json::from_slice::<(u64, Uuid, u32)>(value)
                && at + RECENT_MS >= now
            {
                found.push((session, number));
            }
            found.len() < 16
        };
        for period in [now / RECENT_MS, (now / RECENT_MS).saturating_sub(1)] {
            match payload {
                Some(payload) => _ = medium.get(&self.key(period, payload.0))?.map(|value| consider(&value)),
                None => medium.scan_back(
                    self.key(period, Uuid::nil())..self.key(period, Uuid::max()),
                    &mut |_, value| consider(value),
                )?,
            }
        }
        let still_there = |(session, number): (Uuid, u32)| {
            Ok(head(medium, session)?.map(|_| TurnId { session: session.into(), number }))
        };
        found.into_iter().map(still_there).filter_map(io::Result::transpose).collect()
    }
}

/// Changes to the index that have not been applied yet.
pub(super) struct Update<'a> {
    medium: &'a dyn Medium,
    heads: HashMap<Uuid, Head>,
    entries: BTreeMap<Vec<u8>, Option<Vec<u8>>>,
    now: u64,
}

impl<'a> Update<'a> {
    pub fn new(medium: &'a dyn Medium) -> Self {
        Self { medium, heads: HashMap::new(), entries: BTreeMap::new(), now: now() }
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn knows(&self, session: Uuid) -> io::Result<bool> {
        Ok(self.heads.contains_key(&session) || self.medium.get(&head_key(session))?.is_some())
    }

    /// Any record but `Deleted`.
    pub fn add(&mut self, record: &Record, span: Span) -> io::Result<()> {
        let &Record { session, turn, at, ref user, .. } = record;
        self.entries.insert(record_key(session, turn, span.at), Some(span.len.to_be_bytes().into()));
        let head = match &record.event {
            Event::Streamed(_) | Event::Deleted => None,
            Event::Opened(opening) => {
                let (user, target) = (user.clone(), opening.target.clone());
                Some(Head {
                    session,
                    user,
                    target,
                    turns: 0,
                    updated_at: at,
                    place: span.at,
                    opened: span,
                    renamed: None,
                })
            }
            Event::Renamed(_) => self.take_head(session)?.map(|head| Head { renamed: Some(span), ..head }),
            Event::Prompted(prompted) => {
                if let Some((id, payload)) = prompted.request.as_ref().filter(|_| at + RECENT_MS >= self.now)
                {
                    let key = Recent::new(user, id).key(at / RECENT_MS, payload.0);
                    self.entries.insert(key, Some(serde_json::to_vec(&(at, session, turn))?));
                }
                self.take_head(session)?.map(|head| Head {
                    turns: turn,
                    updated_at: head.updated_at.max(at),
                    place: span.at,
                    ..head
                })
            }
        };
        self.heads.extend(head.map(|head| (session, head)));
        Ok(())
    }

    /// Takes the session out of the lists. Whatever is in `heads` at the end goes back in.
    fn take_head(&mut self, session: Uuid) -> io::Result<Option<Head>> {
        if let Some(head) = self.heads.remove(&session) {
            return Ok(Some(head));
        }
        let head = head(self.medium, session)?;
        self.entries.extend(head.iter().flat_map(list_keys).map(|key| (key, None)));
        Ok(head)
    }

    /// Overwrites the session's records in the journal, and forgets it. Nothing else may be pending.
    pub fn erase(&mut self, session: Uuid) -> io::Result<()> {
        let spans = spans(self.medium, session, 0..=u32::MAX)?;
        if !spans.is_empty() {
            // If this is cut short, the index must still know where the half-erased lines are.
            self.medium.flush_index()?;
            for (key, span) in spans {
                self.medium.write(span.at, &vec![b' '; span.len as usize])?;
                self.entries.insert(key, None);
            }
            self.medium.sync()?;
            self.take_head(session)?;
            self.entries.insert(head_key(session), None);
        }
        Ok(())
    }

    /// Applies the changes, and notes that the journal is indexed up to `end`.
    pub fn apply(&mut self, end: u64) -> io::Result<()> {
        for (session, head) in self.heads.drain() {
            self.entries.extend(list_keys(&head).map(|key| (key, Some(session.as_bytes().into()))));
            self.entries.insert(head_key(session), Some(serde_json::to_vec(&head)?));
        }
        self.entries.insert(CHECKPOINT.into(), Some(end.to_be_bytes().into()));
        self.medium.update(std::mem::take(&mut self.entries).into_iter().collect())
    }

    /// Clears away some expired requests. Returns the time at which there may be more.
    pub fn sweep(&mut self) -> io::Result<u64> {
        let mut swept = 0;
        self.medium.scan_back(Recent::expired(self.now), &mut |key, _| {
            self.entries.insert(key.into(), None);
            swept += 1;
            swept < SWEEP
        })?;
        Ok(if swept < SWEEP { self.now.next_multiple_of(RECENT_MS) } else { self.now })
    }
}
