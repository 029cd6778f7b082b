//! Changes to the index that have not been applied yet.

use std::{
    collections::{BTreeMap, HashMap, hash_map::Entry},
    io,
};

use uuid::Uuid;

use super::{
    Head, Medium, Recent, Record,
    derived::{Derivatives, Label},
    erasure,
    index::{self, CHECKPOINT, LAST_DELETION, record_key},
    now,
    recent::RECENT_MS,
    record::Span,
};

/// How many expired requests one update clears away.
const SWEEP: usize = 1024;

pub struct Update<'a> {
    medium: &'a dyn Medium,
    heads: HashMap<Uuid, Change>,
    entries: BTreeMap<Vec<u8>, Option<Vec<u8>>>,
    now: u64,
}

struct Change {
    before: Option<Head>,
    after: Option<Head>,
}

impl<'a> Update<'a> {
    pub fn new(medium: &'a dyn Medium) -> Self {
        Self { medium, heads: HashMap::new(), entries: BTreeMap::new(), now: now() }
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn knows(&self, session: Uuid) -> io::Result<bool> {
        match self.heads.get(&session) {
            Some(change) => Ok(change.after.is_some()),
            None => Ok(self.medium.get(&index::head_key(session))?.is_some()),
        }
    }

    fn head(&mut self, session: Uuid) -> io::Result<&mut Option<Head>> {
        let change = match self.heads.entry(session) {
            Entry::Occupied(change) => change.into_mut(),
            Entry::Vacant(place) => {
                let before = index::head(self.medium, session)?;
                place.insert(Change { after: before.clone(), before })
            }
        };
        Ok(&mut change.after)
    }

    /// Any record but `Deleted`.
    pub fn add(&mut self, record: &Record, span: Span) -> io::Result<()> {
        let &Record { session, turn, at, ref event, .. } = record;
        self.entries.insert(record_key(session, turn, span.at), Some(span.len.to_be_bytes().into()));
        if at + RECENT_MS >= self.now
            && let Some((key, value)) = Recent::entry(record)
        {
            self.entries.insert(key, Some(value));
        }
        if Head::is_changed_by(event) {
            // Any record will do for the first, so that damage to the opening does not hide the whole session.
            self.head(session)?.get_or_insert_with(|| Head::first(record, span)).apply(record, span);
        }
        Ok(())
    }

    /// No turn reads it, but it is erased with the session that it names.
    pub fn add_damaged(&mut self, text: &[u8], span: Span) {
        if let Some(session) = Record::session_named_in(text) {
            self.entries.insert(record_key(session, u32::MAX, span.at), Some(span.len.to_be_bytes().into()));
        }
    }

    /// Overwrites the session's records in the journal, and forgets it. `deletion` is the record that asks for this.
    /// Nothing else may be pending.
    pub fn erase(&mut self, session: Uuid, deletion: Span) -> io::Result<()> {
        let (keys, mut spans): (Vec<_>, Vec<_>) =
            index::spans(self.medium, session, 0..=u32::MAX)?.into_iter().unzip();
        if !spans.is_empty() {
            let requests = Recent::keys_of(self.medium, &spans)?;
            // The record of the deletion before is needed only until an index without its session would survive a kill.
            if self.medium.flush_index().is_ok()
                && let Some(earlier) = self.medium.get(LAST_DELETION)?
            {
                spans.push(serde_json::from_slice(&earlier)?);
            }
            let Derivatives { words, meanings } = self.medium.derivatives();
            let is_its = |label: Label| label.session == session;
            // Held until the text is gone, so that nothing is derived from it meanwhile.
            let _held = (words.erase(is_its)?, meanings.erase(is_its)?);
            erasure::overwrite(self.medium, &spans)?;
            self.entries.extend(keys.into_iter().chain(requests).map(|key| (key, None)));
            *self.head(session)? = None;
        }
        self.entries.insert(LAST_DELETION.into(), Some(serde_json::to_vec(&deletion)?));
        Ok(())
    }

    /// Applies the changes, and notes that the journal is indexed up to `end`.
    pub fn apply(&mut self, end: u64) -> io::Result<()> {
        for (_, Change { before, after }) in self.heads.drain() {
            let [before, after] =
                [before, after].map(|head| head.as_ref().map_or(Ok(Vec::new()), index::entries));
            let (before, after) = (before?, after?);
            let gone =
                before.iter().filter(|entry| !after.contains(entry)).map(|(key, _)| (key.clone(), None));
            self.entries.extend(gone);
            self.entries.extend(
                after
                    .into_iter()
                    .filter(|entry| !before.contains(entry))
                    .map(|(key, value)| (key, Some(value))),
            );
        }
        self.entries.insert(CHECKPOINT.into(), Some(end.to_be_bytes().into()));
        self.medium.update(std::mem::take(&mut self.entries).into_iter().collect());
        Ok(())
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

#[cfg(test)]
mod tests {
    use mountbus_runtime::Caller;

    use crate::store::{Digest, Event, Opening, Prompted, Record, Store};

    #[test]
    fn a_deleted_session_leaves_no_entry_behind() {
        let (store, session) = (Store::open(None).unwrap(), uuid::Uuid::now_v7());
        let commit = |turn, event| {
            let record = Record::new(&Caller::default(), session, turn, event);
            futures::executor::block_on(store.commit(vec![record])).unwrap();
        };
        let kinds = || {
            let mut kinds = String::new();
            let mut note = |key: &[u8], _: &[u8]| {
                kinds.push(key[0].into());
                true
            };
            store.medium.scan_back(vec![0]..vec![255], &mut note).map(|()| kinds).unwrap()
        };
        let opening = serde_json::json!({"target": "a", "title": ""});
        commit(0, Event::Opened(serde_json::from_value::<Opening>(opening).unwrap()));
        for turn in 1..=2 {
            let request = Some(("id".into(), Digest::of(&turn)));
            commit(turn, Event::Prompted(Prompted { request, ..Prompted::default() }));
        }
        assert!(kinds().contains("qq"));
        commit(0, Event::Deleted);
        assert_eq!(kinds(), "dc");
    }
}
