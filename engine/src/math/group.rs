//! Numbers are kept as small integers, in groups that share a scale.

use fearless_simd::{Level, dispatch};

use super::{largest_magnitude, vector::ROUNDER};

pub const GROUP: usize = 32;

/// The largest integer for which a group's sum of products still fits 32 bits.
pub const WIDEST: i16 = 8191;

/// Part of a matrix's row. Each number is `scale * value + offset`.
#[derive(Clone, Copy, Default)]
pub struct Group {
    pub values: [i16; GROUP],
    pub scale: f32,
    pub offset: f32,
}

impl Group {
    /// Rounds to integers within `limit` either side of zero.
    #[inline(always)]
    pub fn fit(numbers: &[f32; GROUP], limit: i16) -> Self {
        Self::with_scale(numbers, largest_magnitude(numbers) / f32::from(limit))
    }

    #[inline(always)]
    pub fn with_scale(numbers: &[f32; GROUP], scale: f32) -> Self {
        let inverse = if scale > f32::MIN_POSITIVE { scale.recip() } else { 0.0 };
        let mut values = [0; GROUP];
        for (value, number) in values.iter_mut().zip(numbers) {
            *value = (number * inverse + ROUNDER).to_bits() as i16;
        }
        Self { values, scale, offset: 0.0 }
    }
}

/// Part of a vector that a matrix is multiplied by.
#[derive(Clone, Copy, Default)]
pub struct Input {
    /// Two 16-bit values each.
    pub pairs: [i32; GROUP / 2],
    pub scale: f32,
    /// Of its numbers, for a group's offset to multiply.
    pub sum: f32,
}

impl Input {
    #[inline(always)]
    pub fn fit(numbers: &[f32; GROUP]) -> Self {
        let Group { values, scale, .. } = Group::fit(numbers, WIDEST);
        let sum: i32 = values.iter().map(|&value| i32::from(value)).sum();
        Self { pairs: bytemuck::cast(values), scale, sum: sum as f32 * scale }
    }
}

pub fn to_inputs(numbers: &[f32], inputs: &mut [Input]) {
    dispatch!(Level::new(), _ => {
        for (input, numbers) in inputs.iter_mut().zip(numbers.as_chunks().0) {
            *input = Input::fit(numbers);
        }
    });
}
