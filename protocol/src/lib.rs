//! What mountbus speaks: mounts, frames, activity, errors, and the ops of the system mounts.
//!
//! These are plain values. Nothing here does I/O or knows how a frame travels.

mod activity;
mod error;
mod frame;
mod ids;
mod mount;
mod op;
mod pattern;

pub mod access;
pub mod agents;
pub mod approvals;
pub mod browsers;
pub mod builtin;
pub mod cluster;
pub mod config;
mod display;
pub mod health;
pub mod identity;
pub mod inbox;
pub mod inference;
pub mod local;
pub mod mcp;
pub mod memory;
pub mod mounts;
pub mod picker;
pub mod plans;
pub mod projects;
pub mod remote;
pub mod roster;
pub mod runs;
pub mod schema;
pub mod sessions;
pub mod terminal;
pub mod tools;
pub mod topics;
pub mod usage;

pub use activity::{Activity, Ending, Numbered, Reason, Summary, Usage};
pub use error::{Code, Error, Result};
pub use frame::{Answer, AnswerFrame, MAX_FRAME_BYTES, MAX_FRAME_DEPTH, Refusal, Request, check_shape};
pub use ids::{RequestId, SessionId, TurnId, UserId};
pub use mount::Mount;
pub use op::{Effect, Op, StreamOp};
pub use pattern::Pattern;
