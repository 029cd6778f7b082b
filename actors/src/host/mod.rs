//! Tools that act on this machine.

pub mod files;
pub mod shell;
pub mod terminal;
