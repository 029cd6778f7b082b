//! `$cancel`. It answers once the turn has ended, so the session is free for the next prompt.

use mountbus_protocol::{
    Reason,
    builtin::{Cancelled, Select},
    sessions,
};
use mountbus_runtime::{Call, Code, Result};

use super::{select, turns::Turns};
use crate::session_state::ops::FIND;

pub async fn cancel(turns: &Turns, select: Select, call: &Call) -> Result<Cancelled> {
    if let Some(turn) = select::running(turns, &select, call).await? {
        turn.stop(Reason::Cancelled);
        return Ok(Cancelled { cancelled: turn.ended().await == Reason::Cancelled });
    }
    // Being too late is no error. Naming a turn that never was is one.
    match call.bus().ask(sessions::MOUNT, FIND, select).await {
        Err(error) if error.code != Code::Ambiguous => Err(error),
        _ => Ok(Cancelled { cancelled: false }),
    }
}
