//! Chooses the next token.

use crate::{Error, Result, math::largest_magnitude};

// What Qwen3's makers advise, and mild enough for other models.
const TOP_K: usize = 20;
const TOP_P: f32 = 0.95;

/// `chance` is from 0 to 1.
pub fn sample(logits: &[f32], temperature: f32, chance: f32) -> Result<u32> {
    if !largest_magnitude(logits).is_finite() {
        return Err(Error::damaged("its weights give results that are not numbers"));
    }
    let (mut best, mut floor) = (Vec::<(u32, f32)>::with_capacity(TOP_K + 1), f32::NEG_INFINITY);
    for (token, &logit) in (0..).zip(logits) {
        if logit > floor {
            best.insert(best.partition_point(|&(_, other)| other >= logit), (token, logit));
            best.truncate(TOP_K);
            floor = best.get(TOP_K - 1).map_or(floor, |&(_, logit)| logit);
        }
    }
    let (likeliest, highest) = best[0];
    if temperature <= 0.0 {
        return Ok(likeliest);
    }
    let mut total = 0.0;
    for (_, logit) in &mut best {
        total += ((*logit - highest) / temperature).exp();
        *logit = total;
    }
    let reaching = |sum: f32| best.iter().find(|&&(_, so_far)| so_far >= sum).unwrap_or(&best[0]);
    Ok(reaching(reaching(total * TOP_P).1 * chance).0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tokens_come_as_often_as_they_are_likely_and_the_tail_never() {
        let logits = [0.02f32, 0.59, 0.1, 0.29].map(f32::ln);
        let counts = |temperature| {
            let mut counts = [0; 4];
            (0..98).for_each(|step| {
                counts[sample(&logits, temperature, (step as f32 + 0.5) / 98.0).unwrap() as usize] += 1
            });
            counts
        };
        assert_eq!(counts(1.0), [0, 59, 10, 29]);
        assert_eq!(counts(0.0), [0, 98, 0, 0]);
        assert!(sample(&[0.0, f32::NAN], 0.0, 0.0).is_err());
    }
}
