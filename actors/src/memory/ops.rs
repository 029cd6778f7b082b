//! The ops through which turns and sessions reach the notes. No link can call them.

use mountbus_protocol::{Op, SessionId};
use serde::{Deserialize, Serialize};

pub const IN_USE: Op<(), InUse> = Op::new("in_use");
/// Deletes the notes that were saved from a session.
pub const FORGET: Op<SessionId, ()> = Op::new("forget");

#[derive(Serialize, Deserialize)]
pub struct InUse {
    /// The user keeps notes, in whichever project, or has chosen a depth.
    pub at_all: bool,
    /// There are notes to recall in the caller's project.
    pub here: bool,
}
