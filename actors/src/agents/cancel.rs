//! `$cancel`. It answers once the turn has ended, so the session is free for the next prompt.

use futures::future::join_all;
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

pub async fn all_of(turns: &Turns, token_id: &str) -> Cancelled {
    let theirs = turns.started_with(token_id);
    theirs.iter().for_each(|turn| turn.stop(Reason::Cancelled));
    let reasons = join_all(theirs.iter().map(|turn| turn.ended())).await;
    Cancelled { cancelled: reasons.contains(&Reason::Cancelled) }
}
