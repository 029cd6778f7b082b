//! The index of recent requests, through which a prompt that is sent again joins the first.
//!
//! A key is `q`, a ten-minute period, the digest of user and frame id, and the digest of the payload. The period
//! comes first so that expired keys lie together. A value is the time, the session and the turn.

use std::{io, ops::Range};

use mountbus_protocol::{RequestId, TurnId, UserId};
use uuid::Uuid;

use super::{Digest, Event, Medium, Prompted, Record, index::head, record::Span};

pub const RECENT_MS: u64 = 10 * 60 * 1000;

/// One user's recent frames with one id.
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

    /// The key and value that a record gives, if it is of a request.
    pub fn entry(record: &Record) -> Option<(Vec<u8>, Vec<u8>)> {
        let Event::Prompted(Prompted { request: Some((id, payload)), .. }) = &record.event else {
            return None;
        };
        let key = Self::new(&record.user, id).key(record.at / RECENT_MS, payload.0);
        Some((key, serde_json::to_vec(&(record.at, record.session, record.turn)).ok()?))
    }

    /// The keys that a session's records still have. One whose record cannot be read is left to expire.
    pub fn keys_of(medium: &dyn Medium, spans: &[Span]) -> io::Result<Vec<Vec<u8>>> {
        let read = |span: &Span| {
            let mut line = vec![0; span.len as usize];
            medium.read(span.at, &mut line).ok().and_then(|()| Record::decode(&line))
        };
        let mut keys = Vec::new();
        for (key, value) in spans.iter().rev().filter_map(read).filter_map(|record| Self::entry(&record)) {
            if medium.get(&key)? != Some(value) {
                // It has expired, and so have all before it.
                break;
            }
            keys.push(key);
        }
        Ok(keys)
    }

    pub fn expired(now: u64) -> Range<Vec<u8>> {
        Self::period(0)..Self::period((now / RECENT_MS).saturating_sub(1))
    }

    pub fn find(&self, medium: &dyn Medium, payload: Option<Digest>, now: u64) -> io::Result<Vec<TurnId>> {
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
