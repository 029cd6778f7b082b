//! Attention in which every token sees every other. A text is short and read once, so it stays in floats.

use fearless_simd::{Level, dispatch};

use crate::math::{GROUP, exp};

/// One token's numbers for one head.
type Head = [f32; GROUP];

/// What each token takes from them all. Each slice has `width` numbers for each token.
pub fn attend(width: usize, queries: &[f32], keys: &[f32], values: &[f32]) -> Vec<f32> {
    let (heads, tokens, mut mixed) = (width / GROUP, queries.len() / width, vec![0.0; queries.len()]);
    for head in 0..heads {
        let of_head = |all: &[f32]| -> Vec<Head> {
            all.as_chunks().0.iter().skip(head).step_by(heads).copied().collect()
        };
        let (keys, values, mut weights) = (of_head(keys), of_head(values), vec![0.0; tokens]);
        let columns: Vec<Vec<_>> = (0..GROUP).map(|at| keys.iter().map(|key| key[at]).collect()).collect();
        let outputs = mixed.as_chunks_mut().0.iter_mut().skip(head).step_by(heads);
        for (output, query) in outputs.zip(of_head(queries)) {
            *output = dispatch!(Level::new(), _ => mixture(&query, &columns, &values, &mut weights));
        }
    }
    mixed
}

#[inline(always)]
fn mixture(query: &Head, key_columns: &[Vec<f32>], values: &[Head], weights: &mut [f32]) -> Head {
    weights.fill(0.0);
    for (number, column) in query.iter().zip(key_columns) {
        weights.iter_mut().zip(column).for_each(|(weight, key)| *weight += number * key);
    }
    let (highest, scale) = (weights.iter().copied().fold(f32::MIN, f32::max), (GROUP as f32).sqrt().recip());
    // Smaller terms count for nothing, and would slow the processor once they were subnormal.
    weights.iter_mut().for_each(|weight| *weight = exp(((*weight - highest) * scale).max(-30.0)));
    let (mut sum, mut total) = ([0.0; GROUP], 0.0);
    for (&weight, value) in weights.iter().zip(values) {
        total += weight;
        sum.iter_mut().zip(value).for_each(|(sum, value)| *sum += weight * value);
    }
    sum.iter_mut().for_each(|number| *number /= total);
    sum
}
