//! An index of keywords, scored by BM25.

use std::collections::{BTreeSet, HashMap};

use super::terms;

const SATURATION: f32 = 1.2;
const LENGTH_WEIGHT: f32 = 0.75;
/// A long paste says what it is about at its start and its end.
const QUERY_END_BYTES: usize = 1024;

/// Each text has a *slot*, a small number that its owner picks.
#[derive(Default)]
pub struct Lexicon {
    /// For each term, the slots that have it, and how often.
    postings: HashMap<String, Vec<(u32, u32)>>,
    /// In terms, by slot.
    lengths: Vec<u32>,
    texts: usize,
    total_length: usize,
}

impl Lexicon {
    pub fn add(&mut self, slot: usize, text: &str) {
        let terms = terms(text);
        self.lengths.resize(self.lengths.len().max(slot + 1), 0);
        self.lengths[slot] = terms.len() as u32;
        self.texts += 1;
        self.total_length += terms.len();
        for term in terms {
            let postings = self.postings.entry(term).or_default();
            match postings.last_mut() {
                Some((last, count)) if *last == slot as u32 => *count += 1,
                _ => postings.push((slot as u32, 1)),
            }
        }
    }

    /// `text` is the one that was added in this slot.
    pub fn remove(&mut self, slot: usize, text: &str) {
        self.texts -= 1;
        self.total_length -= self.lengths[slot] as usize;
        for term in terms(text) {
            let Some(postings) = self.postings.get_mut(&term) else { continue };
            postings.retain(|&(other, _)| other != slot as u32);
            if postings.is_empty() {
                self.postings.remove(&term);
            }
        }
    }

    /// By slot: 0 without a shared term, about a half for one that no other text has, and always under 1.
    pub fn scores(&self, query: &str) -> Vec<f32> {
        let (start, rest) = query.split_at(query.floor_char_boundary(QUERY_END_BYTES));
        let end = &rest[rest.ceil_char_boundary(rest.len().saturating_sub(QUERY_END_BYTES))..];
        let wanted = BTreeSet::from_iter(terms(&[start, end].concat()));

        let rarity =
            |holders: usize| (((self.texts - holders) as f32 + 0.5) / (holders as f32 + 0.5)).ln_1p();
        let usual_length = (self.total_length as f32 / self.texts as f32).max(1.0);
        let mut scores = vec![0.0; self.lengths.len()];
        for postings in wanted.iter().filter_map(|term| self.postings.get(term)) {
            let weight = rarity(postings.len()) / rarity(1) * (SATURATION + 1.0);
            for &(slot, count) in postings {
                let (count, length) = (count as f32, self.lengths[slot as usize] as f32 / usual_length);
                let dilution = SATURATION * (1.0 - LENGTH_WEIGHT + LENGTH_WEIGHT * length);
                scores[slot as usize] += weight * count / (count + dilution);
            }
        }
        scores.into_iter().map(|score: f32| score / (score + 1.0)).collect()
    }
}
