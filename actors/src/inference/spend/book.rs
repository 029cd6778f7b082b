//! The record of calls: a line as each opens, and a line as it closes. A call that a kill cuts short counts as what
//! its first line says.

use std::{
    collections::HashSet,
    io,
    path::PathBuf,
    sync::atomic::{AtomicU64, Ordering::Relaxed},
};

use jiff::{Timestamp, ZonedDateTime};
use mountbus_protocol::{Mount, SessionId, Usage, UserId};
use mountbus_runtime::{Code, Error, Result};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tokio::sync::Notify;

use super::tally::Tally;
use crate::ledger::Ledger;

/// Lines are out of order by the length of a call, and by changes of the clock.
const DISORDER_MS: i64 = 24 * 60 * 60 * 1000;

/// When the process started, and the call's number in it.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct CallId(i64, u64);

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Entry {
    pub call: CallId,
    /// When the call opened, which decides its day.
    pub at: i64,
    pub user: UserId,
    pub agent: Option<Mount>,
    pub session_id: Option<SessionId>,
    pub model: String,
    pub open: bool,
    /// A call that the provider turned away has none.
    pub usage: Option<Usage>,
}

pub struct Book {
    ledger: Ledger,
    started: i64,
    calls: AtomicU64,
    /// Made only once a cap asks for it. Its lock also covers writing, so that it misses no line.
    tally: Mutex<Option<Tally>>,
    pub closings: Notify,
}

impl Book {
    pub fn new(path: Option<PathBuf>) -> Self {
        Self {
            ledger: Ledger::new(path),
            started: now(),
            calls: AtomicU64::new(0),
            tally: Mutex::default(),
            closings: Notify::new(),
        }
    }

    pub fn next_call(&self) -> CallId {
        CallId(self.started, self.calls.fetch_add(1, Relaxed))
    }

    /// An open call of an earlier process was killed.
    pub fn is_running(&self, entry: &Entry) -> bool {
        entry.open && entry.call.0 == self.started
    }

    /// The tally takes the entry even if the disk does not.
    pub fn write(&self, entry: &Entry) {
        let mut tally = self.tally.lock();
        if let Err(cause) = self.ledger.append(entry) {
            tracing::warn!("{}", unusable(cause));
        }
        if let Some(tally) = &mut *tally {
            tally.note(entry, entry.open);
            if !entry.open {
                self.closings.notify_waiters();
            }
        }
    }

    /// Lets `decide` write an entry, in one step with its look at today's tally. `None` means that the tally must
    /// be made first, with [`with_tally`](Self::with_tally).
    pub fn write_if<T>(&self, decide: impl FnOnce(&Tally) -> (Option<Entry>, T)) -> Option<Result<T>> {
        let mut tally = self.tally.lock();
        let tally = tally.as_mut().filter(|tally| tally.covers(now()))?;
        let (entry, outcome) = decide(tally);
        let written = entry.map(|entry| self.ledger.append(&entry).map(|()| tally.note(&entry, true)));
        Some(written.transpose().map(|_| outcome).map_err(unusable))
    }

    /// It may read the disk.
    pub fn with_tally<T>(&self, look: impl FnOnce(&Tally) -> T) -> Result<T> {
        let mut kept = self.tally.lock();
        let tally = match kept.take().filter(|tally| tally.covers(now())) {
            Some(tally) => tally,
            None => {
                let mut tally = Tally::of_day(&ZonedDateTime::now())?;
                self.read(tally.since(), None, |entry| tally.note(&entry, self.is_running(&entry)))?;
                tally
            }
        };
        Ok(look(kept.insert(tally)))
    }

    pub fn sync(&self) -> Result<()> {
        self.ledger.sync().map_err(unusable)
    }

    /// Visits the last word on each call that opened at `since` or later, in that session if one is given.
    pub fn read(&self, since: i64, session: Option<&SessionId>, mut visit: impl FnMut(Entry)) -> Result<()> {
        let mut closed = HashSet::new();
        let each = |_, entry: Entry| {
            let at = entry.at;
            let is_last_word =
                if entry.open { !closed.remove(&entry.call) } else { closed.insert(entry.call) };
            if is_last_word && at >= since && (session.is_none() || session == entry.session_id.as_ref()) {
                visit(entry);
            }
            at >= since.saturating_sub(DISORDER_MS)
        };
        let id = session.map(serde_json::to_vec).transpose().map_err(Error::failed)?;
        self.ledger.search_back(u64::MAX, &id.unwrap_or_default(), each).map_err(unusable)
    }
}

pub fn now() -> i64 {
    Timestamp::now().as_millisecond()
}

fn unusable(cause: io::Error) -> Error {
    Error::new(
        Code::Storage,
        format_args!("cannot keep count of spending in the home's usage.jsonl: {cause}"),
    )
}
