//! A matrix in the layout that the kernel reads.

use std::ops::Range;

use fearless_simd::{Level, dispatch};
use memmap2::MmapMut;
use rayon::prelude::*;

use super::{
    GROUP, Group, Input, LANES, Lanes,
    kernel::{Line, add_products},
};
use crate::{Error, Result};

const TILES_PER_TASK: usize = 4;

/// The width of a value.
#[derive(Clone, Copy, Debug)]
pub enum Bits {
    Four = 4,
    Eight = 8,
    Sixteen = 16,
}

pub struct Matrix {
    pub rows: usize,
    groups: usize,
    bits: Bits,
    /// Mapped, so that it is aligned, and goes back to the system when it is dropped.
    lines: MmapMut,
    /// What each row's scales and offsets are multiples of.
    units: Vec<Lanes>,
}

pub struct TileMut<'a> {
    bits: Bits,
    lines: &'a mut [Line],
    units: &'a mut Lanes,
}

impl Matrix {
    pub fn bytes(rows: usize, columns: usize, bits: Bits) -> usize {
        rows.div_ceil(LANES) * (columns / GROUP) * (bits as usize + 1) * size_of::<Line>()
    }

    pub fn zeroed(rows: usize, columns: usize, bits: Bits) -> Result<Self> {
        let bytes = Self::bytes(rows, columns, bits);
        let refused = |_| Error::OutOfMemory { needed_bytes: bytes as u64, free_bytes: 0 };
        let lines = MmapMut::map_anon(bytes).map_err(refused)?;
        Ok(Self {
            rows,
            groups: columns / GROUP,
            bits,
            lines,
            units: vec![[0.0; LANES]; rows.div_ceil(LANES)],
        })
    }

    /// A matrix of plain 16-bit integers, to be filled by [`set_column`](Self::set_column).
    pub fn of_integers(rows: usize, columns: usize) -> Result<Self> {
        let mut matrix = Self::zeroed(rows, columns, Bits::Sixteen)?;
        matrix.units.fill([1.0; LANES]);
        let lines: &mut [Line] = bytemuck::cast_slice_mut(&mut matrix.lines);
        lines.iter_mut().step_by(Bits::Sixteen as usize + 1).for_each(|header| header.fill(1));
        Ok(matrix)
    }

    pub fn set_column(&mut self, column: usize, first_row: usize, values: &[i16; GROUP]) {
        let (tile_lines, group_lines) = (self.tile_lines(), Bits::Sixteen as usize + 1);
        let lines: &mut [[[i16; 2]; LANES]] = bytemuck::cast_slice_mut(&mut self.lines);
        for (tile, values) in (first_row / LANES..).zip(values.chunks(LANES)) {
            let line = &mut lines[tile * tile_lines + column / GROUP * group_lines + 1 + column % GROUP / 2];
            line.iter_mut().zip(values).for_each(|(pair, &value)| pair[column % 2] = value);
        }
    }

    pub fn copy_from(&mut self, other: &Self) {
        self.lines.copy_from_slice(&other.lines);
        self.units.copy_from_slice(&other.units);
    }

    fn tile_lines(&self) -> usize {
        self.groups * (self.bits as usize + 1)
    }

    fn tile(&self, index: usize) -> &[Line] {
        &bytemuck::cast_slice(&self.lines)[index * self.tile_lines()..][..self.tile_lines()]
    }

    pub fn tiles_mut(&mut self) -> impl IndexedParallelIterator<Item = TileMut<'_>> {
        let (bits, tile_lines) = (self.bits, self.tile_lines());
        let tiles = bytemuck::cast_slice_mut(&mut self.lines).par_chunks_mut(tile_lines);
        tiles.zip(&mut self.units).map(move |(lines, units)| TileMut { bits, lines, units })
    }

    pub fn set_row(&mut self, row: usize, groups: &[Group]) {
        let (tile, tile_lines) = (row / LANES, self.tile_lines());
        let lines = &mut bytemuck::cast_slice_mut(&mut self.lines)[tile * tile_lines..][..tile_lines];
        TileMut { bits: self.bits, lines, units: &mut self.units[tile] }.set_row(row % LANES, groups);
    }

    pub fn row(&self, row: usize) -> impl Iterator<Item = f32> {
        let (bits, lane, unit) = (self.bits as usize, row % LANES, self.units[row / LANES][row % LANES]);
        self.tile(row / LANES).chunks(bits + 1).flat_map(move |lines| {
            let [scale, offset] = bytemuck::cast::<_, [i16; 2]>(lines[0][lane]).map(f32::from);
            (0..GROUP).map(move |column| {
                let (field, line) = (column / 2 / bits, column / 2 % bits);
                let word = bytemuck::cast::<_, [i16; 2]>(lines[1 + line][lane])[column % 2];
                (f32::from(word << (16 - bits * (field + 1)) >> (16 - bits)) * scale + offset) * unit
            })
        })
    }

    /// Adds the products of some tiles and some vectors to `sums`, which is ordered by tile, and then by vector.
    pub fn add_products(&self, tiles: Range<usize>, inputs: &[Input], sums: &mut [Lanes]) {
        self.add_products_at(Level::new(), tiles, inputs, sums);
    }

    fn add_products_at(&self, level: Level, tiles: Range<usize>, inputs: &[Input], sums: &mut [Lanes]) {
        let vectors = sums.len() / tiles.len();
        for (index, sums) in tiles.zip(sums.chunks_mut(vectors)) {
            let (tile, units) = (self.tile(index), &self.units[index]);
            match self.bits {
                Bits::Four => dispatch!(level, simd => add_products::<_, 4>(simd, tile, units, inputs, sums)),
                Bits::Eight => {
                    dispatch!(level, simd => add_products::<_, 8>(simd, tile, units, inputs, sums))
                }
                Bits::Sixteen => {
                    dispatch!(level, simd => add_products::<_, 16>(simd, tile, units, inputs, sums))
                }
            }
        }
    }
}

impl TileMut<'_> {
    pub fn set_row(&mut self, lane: usize, groups: &[Group]) {
        match self.bits {
            Bits::Four => self.pack::<4>(lane, groups),
            Bits::Eight => self.pack::<8>(lane, groups),
            Bits::Sixteen => self.pack::<16>(lane, groups),
        }
    }

    fn pack<const BITS: usize>(&mut self, lane: usize, groups: &[Group]) {
        let largest =
            groups.iter().fold(0.0, |largest, group| group.scale.abs().max(group.offset.abs()).max(largest));
        let unit = largest / f32::from(i16::MAX);
        self.units[lane] = unit;
        for (group, lines) in groups.iter().zip(self.lines.chunks_exact_mut(BITS + 1)) {
            let header =
                [group.scale, group.offset].map(|number| (number / unit + 0.5f32.copysign(number)) as i16);
            lines[0][lane] = bytemuck::cast(header);
            let mut words = [0u16; GROUP];
            for (field, values) in group.values.chunks_exact(2 * BITS).enumerate() {
                for (word, &value) in words.iter_mut().zip(values) {
                    *word |= (value as u16 & u16::MAX >> (16 - BITS)) << (field * BITS);
                }
            }
            for (line, pair) in lines[1..].iter_mut().zip(bytemuck::cast::<_, Line>(words)) {
                line[lane] = pair;
            }
        }
    }
}

/// The product with each of the vectors in `inputs`, one after another, made on all the pool's threads.
pub fn multiply(matrix: &Matrix, inputs: &[Input]) -> Vec<f32> {
    let vectors = inputs.len() / matrix.groups;
    let mut sums = vec![[0.0; LANES]; matrix.units.len() * vectors];
    sums.par_chunks_mut(TILES_PER_TASK * vectors).enumerate().for_each(|(task, sums)| {
        let first = task * TILES_PER_TASK;
        matrix.add_products(first..first + sums.len() / vectors, inputs, sums);
    });
    let mut products = vec![0.0; matrix.rows * vectors];
    products.par_chunks_mut(matrix.rows).enumerate().for_each(|(vector, product)| {
        for (part, sums) in product.chunks_mut(LANES).zip(sums[vector..].iter().step_by(vectors)) {
            part.copy_from_slice(&sums[..part.len()]);
        }
    });
    products
}

#[cfg(test)]
mod tests {
    use super::{super::WIDEST, *};

    #[test]
    fn every_instruction_set_here_agrees_with_plain_arithmetic() {
        const VECTORS: usize = 15;
        let best = Level::new();
        let mut levels = vec![best, Level::baseline()];
        #[cfg(target_arch = "x86_64")]
        levels.extend(best.as_avx2().map(Level::Avx2).into_iter().chain(best.as_sse4_2().map(Level::Sse4_2)));
        let mut random = fastrand::Rng::with_seed(1);
        let mut numbers = || std::array::from_fn::<_, GROUP, _>(|_| random.f32() - 0.5);
        for (bits, limit) in [(Bits::Four, 7), (Bits::Eight, 127), (Bits::Sixteen, WIDEST)] {
            let rows =
                [(); LANES].map(|()| [0.1, -0.2].map(|offset| (offset, Group::fit(&numbers(), limit))));
            let rows =
                rows.map(|row| row.map(|(offset, group)| Group { offset: offset * group.scale, ..group }));
            let vectors = [(); VECTORS].map(|()| [numbers(), numbers()]);
            let inputs: Vec<_> = vectors.as_flattened().iter().map(Input::fit).collect();
            let mut matrix = Matrix::zeroed(LANES, 2 * GROUP, bits).unwrap();
            rows.iter().enumerate().for_each(|(row, groups)| matrix.set_row(row, groups));
            for (&level, row) in levels.iter().flat_map(|level| (0..LANES).map(move |row| (level, row))) {
                let mut sums = [[0.0; LANES]; VECTORS];
                matrix.add_products_at(level, 0..1, &inputs, &mut sums);
                let plain = rows[row]
                    .map(|group| group.values.map(|value| f32::from(value) * group.scale + group.offset));
                assert!(
                    matrix
                        .row(row)
                        .zip(plain.as_flattened())
                        .all(|(read, plain)| (read - plain).abs() < 1e-4)
                );
                for (vector, sums) in vectors.iter().zip(sums) {
                    let expected: f32 =
                        plain.as_flattened().iter().zip(vector.as_flattened()).map(|(a, b)| a * b).sum();
                    assert!(
                        (sums[row] - expected).abs() < 1e-3,
                        "{level:?}, {bits:?}: {} for {expected}",
                        sums[row]
                    );
                }
            }
        }
    }
}
