//! One user's notes in one project, with their keywords and their meanings.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use mountbus_protocol::memory::{Note, NoteId};
use slab::Slab;

use crate::relevance::{Lexicon, Vector, can_embed};

// Both were chosen on `tests/fixtures/relevance/recall-tuning.txt`.
const KEYWORD_WEIGHT: f32 = 0.3;
/// A note that scores less has nothing to do with the message.
const FLOOR: f32 = 0.2;

/// A note's place in the order of creation.
pub type Place = (u64, NoteId);

#[derive(Default)]
pub struct Notebook {
    entries: Slab<(Note, Option<Vector>)>,
    slots: HashMap<NoteId, usize>,
    in_order: BTreeMap<Place, usize>,
    lexicon: Lexicon,
    unembedded: BTreeSet<usize>,
}

impl Notebook {
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn get(&self, id: NoteId) -> Option<&Note> {
        self.slots.get(&id).map(|&slot| &self.entries[slot].0)
    }

    /// The newest first.
    pub fn before(&self, place: Option<Place>) -> impl DoubleEndedIterator<Item = &Note> {
        let slots = place.map_or_else(|| self.in_order.range(..), |place| self.in_order.range(..place));
        slots.rev().map(|(_, &slot)| &self.entries[slot].0)
    }

    pub fn unembedded(&self) -> impl ExactSizeIterator<Item = &Note> {
        self.unembedded.iter().map(|&slot| &self.entries[slot].0)
    }

    pub fn put(&mut self, note: Note, vector: Option<Vector>) {
        if self.get(note.note_id).is_some_and(|old| old.text != note.text) {
            self.remove(note.note_id);
        }
        let awaits_model = vector.is_none() && can_embed(&note.text);
        let slot = match self.slots.get(&note.note_id) {
            Some(&slot) => {
                self.entries[slot] = (note, vector);
                slot
            }
            None => {
                let slot = self.entries.vacant_key();
                self.slots.insert(note.note_id, slot);
                self.in_order.insert((note.created_at, note.note_id), slot);
                self.lexicon.add(slot, &note.text);
                self.entries.insert((note, vector))
            }
        };
        _ = if awaits_model { self.unembedded.insert(slot) } else { self.unembedded.remove(&slot) };
    }

    pub fn remove(&mut self, id: NoteId) {
        let Some(slot) = self.slots.remove(&id) else { return };
        let (note, _) = self.entries.remove(slot);
        self.in_order.remove(&(note.created_at, id));
        self.lexicon.remove(slot, &note.text);
        self.unembedded.remove(&slot);
    }

    /// The closest first. Where either side has no vector, any shared keyword is enough.
    pub fn recall(&self, text: &str, meaning: Option<&Vector>, depth: usize) -> Vec<Note> {
        let keywords = self.lexicon.scores(text);
        let scored = self.entries.iter().filter_map(|(slot, (note, vector))| {
            let similarity = match meaning.zip(vector.as_ref()) {
                Some((wanted, its)) => wanted.similarity(its),
                None if keywords[slot] > 0.0 => FLOOR,
                None => return None,
            };
            let score = similarity + KEYWORD_WEIGHT * keywords[slot];
            (score >= FLOOR).then_some((score, note.updated_at, slot))
        });
        let mut best: Vec<_> = scored.collect();
        let order = |a: &(f32, u64, usize), b: &(f32, u64, usize)| b.0.total_cmp(&a.0).then(b.1.cmp(&a.1));
        if best.len() > depth {
            best.select_nth_unstable_by(depth, order);
            best.truncate(depth);
        }
        best.sort_by(order);
        best.into_iter().map(|(.., slot)| self.entries[slot].0.clone()).collect()
    }
}
