use std::{fs::File, os::unix::fs::FileExt, sync::Arc};

use rayon::prelude::*;

use super::encoding::Encoding;
use crate::{
    Error, Result,
    math::{GROUP, Group, LANES, Matrix},
};

/// Where some weights are on disk.
pub struct Tensor {
    name: String,
    /// The outermost first.
    pub dimensions: Vec<usize>,
    encoding: Encoding,
    file: Arc<File>,
    start: u64,
    bytes: usize,
}

impl Tensor {
    /// Fails unless it lies within the file.
    pub fn new(
        name: &str,
        dimensions: Vec<usize>,
        encoding: Encoding,
        file: &Arc<File>,
        start: u64,
    ) -> Result<Self> {
        let (numbers, bytes) = encoding.block();
        let count = dimensions.iter().try_fold(1usize, |count, &size| count.checked_mul(size));
        let bytes = count
            .filter(|&count| count > 0 && dimensions.last().unwrap_or(&1).is_multiple_of(numbers))
            .and_then(|count| (count / numbers).checked_mul(bytes))
            .ok_or_else(|| Error::damaged(format_args!("its tensor {name} has the shape {dimensions:?}")))?;
        if start.saturating_add(bytes as u64) > file.metadata()?.len() {
            return Err(Error::damaged(format_args!("its file ends before its tensor {name} does")));
        }
        Ok(Self { name: name.into(), dimensions, encoding, file: file.clone(), start, bytes })
    }

    pub fn memory_bytes(&self) -> u64 {
        match self.dimensions[..] {
            [rows, columns] => Matrix::bytes(rows, columns, self.encoding.bits()) as u64,
            _ => self.bytes as u64,
        }
    }

    pub fn vector(&self) -> Result<Vec<f32>> {
        let mut bytes = vec![0; self.bytes];
        self.file.read_exact_at(&mut bytes, self.start)?;
        let mut numbers = vec![0.0; self.dimensions.iter().product()];
        if !self.encoding.read_floats(&bytes, &mut numbers) {
            return Err(Error::unsupported(format_args!("its tensor {} is quantised", self.name)));
        }
        if numbers.iter().all(|number| number.is_finite()) { Ok(numbers) } else { Err(self.not_numbers()) }
    }

    pub fn matrix(&self) -> Result<Matrix> {
        let (rows, columns) = (self.dimensions[0], self.dimensions[1]);
        let (mut matrix, row_bytes) =
            (Matrix::zeroed(rows, columns, self.encoding.bits())?, self.bytes / rows);
        let scratch = || (vec![0; LANES * row_bytes], vec![Group::default(); columns / GROUP]);
        matrix.tiles_mut().enumerate().try_for_each_init(scratch, |(bytes, groups), (index, mut tile)| {
            let bytes = &mut bytes[..LANES.min(rows - index * LANES) * row_bytes];
            self.file.read_exact_at(bytes, self.start + (index * LANES * row_bytes) as u64)?;
            for (lane, row) in bytes.chunks(row_bytes).enumerate() {
                self.encoding.read_groups(row, groups);
                if !groups.iter().all(|group| group.scale.is_finite() && group.offset.is_finite()) {
                    return Err(self.not_numbers());
                }
                tile.set_row(lane, groups);
            }
            Ok(())
        })?;
        Ok(matrix)
    }

    fn not_numbers(&self) -> Error {
        Error::damaged(format_args!("its tensor {} holds values that are not numbers", self.name))
    }
}
