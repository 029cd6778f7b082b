//! Keeps the [derived](super::derived) files up with the journal, a batch at a time, for whoever needs them.

use std::{collections::BTreeMap, io};

use mountbus_protocol::UserId;
use mountbus_runtime::Result;
use uuid::Uuid;

use super::{
    Event, Head, Record, Store,
    derived::{Bookmark, Derived, Label},
    failure, index, replay,
};
use crate::reply::Run;

#[derive(Clone, Copy)]
pub enum Derivative {
    /// An entry for each title, and for each turn as far as it has come.
    Words,
    /// An entry for each turn that has ended.
    Meanings,
}

/// What the next stretch of the journal has changed.
pub struct Backlog {
    /// Each a session, and a turn's number or 0 for its title.
    pub changed: Vec<(Head, u32)>,
    pub reaches_the_end: bool,
    of: Derivative,
    from: Bookmark,
    to: u64,
}

impl Derivative {
    fn is_changed_by(self, event: &Event) -> bool {
        match (self, event) {
            (Self::Words, Event::Opened(_) | Event::Renamed(_) | Event::Prompted(_) | Event::Streamed(_)) => {
                true
            }
            (Self::Meanings, Event::Streamed(runs)) => runs.last().is_some_and(Run::is_done),
            _ => false,
        }
    }
}

impl Store {
    /// At most `limit` changes; nothing once the file has caught up.
    pub fn backlog(&self, of: Derivative, limit: usize) -> Result<Option<Backlog>> {
        let read = || -> io::Result<_> {
            let end = index::end_of(self.medium.get(index::CHECKPOINT)?);
            let from = self.derived(of).bookmark(end)?;
            let mut lines = replay::lines(&*self.medium, from.covers..end);
            let (mut turns, mut count) = (BTreeMap::<Uuid, Vec<u32>>::new(), 0);
            while count < limit
                && let Some(line) = lines.read()?
            {
                if let Some(record) =
                    Record::decode(line.text).filter(|record| of.is_changed_by(&record.event))
                {
                    let known = turns.entry(record.session).or_default();
                    if !known.contains(&record.turn) {
                        known.push(record.turn);
                        count += 1;
                    }
                }
            }
            let to = if count < limit { end } else { lines.end };
            let mut changed = Vec::new();
            for (session, turns) in turns {
                if let Some(head) = index::head(&*self.medium, session)? {
                    changed.extend(turns.into_iter().map(|turn| (head.clone(), turn)));
                }
            }
            Ok((to > from.covers).then_some(Backlog { changed, reaches_the_end: to == end, of, from, to }))
        };
        self.checked(read())
    }

    /// Takes a body for each change, or nothing for one that needs no entry. False if the batch must be redone.
    pub fn work_off(&self, backlog: Backlog, bodies: Vec<Option<Vec<u8>>>) -> Result<bool> {
        let Backlog { changed, of, from, to, .. } = backlog;
        let entry = |((head, turn), body): ((Head, u32), Option<Vec<u8>>)| {
            Some((
                Label { session: head.session, turn, place: head.place, owner: Label::owner(&head.user) },
                body?,
            ))
        };
        let entries: Vec<_> = changed.into_iter().zip(bodies).filter_map(entry).collect();
        self.derived(of).append(from, to, &entries).map_err(|cause| failure(&*self.medium, "index", &cause))
    }

    /// Visits the user's entries, the oldest first.
    pub fn scan(&self, of: Derivative, user: &UserId, visit: impl FnMut(Label, &[u8])) -> Result<()> {
        self.checked(self.derived(of).scan(user, visit))
    }

    pub fn forget_meaning(&self, session: Uuid, turn: u32) -> Result<()> {
        let is_meant = |label: Label| (label.session, label.turn) == (session, turn);
        self.checked(self.derived(Derivative::Meanings).erase(is_meant).map(drop))
    }

    fn derived(&self, of: Derivative) -> &Derived {
        match of {
            Derivative::Words => &self.medium.derivatives().words,
            Derivative::Meanings => &self.medium.derivatives().meanings,
        }
    }
}
