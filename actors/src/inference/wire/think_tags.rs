//! Some models put their reasoning in `<think>` tags at the start of the answer. Anywhere else a tag is text.

const OPEN: &str = "<think>";
const CLOSE: &str = "</think>";
/// More blank space than this is not the start of a tag.
const MAX_HELD: usize = 256;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Voice {
    Thinking,
    Answer,
}

#[derive(Default)]
pub struct ThinkTags {
    place: Place,
    /// Text that may turn out to be part of a tag.
    held: String,
    was_opened: bool,
}

#[derive(Default, PartialEq)]
enum Place {
    #[default]
    Start,
    Inside,
    JustAfter,
    Answer,
}

impl ThinkTags {
    pub fn push(&mut self, text: &str, say: &mut impl FnMut(Voice, &str)) {
        if self.place == Place::Answer {
            return say(Voice::Answer, text);
        }
        let joined = std::mem::take(&mut self.held) + text;
        let mut rest = joined.as_str();
        if self.place == Place::Start {
            let start = rest.trim_start();
            match start.strip_prefix(OPEN) {
                _ if rest.len() - start.len() > MAX_HELD => self.place = Place::Answer,
                Some(inside) => (self.place, self.was_opened, rest) = (Place::Inside, true, inside),
                None if OPEN.starts_with(start) => return self.held = joined,
                None => self.place = Place::Answer,
            }
        }
        if self.place == Place::Inside {
            let Some((thought, after)) = rest.split_once(CLOSE) else {
                let partial =
                    rest.rfind('<').filter(|&start| CLOSE.starts_with(&rest[start..])).unwrap_or(rest.len());
                self.held = rest[partial..].into();
                return say(Voice::Thinking, &rest[..partial]);
            };
            say(Voice::Thinking, thought);
            (self.place, rest) = (Place::JustAfter, after);
        }
        if self.place == Place::JustAfter {
            rest = rest.trim_start_matches(['\n', '\r']);
            if !rest.is_empty() {
                self.place = Place::Answer;
            }
        }
        say(Voice::Answer, rest);
    }

    pub fn was_opened(&self) -> bool {
        self.was_opened
    }

    /// The stream has ended, so what was held is no tag.
    pub fn finish(&mut self, say: &mut impl FnMut(Voice, &str)) {
        say(
            if self.place == Place::Inside { Voice::Thinking } else { Voice::Answer },
            &std::mem::take(&mut self.held),
        );
    }
}

pub fn with_tags(thinking: &str, answer: &str) -> String {
    format!("{OPEN}{thinking}{CLOSE}{answer}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_result_is_the_same_wherever_the_deltas_are_cut() {
        let cases = [
            ("<think>a</think>b", "a", "b"),
            ("\n<think>a < b</think>\n\n c", "a < b", " c"),
            ("x <think>a</think>b", "", "x <think>a</think>b"),
            ("<think>a</think>b<think>c</think>", "a", "b<think>c</think>"),
            ("<think>never closed</thi", "never closed</thi", ""),
            (" <thin", "", " <thin"),
            ("<table>", "", "<table>"),
        ];
        for (text, thinking, answer) in cases {
            for (first, second) in
                (0..=text.len()).flat_map(|first| (first..=text.len()).map(move |second| (first, second)))
            {
                let (mut tags, mut said) = (ThinkTags::default(), [String::new(), String::new()]);
                let mut say = |voice: Voice, text: &str| said[voice as usize].push_str(text);
                for delta in [&text[..first], &text[first..second], &text[second..]] {
                    tags.push(delta, &mut say);
                }
                tags.finish(&mut say);
                assert_eq!(said, [thinking, answer], "{text:?} cut at {first} and {second}");
            }
        }
    }
}
