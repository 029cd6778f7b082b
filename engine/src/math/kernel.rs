//! One tile of a matrix, times several vectors.
//!
//! For each group of columns a tile has a header line and then `BITS` lines of values. A line has 32 bits for each
//! row. In the header they are the group's scale and offset, in the row's unit. In the others they are two 16-bit
//! words of `16 / BITS` values each: field `f` of line `l` holds columns `2 * (f * BITS + l)` and the next.

use fearless_simd::{f32x16, i16x32, i32x16, prelude::*};

use super::{Input, LANES, Lanes};

pub type Line = [i32; LANES];

/// Adds the products to `sums`, which has an entry for each of the vectors in `inputs`. They may be shorter than
/// the rows.
#[inline(always)]
pub fn add_products<S: Simd, const BITS: usize>(
    simd: S,
    tile: &[Line],
    units: &Lanes,
    mut inputs: &[Input],
    mut sums: &mut [Lanes],
) {
    let groups = inputs.len() / sums.len();
    while !sums.is_empty() {
        // As many at once as the registers hold.
        let done = match sums.len() {
            8.. if S::i32s::LEN >= LANES => at_once::<S, BITS, 8>(simd, tile, units, inputs, groups, sums),
            4.. => at_once::<S, BITS, 4>(simd, tile, units, inputs, groups, sums),
            2.. => at_once::<S, BITS, 2>(simd, tile, units, inputs, groups, sums),
            _ => at_once::<S, BITS, 1>(simd, tile, units, inputs, groups, sums),
        };
        (inputs, sums) = (&inputs[done * groups..], &mut sums[done..]);
    }
}

#[inline(always)]
fn at_once<S: Simd, const BITS: usize, const VECTORS: usize>(
    simd: S,
    tile: &[Line],
    units: &Lanes,
    inputs: &[Input],
    groups: usize,
    sums: &mut [Lanes],
) -> usize {
    let vectors: [&[Input]; VECTORS] = std::array::from_fn(|vector| &inputs[vector * groups..][..groups]);
    let mut totals = [f32x16::splat(simd, 0.0); VECTORS];
    for (group, lines) in (0..groups).zip(tile.chunks_exact(BITS + 1)) {
        let mut products = [i32x16::splat(simd, 0); VECTORS];
        for line in 0..BITS {
            let words: i16x32<S> = i32x16::load_array_ref(simd, &lines[1 + line]).bitcast();
            for field in 0..16 / BITS {
                let values = (words << (16 - BITS * (field + 1)) as u32) >> (16 - BITS) as u32;
                for (product, vector) in products.iter_mut().zip(vectors) {
                    let pair: i16x32<S> =
                        i32x16::splat(simd, vector[group].pairs[field * BITS + line]).bitcast();
                    *product += values.pairwise_dot_product(pair);
                }
            }
        }
        let header = i32x16::load_array_ref(simd, &lines[0]);
        let (scale, offset): (f32x16<S>, f32x16<S>) =
            (((header << 16) >> 16).to_float(), (header >> 16).to_float());
        for index in 0..VECTORS {
            let (input, product) = (&vectors[index][group], products[index].to_float::<f32x16<S>>());
            totals[index] = product.mul_add(scale * input.scale, offset.mul_add(input.sum, totals[index]));
        }
    }
    for (sum, total) in sums.iter_mut().zip(totals) {
        total
            .mul_add(f32x16::load_array_ref(simd, units), f32x16::load_array_ref(simd, sum))
            .store_array(sum);
    }
    VECTORS
}
