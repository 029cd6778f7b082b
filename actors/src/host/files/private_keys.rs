//! Masks private keys. Redaction knows one by its first line, which a part of a file or a match may lack.

use std::sync::LazyLock;

use regex::Regex;

use crate::redaction::MARK;

static BOUNDARY: LazyLock<Regex> =
    LazyLock::new(|| Regex::new("-----(BEGIN|END) [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----").expect("a valid rule"));
static ENCODED: LazyLock<Regex> = LazyLock::new(|| Regex::new("[0-9A-Za-z+/]{20}").expect("a valid rule"));

/// Must be given every line, from the start of the file.
#[derive(Default)]
pub struct KeyMask {
    is_inside: bool,
    /// A key's last line may be short.
    follows_encoded: bool,
}

impl KeyMask {
    pub fn apply(&mut self, line: &str) -> String {
        let (mut shown, mut from) = (String::new(), 0);
        for boundary in BOUNDARY.captures_iter(line) {
            shown += self.between(&line[from..boundary.get_match().start()]);
            shown += &boundary[0];
            *self = Self { is_inside: &boundary[1] == "BEGIN", follows_encoded: false };
            from = boundary.get_match().end();
        }
        let rest = line[from..].trim_end_matches(['\r', '\n']);
        shown + self.between(rest) + &line[from + rest.len()..]
    }

    /// Only what is encoded goes, so that a program that merely mentions the first line stays readable.
    fn between<'a>(&mut self, text: &'a str) -> &'a str {
        if !self.is_inside || text.trim().is_empty() {
            return text;
        }
        let followed = std::mem::replace(&mut self.follows_encoded, ENCODED.is_match(text));
        if followed || self.follows_encoded { MARK } else { text }
    }
}
