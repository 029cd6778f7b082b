//! A client sends its whole conversation each time. One that mountbus has just answered carries on in the same
//! session, where the results of its tools are. Any other is imported as a new session.

use std::collections::VecDeque;

use mountbus_protocol::{
    Mount, SessionId, UserId,
    sessions::{self, IMPORT, Read, TRANSCRIPT},
};
use mountbus_runtime::{Bus, Result};
use parking_lot::Mutex;

use crate::{
    browsers::{Hash, hash},
    gateways::{
        exchange::ask,
        opening::{Said, new_session_id, opening},
    },
};

const REMEMBERED: usize = 4096;

/// The newest first.
#[derive(Default)]
pub struct Conversations(Mutex<VecDeque<(Hash, SessionId)>>);

fn fingerprint(user: &UserId, target: &Mount, past: &[(Said, String)]) -> Hash {
    hash(&serde_json::to_string(&(user, target, past)).expect("it has only string keys"))
}

impl Conversations {
    pub fn remember(&self, user: &UserId, target: &Mount, past: &[(Said, String)], session: SessionId) {
        let (fingerprint, mut known) = (fingerprint(user, target, past), self.0.lock());
        known.push_front((fingerprint, session));
        known.truncate(REMEMBERED);
    }

    /// A session that holds exactly these turns, if there are any.
    pub async fn session_with(
        &self,
        bus: &Bus,
        target: &Mount,
        past: &[(Said, String)],
    ) -> Result<Option<SessionId>> {
        let Some((first, _)) = past.first() else { return Ok(None) };
        if let Some(session_id) = self.take(fingerprint(&bus.caller().user, target, past)) {
            // Its user may have gone on with it in the page, or closed or deleted it.
            let read = Read::latest(session_id, 1);
            if let Ok(sessions::Transcript { session, .. }) =
                ask(bus, sessions::MOUNT, TRANSCRIPT, read).await
                && session.turns as usize == past.len()
                && !session.closed
            {
                return Ok(Some(session.session_id));
            }
        }
        let opened = ask(bus, sessions::MOUNT, IMPORT, opening(&new_session_id(), target, &first.text, past));
        Ok(Some(opened.await?.session_id))
    }

    fn take(&self, fingerprint: Hash) -> Option<SessionId> {
        let mut known = self.0.lock();
        let place = known.iter().position(|(found, _)| *found == fingerprint)?;
        Some(known.remove(place)?.1)
    }
}
