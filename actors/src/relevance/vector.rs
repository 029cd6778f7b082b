//! The meaning of a text, as the embedding model gives it.

use std::time::Duration;

use base64::{Engine, prelude::BASE64_STANDARD};
use mountbus_protocol::local::{self, EMBED, Embed};
use mountbus_runtime::{Bus, Error, Result};
use serde::{Deserialize, Serialize};

pub const WIDTH: usize = 384;
/// Past this, whoever is waiting makes do with keywords.
const PATIENCE: Duration = Duration::from_secs(4);
/// More than the model reads.
const MAX_TEXT_BYTES: usize = 4096;

/// A signed byte for each number, and then their scale as a float.
#[derive(Clone, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Vector([u8; WIDTH + 4]);

impl Vector {
    fn of(numbers: &[f32]) -> Result<Self> {
        let scale =
            numbers.iter().fold(f32::MIN_POSITIVE, |largest, number| number.abs().max(largest)) / 127.0;
        let rounded = numbers.iter().map(|number| (number / scale).round() as i8 as u8);
        Self::from_bytes(&rounded.chain(scale.to_le_bytes()).collect::<Vec<_>>())
            .ok_or_else(|| Error::failed(format_args!("a vector has {} numbers, not {WIDTH}", numbers.len())))
    }

    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        bytes.try_into().ok().map(Self)
    }

    pub fn bytes(&self) -> &[u8] {
        &self.0
    }

    /// The cosine: near 0 for texts that have nothing to do with each other, and 1 for the same.
    pub fn similarity(&self, other: &Self) -> f32 {
        // Widened first, since processors have an instruction for products of 16-bit pairs.
        let widened = |vector: &Self| std::array::from_fn::<_, WIDTH, _>(|at| i16::from(vector.0[at] as i8));
        let (ours, theirs) = (widened(self), widened(other));
        let sum: i32 = ours.iter().zip(&theirs).map(|(&one, &two)| i32::from(one) * i32::from(two)).sum();
        sum as f32 * self.scale() * other.scale()
    }

    fn scale(&self) -> f32 {
        f32::from_le_bytes(std::array::from_fn(|at| self.0[WIDTH + at]))
    }
}

impl From<Vector> for String {
    fn from(vector: Vector) -> Self {
        BASE64_STANDARD.encode(vector.0)
    }
}

impl TryFrom<String> for Vector {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        BASE64_STANDARD.decode(text).ok().and_then(|bytes| Self::from_bytes(&bytes)).ok_or("not a vector")
    }
}

/// The model knows English. To it, any two texts in another script are alike, so those are left to keywords.
pub fn can_embed(text: &str) -> bool {
    let letters = text.chars().take(MAX_TEXT_BYTES).filter(|letter| letter.is_alphabetic());
    letters.map(|letter| if letter < '\u{250}' { 1 } else { -2 }).sum::<i32>() > 0
}

/// A vector for each text that the model can read. It fails if there is no model, even without texts.
pub async fn embed(bus: &Bus, texts: &[&str]) -> Result<Vec<Option<Vector>>> {
    ask(&bus.within(PATIENCE), texts, false).await
}

pub async fn embed_at_leisure(bus: &Bus, texts: &[&str]) -> Result<Vec<Option<Vector>>> {
    ask(&bus.within(Duration::MAX), texts, true).await
}

/// Nothing, if the text is left to keywords for any reason.
pub async fn embed_one(bus: &Bus, text: &str) -> Option<Vector> {
    embed(bus, &[text]).await.ok()?.pop()?
}

async fn ask(bus: &Bus, texts: &[&str], at_leisure: bool) -> Result<Vec<Option<Vector>>> {
    let readable = texts.iter().filter(|text| can_embed(text));
    let starts = readable.map(|text| text[..text.floor_char_boundary(MAX_TEXT_BYTES)].to_owned()).collect();
    let mut vectors = bus.ask(local::MOUNT, EMBED, Embed { texts: starts, at_leisure }).await?.into_iter();
    let mut next = || Vector::of(&vectors.next().unwrap_or_default());
    texts.iter().map(|text| can_embed(text).then(&mut next).transpose()).collect()
}
