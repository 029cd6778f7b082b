//! Which topic a message belongs to. The weights were chosen on `tests/fixtures/relevance/routing-tuning.txt`.

use std::collections::BTreeSet;

use mountbus_protocol::topics::Topic;

use crate::relevance::{Lexicon, terms, words};

/// Words that lean on what was just said.
const REFERS_BACK: [&str; 13] =
    ["also", "and", "it", "its", "one", "that", "them", "then", "there", "these", "they", "this", "those"];
/// A message with no more keywords than this can hardly stand alone.
const FEW_TERMS: usize = 2;
const MAX_TEXT_BYTES: usize = 2048;
/// Among many exchanges, one is always a little like the message. So from this count on, each doubling costs a topic
/// some of its similarity.
const CROWDED: f32 = 4.0;
const COST_OF_DOUBLING: f32 = 0.02;

struct Weights {
    keywords: f32,
    short: f32,
    refers_back: f32,
    /// If no topic scores this much, the message starts one.
    floor: f32,
}

const WITH_MEANING: Weights = Weights { keywords: 0.2, short: 0.2, refers_back: 0.1, floor: 0.22 };
const KEYWORDS_ALONE: Weights = Weights { keywords: 1.0, short: 0.5, refers_back: 0.5, floor: 0.3 };

pub struct Candidate {
    pub topic: Topic,
    /// Of its closest exchange to the message, if the model has read both.
    pub similarity: Option<f32>,
    /// The user is in it.
    pub is_current: bool,
}

pub fn choose<'a>(text: &str, candidates: &'a [Candidate]) -> Option<&'a Topic> {
    let mut lexicon = Lexicon::default();
    for (slot, Candidate { topic, .. }) in candidates.iter().enumerate() {
        lexicon.add(slot, &[&*topic.title, &topic.asked, &topic.answered].join("\n"));
    }
    let start = &text[..text.floor_char_boundary(MAX_TEXT_BYTES)];
    let is_short = BTreeSet::from_iter(terms(start)).len() <= FEW_TERMS;
    let refers_back = words(start).any(|word| REFERS_BACK.contains(&&*word));

    let margins = candidates.iter().zip(lexicon.scores(text)).map(|(candidate, keywords)| {
        let Candidate { topic, similarity, is_current } = candidate;
        let crowding = COST_OF_DOUBLING * (topic.count as f32 / CROWDED).log2().max(0.0);
        let (weights, meaning) =
            similarity.map_or((KEYWORDS_ALONE, 0.0), |near| (WITH_MEANING, near - crowding));
        let follows = weights.short * f32::from(is_short) + weights.refers_back * f32::from(refers_back);
        (meaning + weights.keywords * keywords + follows * f32::from(*is_current) - weights.floor, topic)
    });
    // Of equals, the last in this order is taken, and so the most recent.
    margins
        .rev()
        .filter(|(margin, _)| *margin >= 0.0)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, topic)| topic)
}
