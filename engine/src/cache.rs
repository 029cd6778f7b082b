//! The keys and values of the tokens that have been read. Conversations that begin alike share their pages.

use std::{ops::Range, sync::Arc};

use crate::{
    Result,
    file::Shape,
    math::{Bits, GROUP, Group, LANES, Matrix, WIDEST, largest_magnitude},
    memory::{Budget, Claim},
};

pub const PAGE_TOKENS: usize = 128;

#[derive(Default)]
pub struct Cache {
    pub tokens: Vec<u32>,
    pub pages: Vec<Arc<Page>>,
}

/// For every *head*, which here counts through all the shared heads of all the layers.
pub struct Page {
    /// A row for each head and position.
    pub keys: Matrix,
    /// A row for each head and dimension, and a column for each position.
    pub values: Matrix,
    /// Of each head's columns of `values`.
    pub value_scales: Vec<[f32; PAGE_TOKENS]>,
    _memory: Claim,
}

impl Page {
    fn new(shape: &Shape, budget: &Budget) -> Result<Self> {
        let (heads, width) = (shape.layers * shape.shared_heads, shape.head_width);
        Ok(Self {
            _memory: budget.claim(2 * Matrix::bytes(heads * PAGE_TOKENS, width, Bits::Sixteen) as u64)?,
            keys: Matrix::zeroed(heads * PAGE_TOKENS, width, Bits::Sixteen)?,
            values: Matrix::of_integers(heads * width, PAGE_TOKENS)?,
            value_scales: vec![[0.0; PAGE_TOKENS]; heads],
        })
    }

    /// The tiles of `keys` that hold a head's first `positions`.
    pub fn key_tiles(head: usize, positions: usize) -> Range<usize> {
        head * PAGE_TOKENS / LANES..(head * PAGE_TOKENS + positions) / LANES
    }
}

impl Cache {
    pub fn shared_length(&self, tokens: &[u32]) -> usize {
        self.tokens.iter().zip(tokens).take_while(|(cached, token)| cached == token).count()
    }

    pub fn prefix(&self, length: usize) -> Self {
        Self {
            tokens: self.tokens[..length].to_vec(),
            pages: self.pages[..length.div_ceil(PAGE_TOKENS)].to_vec(),
        }
    }

    /// Makes the pages that `more` tokens will be written to this cache's own.
    pub fn make_room(&mut self, more: usize, shape: &Shape, budget: &Budget) -> Result<()> {
        if let Some(shared) = self.pages.get_mut(self.tokens.len() / PAGE_TOKENS)
            && Arc::strong_count(shared) > 1
        {
            let mut own = Page::new(shape, budget)?;
            own.keys.copy_from(&shared.keys);
            own.values.copy_from(&shared.values);
            own.value_scales.copy_from_slice(&shared.value_scales);
            *shared = Arc::new(own);
        }
        while self.pages.len() * PAGE_TOKENS < self.tokens.len() + more {
            self.pages.push(Arc::new(Page::new(shape, budget)?));
        }
        Ok(())
    }

    pub fn write(&mut self, head: usize, position: usize, key: &[f32], value: &[f32]) {
        let page = Arc::get_mut(&mut self.pages[position / PAGE_TOKENS]).expect("room was made");
        let column = position % PAGE_TOKENS;
        let groups: Vec<_> = key.as_chunks().0.iter().map(|numbers| Group::fit(numbers, WIDEST)).collect();
        page.keys.set_row(head * PAGE_TOKENS + column, &groups);
        let scale = largest_magnitude(value) / f32::from(WIDEST);
        page.value_scales[head][column] = scale;
        for (row, numbers) in (head * value.len()..).step_by(GROUP).zip(value.as_chunks().0) {
            page.values.set_column(column, row, &Group::with_scale(numbers, scale).values);
        }
    }
}
