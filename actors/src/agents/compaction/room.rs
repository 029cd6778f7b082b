//! What a refusal tells of a model's context.

use std::sync::LazyLock;

use mountbus_protocol::inference;
use mountbus_runtime::{Bus, Error};
use regex::Regex;

use crate::inference::LEARN_CONTEXT;

/// In each, the one group is the limit.
const LIMITS: [&str; 4] = [
    r"> (\d+)",
    r"(?:maximum|max|limit|available)[a-z _]{0,40}?[(:= ]+(\d+)",
    r"context(?: length| size| window)?(?: is| of)?(?: only)?[(:= ]+(\d+)",
    r"(\d+)[ -]tokens? (?:limit|maximum|context)",
];
/// A smaller number is a status, or the like.
const SMALLEST_CONTEXT: u64 = 64;

#[derive(Debug, PartialEq)]
pub struct Lesson {
    /// As we estimate tokens, which is not quite as the model counts them.
    pub room: u64,
    /// The provider named its limit, so this is no guess.
    pub is_stated: bool,
}

impl Lesson {
    pub fn from(refusal: &Error, sent: u64) -> Self {
        static LIMIT: LazyLock<[Regex; 4]> =
            LazyLock::new(|| LIMITS.map(|rule| Regex::new(rule).expect("a valid rule")));
        let words = refusal.message.to_lowercase().replace(',', "");
        let stated = LIMIT
            .iter()
            .flat_map(|rule| rule.captures_iter(&words))
            .filter_map(|found| found[1].parse().ok());
        let Some(limit) = stated.map(|limit: u32| u64::from(limit)).find(|&limit| limit >= SMALLEST_CONTEXT)
        else {
            return Self { room: sent / 2, is_stated: false };
        };
        // No token is shorter than a byte, so a far larger number counts something else.
        let numbers =
            words.split(|c: char| !c.is_ascii_digit()).filter_map(|digits| digits.parse::<u64>().ok());
        let counted = numbers.filter(|&number| number > limit && number <= sent * 4).max();
        let room = counted.map_or_else(|| limit.min(sent * 3 / 4), |counted| sent * limit / counted);
        Self { room: room.clamp(limit / 4, limit), is_stated: true }
    }

    pub async fn keep(&self, bus: &Bus, model: &str) {
        let Ok(model) = model.to_owned().try_into() else { return };
        if let Err(error) = bus.ask(inference::MOUNT, LEARN_CONTEXT, (model, self.room)).await {
            tracing::warn!(%error, "a model's context size will have to be learned again");
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_limit_is_read_in_each_wording() {
        for (words, room) in [
            ("This model's maximum context length is 4,000 tokens. However, you requested 8000 tokens", 2500),
            ("prompt is too long: 5000 tokens > 4000 maximum", 4000),
            ("request (10000 tokens) exceeds the available context size (4000 tokens)", 2000),
            ("The input token count (5000) exceeds the maximum number of tokens allowed (4000).", 4000),
            ("local/m-20250514 has a context of 2000 tokens, and the conversation has far more", 2000),
            ("maximum context length is 40000; you asked for 100 and 64000 to complete", 10_000),
        ] {
            let refusal = Error::failed(format!("finds it too long (400 Bad Request: \"{words}\")"));
            assert_eq!(Lesson::from(&refusal, 5000), Lesson { room, is_stated: true }, "{words}");
        }
        let unstated = Error::failed("too long (400 Bad Request: context_length_exceeded)");
        assert_eq!(Lesson::from(&unstated, 5000), Lesson { room: 2500, is_stated: false });
    }
}
