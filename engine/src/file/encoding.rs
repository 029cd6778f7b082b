//! The ways that files store numbers.

use std::array::from_fn;

use crate::math::{Bits, GROUP, Group, WIDEST};

#[derive(Clone, Copy)]
pub enum Encoding {
    F32,
    F16,
    Bf16,
    Q4_0,
    Q4_1,
    Q5_0,
    Q5_1,
    Q8_0,
    Q4K,
    Q5K,
    Q6K,
}

impl Encoding {
    /// How many numbers are stored together, and in how many bytes.
    pub fn block(self) -> (usize, usize) {
        match self {
            Self::F32 => (1, 4),
            Self::F16 | Self::Bf16 => (1, 2),
            Self::Q4_0 => (32, 18),
            Self::Q4_1 => (32, 20),
            Self::Q5_0 => (32, 22),
            Self::Q5_1 => (32, 24),
            Self::Q8_0 => (32, 34),
            Self::Q4K => (256, 144),
            Self::Q5K => (256, 176),
            Self::Q6K => (256, 210),
        }
    }

    /// The width that its values have in memory.
    pub fn bits(self) -> Bits {
        match self {
            Self::F32 | Self::F16 | Self::Bf16 => Bits::Sixteen,
            Self::Q4_0 | Self::Q4_1 | Self::Q4K => Bits::Four,
            Self::Q5_0 | Self::Q5_1 | Self::Q8_0 | Self::Q5K | Self::Q6K => Bits::Eight,
        }
    }

    /// False if it is not an encoding of floats.
    #[inline(always)]
    pub fn read_floats(self, bytes: &[u8], numbers: &mut [f32]) -> bool {
        let (numbers, halves) = (numbers.iter_mut(), bytes.as_chunks::<2>().0);
        match self {
            Self::F32 => numbers
                .zip(bytes.as_chunks().0)
                .for_each(|(number, &bytes)| *number = f32::from_le_bytes(bytes)),
            Self::F16 => numbers.zip(halves).for_each(|(number, bytes)| *number = half(bytes)),
            Self::Bf16 => numbers.zip(halves).for_each(|(number, &bytes)| {
                *number = f32::from_bits(u32::from(u16::from_le_bytes(bytes)) << 16);
            }),
            _ => return false,
        }
        true
    }

    pub fn read_groups(self, row: &[u8], groups: &mut [Group]) {
        let (numbers, bytes) = self.block();
        let per_block = numbers.div_ceil(GROUP);
        for (block, groups) in
            row.chunks_exact(bytes * GROUP.div_ceil(numbers)).zip(groups.chunks_exact_mut(per_block))
        {
            for (index, group) in groups.iter_mut().enumerate() {
                *group = self.group(block, index);
            }
        }
    }

    #[inline(always)]
    fn group(self, block: &[u8], index: usize) -> Group {
        match self {
            Self::F32 | Self::F16 | Self::Bf16 => {
                let mut numbers = [0.0; GROUP];
                self.read_floats(block, &mut numbers);
                Group::fit(&numbers, WIDEST)
            }
            Self::Q8_0 => {
                let values = &block[2..][..GROUP];
                Group { values: from_fn(|at| (values[at] as i8).into()), scale: half(block), offset: 0.0 }
            }
            Self::Q4_0 => centred(nibbles(&block[2..]), 8, half(block), -8.0 * half(block)),
            Self::Q4_1 => centred(nibbles(&block[4..]), 8, half(block), half(&block[2..])),
            Self::Q5_0 => centred(five_bits(&block[2..]), 16, half(block), -16.0 * half(block)),
            Self::Q5_1 => centred(five_bits(&block[4..]), 16, half(block), half(&block[2..])),
            Self::Q4K => {
                let (scale, least) = k_scales(block, index);
                centred(k_nibbles(&block[16..], index), 8, scale, least)
            }
            Self::Q5K => {
                let ((scale, least), low) = (k_scales(block, index), k_nibbles(&block[48..], index));
                let high = &block[16..][..GROUP];
                centred(from_fn(|at| low[at] | (high[at] >> index & 1) << 4), 16, scale, least)
            }
            // It has a scale for every 16 values, so they are rounded again, to two more bits than they had.
            Self::Q6K => {
                let (side, quarter, scale) = (index / 4, index % 4, half(&block[208..]));
                let low = &block[64 * side + 32 * (quarter % 2)..][..GROUP];
                let high = &block[128 + 32 * side..][..GROUP];
                let scales = [0, 1].map(|part| scale * f32::from(block[192 + 2 * index + part] as i8));
                let value =
                    |at: usize| low[at] >> (4 * (quarter / 2)) & 15 | (high[at] >> (2 * quarter) & 3) << 4;
                Group::fit(&from_fn(|at| (f32::from(value(at)) - 32.0) * scales[at / 16]), i8::MAX.into())
            }
        }
    }
}

/// The 16-bit float that `bytes` begin with.
#[inline(always)]
fn half(bytes: &[u8]) -> f32 {
    let bits = u32::from(u16::from_le_bytes([bytes[0], bytes[1]]));
    let magnitude = match bits & 0x7fff {
        subnormal @ ..0x400 => subnormal as f32 / 16_777_216.0,
        0x7c00.. => f32::NAN,
        normal => f32::from_bits((normal << 13) + ((127 - 15) << 23)),
    };
    f32::from_bits(magnitude.to_bits() | (bits & 0x8000) << 16)
}

/// From values that count up from the number `least`.
#[inline(always)]
fn centred(values: [u8; GROUP], middle: i16, scale: f32, least: f32) -> Group {
    Group {
        values: values.map(|value| i16::from(value) - middle),
        scale,
        offset: least + scale * f32::from(middle),
    }
}

#[inline(always)]
fn nibbles(bytes: &[u8]) -> [u8; GROUP] {
    let bytes = &bytes[..16];
    from_fn(|at| bytes[at % 16] >> (4 * (at / 16)) & 15)
}

#[inline(always)]
fn five_bits(bytes: &[u8]) -> [u8; GROUP] {
    let low = nibbles(&bytes[4..]);
    from_fn(|at| low[at] | (bytes[at / 8] >> (at % 8) & 1) << 4)
}

#[inline(always)]
fn k_nibbles(bytes: &[u8], index: usize) -> [u8; GROUP] {
    let bytes = &bytes[GROUP * (index / 2)..][..GROUP];
    from_fn(|at| bytes[at] >> (4 * (index % 2)) & 15)
}

/// A group's scale and least number, which have six bits each.
#[inline(always)]
fn k_scales(block: &[u8], index: usize) -> (f32, f32) {
    let packed = &block[4..16];
    let (scale, least) = match index {
        ..4 => (packed[index] & 63, packed[index + 4] & 63),
        _ => (
            packed[index + 4] & 15 | packed[index - 4] >> 6 << 4,
            packed[index + 4] >> 4 | packed[index] >> 6 << 4,
        ),
    };
    (half(block) * f32::from(scale), -half(&block[2..]) * f32::from(least))
}
