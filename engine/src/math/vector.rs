//! Plain loops, written so that the compiler makes vector instructions of them.

use std::f32::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};

use fearless_simd::{Level, dispatch};

use super::LANES;

/// Added to a small number, it leaves the nearest integer in the low bits of the sum.
pub const ROUNDER: f32 = 12_582_912.0;

/// It is not finite if any of them is not.
#[inline(always)]
pub fn largest_magnitude(numbers: &[f32]) -> f32 {
    f32::from_bits(numbers.iter().fold(0, |largest, number| number.abs().to_bits().max(largest)))
}

/// Within a few parts in a million.
#[inline(always)]
pub fn exp(x: f32) -> f32 {
    let x = x.clamp(-80.0, 80.0);
    let rounded = x * LOG2_E + ROUNDER;
    let rest = x - (rounded - ROUNDER) * LN_2;
    let series = 1.0 + rest * (1.0 + rest * (0.5 + rest * (1.0 / 6.0 + rest * (1.0 / 24.0 + rest / 120.0))));
    series * f32::from_bits(rounded.to_bits().wrapping_add(127) << 23)
}

/// RMSNorm.
pub fn normalise(numbers: &mut [f32], weights: &[f32], epsilon: f32) {
    dispatch!(Level::new(), _ => {
        let mut squares = [0.0; LANES];
        for lanes in numbers.as_chunks::<LANES>().0 {
            for (square, number) in squares.iter_mut().zip(lanes) {
                *square += number * number;
            }
        }
        let scale = (squares.iter().sum::<f32>() / numbers.len() as f32 + epsilon).sqrt().recip();
        for (number, weight) in numbers.iter_mut().zip(weights) {
            *number *= scale * weight;
        }
    });
}

/// SwiGLU.
pub fn gate(numbers: &mut [f32], gates: &[f32]) {
    dispatch!(Level::new(), _ => {
        for (number, &gate) in numbers.iter_mut().zip(gates) {
            *number *= gate / (1.0 + exp(-gate));
        }
    });
}

/// GELU, by Abramowitz and Stegun's formula 7.1.26 for the error function.
pub fn gelu(numbers: &mut [f32]) {
    dispatch!(Level::new(), _ => {
        for number in numbers.iter_mut() {
            let x = number.abs() * FRAC_1_SQRT_2;
            let t = (1.0 + 0.327_591_1 * x).recip();
            let series = 0.254_829_6 + t * (-0.284_496_72 + t * (1.421_413_8 + t * (-1.453_152_1 + t * 1.061_405_4)));
            // Held where it counts for nothing, so that it never becomes subnormal.
            let tail = t * series * exp((-x * x).max(-30.0));
            *number = number.max(0.0) - 0.5 * number.abs() * tail;
        }
    });
}

pub fn add(sums: &mut [f32], more: &[f32]) {
    sums.iter_mut().zip(more).for_each(|(sum, more)| *sum += more);
}
