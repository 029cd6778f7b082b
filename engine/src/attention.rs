//! Causal attention over the cache.

use fearless_simd::{Level, dispatch};
use rayon::prelude::*;

use crate::{
    cache::{Cache, PAGE_TOKENS, Page},
    file::Shape,
    math::{GROUP, Input, LANES, Lanes, exp, to_inputs},
};

const TOKENS_PER_TASK: usize = 8;

/// What each of the newest tokens takes from the cache, ready for the next product. Their own keys and values are in
/// its pages already, and they are not yet among its `tokens`.
pub fn attend(shape: &Shape, layer: usize, cache: &Cache, queries: &[f32]) -> Vec<Input> {
    let (token_width, sharers) = (shape.heads * shape.head_width, shape.heads / shape.shared_heads);
    let (shared_width, shared_groups) = (sharers * shape.head_width, sharers * shape.head_width / GROUP);
    let mut all = vec![Input::default(); queries.len() / GROUP];
    let tasks = all
        .par_chunks_mut(TOKENS_PER_TASK * token_width / GROUP)
        .zip(queries.par_chunks(TOKENS_PER_TASK * token_width));
    tasks.enumerate().for_each(|(task, (all, queries))| {
        let (first, tokens) = (cache.tokens.len() + task * TOKENS_PER_TASK, queries.len() / token_width);
        let lengths: Vec<_> = (0..tokens * sharers).map(|query| first + query / sharers + 1).collect();
        let of_head = |head| {
            let mut inputs = vec![Input::default(); tokens * shared_groups];
            for (inputs, token) in inputs.chunks_mut(shared_groups).zip(queries.chunks(token_width)) {
                to_inputs(&token[head * shared_width..][..shared_width], inputs);
            }
            let head = Head { cache, index: layer * shape.shared_heads + head, width: shape.head_width };
            dispatch!(Level::new(), _ => head.attend(&lengths, &mut inputs));
            inputs
        };
        let heads: Vec<_> = (0..shape.shared_heads).into_par_iter().map(of_head).collect();
        for (index, part) in all.chunks_mut(shared_groups).enumerate() {
            let (token, head) = (index / heads.len(), index % heads.len());
            part.copy_from_slice(&heads[head][token * shared_groups..][..shared_groups]);
        }
    });
    all
}

struct Head<'a> {
    cache: &'a Cache,
    index: usize,
    width: usize,
}

impl Head<'_> {
    /// Replaces each query with its mixture of the first `length` values.
    #[inline(always)]
    fn attend(&self, lengths: &[usize], queries: &mut [Input]) {
        let (count, positions) = (lengths.len(), lengths[lengths.len() - 1].next_multiple_of(GROUP));
        let page_scores = PAGE_TOKENS / LANES * count;
        let mut scores = vec![[0.0; LANES]; positions / LANES * count];
        for (page, scores) in self.cache.pages.iter().zip(scores.chunks_mut(page_scores)) {
            page.keys.add_products(
                Page::key_tiles(self.index, scores.len() / count * LANES),
                queries,
                scores,
            );
        }
        let mut totals = vec![0.0; count];
        for (query, total) in totals.iter_mut().enumerate() {
            *total = self.weigh(&mut scores[query..], count, lengths[query]);
        }

        let (tiles, mut weights) = (self.width / LANES, Vec::with_capacity(count * PAGE_TOKENS / GROUP));
        let mut mixtures = vec![[0.0; LANES]; tiles * count];
        for (page, scores) in self.cache.pages.iter().zip(scores.chunks(page_scores)) {
            let scales = &page.value_scales[self.index].as_chunks::<GROUP>().0[..scores.len() / count / 2];
            weights.clear();
            for query in 0..count {
                for (group, scales) in scales.iter().enumerate() {
                    let mut numbers = joined(scores, count, query, group);
                    numbers.iter_mut().zip(scales).for_each(|(number, scale)| *number *= scale);
                    weights.push(Input::fit(&numbers));
                }
            }
            page.values.add_products(self.index * tiles..(self.index + 1) * tiles, &weights, &mut mixtures);
        }
        for (query, inputs) in queries.chunks_mut(self.width / GROUP).enumerate() {
            for (group, input) in inputs.iter_mut().enumerate() {
                let mut numbers = joined(&mixtures, count, query, group);
                numbers.iter_mut().for_each(|number| *number /= totals[query]);
                *input = Input::fit(&numbers);
            }
        }
    }

    /// Turns every `stride`th tile of scores into the terms of a softmax, and returns their sum.
    #[inline(always)]
    fn weigh(&self, scores: &mut [Lanes], stride: usize, length: usize) -> f32 {
        let (tiles, mut highest) = (scores.len().div_ceil(stride), [f32::MIN; LANES]);
        for tile in length / LANES..tiles {
            scores[tile * stride][length.saturating_sub(tile * LANES)..].fill(f32::MIN);
        }
        for tile in 0..tiles {
            for (highest, &score) in highest.iter_mut().zip(&scores[tile * stride]) {
                *highest = if score > *highest { score } else { *highest };
            }
        }
        let (highest, scale) =
            (highest.into_iter().fold(f32::MIN, f32::max), (self.width as f32).sqrt().recip());
        let mut totals = [0.0; LANES];
        for tile in 0..tiles {
            for (total, score) in totals.iter_mut().zip(&mut scores[tile * stride]) {
                let power = (*score - highest) * scale;
                // Smaller terms count for nothing, and would slow the processor once they were subnormal.
                *score = if power > -30.0 { exp(power) } else { 0.0 };
                *total += *score;
            }
        }
        totals.iter().sum()
    }
}

/// A query's group of numbers, from sums that are ordered by tile and then by query.
#[inline(always)]
fn joined(sums: &[Lanes], count: usize, query: usize, group: usize) -> [f32; GROUP] {
    bytemuck::cast([sums[2 * group * count + query], sums[(2 * group + 1) * count + query]])
}
