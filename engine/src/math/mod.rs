//! The arithmetic. Every product, of weights or of the attention cache, goes through the one integer kernel in
//! `kernel.rs`, which is compiled for each kind of vector instructions and chosen at run time.

mod group;
mod kernel;
mod matrix;
mod vector;

pub use group::{GROUP, Group, Input, WIDEST, to_inputs};
pub use matrix::{Bits, Matrix, multiply};
pub use vector::{add, exp, gate, gelu, largest_magnitude, normalise};

/// The rows of a matrix that are multiplied at once: a *tile*.
pub const LANES: usize = 16;

/// A number for each row of a tile.
pub type Lanes = [f32; LANES];
