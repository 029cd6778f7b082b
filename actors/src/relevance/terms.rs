//! The keywords of a text.

use rust_stemmers::{Algorithm, Stemmer};

/// English words that say nothing of a subject, in order.
#[rustfmt::skip]
const EMPTY_WORDS: &[&str] = &[
    "a", "about", "after", "again", "all", "also", "am", "an", "and", "any", "are", "as", "at", "be",
    "been", "before", "but", "by", "can", "could", "d", "did", "do", "does", "each", "for", "from", "get",
    "give", "had", "has", "have", "he", "help", "her", "here", "him", "his", "how", "i", "if", "in", "into",
    "is", "it", "its", "just", "like", "ll", "m", "make", "many", "me", "more", "much", "my", "need", "no",
    "not", "now", "of", "ok", "okay", "on", "one", "only", "or", "our", "out", "please", "re", "s", "she",
    "should", "show", "so", "some", "t", "tell", "than", "thank", "thanks", "that", "the", "their", "them",
    "then", "there", "these", "they", "this", "those", "to", "too", "up", "us", "ve", "very", "want", "was",
    "we", "were", "what", "when", "where", "which", "who", "why", "will", "with", "would", "yes", "you",
    "your",
];

/// Runs of letters and digits, in lower case.
pub fn words(text: &str) -> impl Iterator<Item = String> {
    text.split(|letter: char| !letter.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .map(str::to_lowercase)
}

/// The stem of each word that says something. In a script without spaces, each pair of neighbouring characters.
pub fn terms(text: &str) -> Vec<String> {
    let (stemmer, mut terms) = (Stemmer::create(Algorithm::English), Vec::new());
    for word in words(text) {
        let letters: Vec<_> = word.chars().collect();
        for run in letters.chunk_by(|&one, &next| is_unspaced(one) == is_unspaced(next)) {
            let whole = String::from_iter(run);
            if is_unspaced(run[0]) && run.len() > 1 {
                terms.extend(run.windows(2).map(String::from_iter));
            } else if EMPTY_WORDS.binary_search(&&*whole).is_err() {
                terms.push(stemmer.stem(&whole).into());
            }
        }
    }
    terms
}

/// Thai, Lao, Burmese, Khmer, Japanese and Chinese; and Korean, whose endings are written onto its words.
fn is_unspaced(letter: char) -> bool {
    matches!(
        u32::from(letter),
        0xe00..0xf00 | 0x1000..0x10a0 | 0x1780..0x1800 | 0x3040..0xa000 | 0xac00..0xd7b0 | 0xf900..0xfb00 | 0x2_0000..0x4_0000
    )
}
