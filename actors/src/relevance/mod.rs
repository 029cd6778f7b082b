//! How much one text has to do with another: by its keywords, and by its meaning.

mod lexicon;
mod terms;
mod vector;

pub use lexicon::Lexicon;
pub use terms::{terms, words};
#[cfg(feature = "local")]
pub use vector::WIDTH;
pub use vector::{Vector, can_embed, embed, embed_at_leisure, embed_one};

/// A long question must leave the model room for the answer.
pub const QUESTION_CHARS: usize = 600;
pub const ANSWER_CHARS: usize = 1500;

/// The start of a text, on one line, with a mark if that is not all of it.
pub fn clipped(text: &str, max_chars: usize) -> String {
    let mut line = crate::session_state::one_line(text, max_chars + 1);
    if let Some((cut, _)) = line.char_indices().nth(max_chars) {
        line.truncate(cut);
        line.push('…');
    }
    line
}

/// What is embedded of an exchange.
pub fn exchange(question: &str, answer: &str) -> String {
    format!("{}\n{}", clipped(question, QUESTION_CHARS), clipped(answer, ANSWER_CHARS))
}
