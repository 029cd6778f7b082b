//! The index of recent requests, through which a prompt that is sent again joins the first.
//!
//! A key is `q`, a ten-minute period, the digest of user and frame id, and the digest of the payload. The period
//! comes first so that expired keys lie together. A value is the time, the session and the turn.

use std::{io, ops::Range};

use mountbus_protocol::{RequestId, TurnId, UserId};
use uuid::Uuid;

use super::{Digest, Medium, index::head};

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

    pub fn key(&self, period: u64, payload: Uuid) -> Vec<u8> {
        [&Self::period(period)[..], self.0.0.as_bytes(), payload.as_bytes()].concat()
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
