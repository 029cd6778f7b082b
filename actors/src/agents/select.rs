//! Which running turn a `$cancel` or a `$resume` means.

use std::sync::Arc;

use mountbus_protocol::{builtin::Select, sessions};
use mountbus_runtime::{Call, Code, Result};

use super::{
    turn::Turn,
    turns::{Turns, ambiguous},
};
use crate::session_state::ops::{NAMESAKES, TARGET};

/// Two clients may use the same request id, so a late `$cancel` from one must not stop the other's turn.
pub async fn running(turns: &Turns, select: &Select, call: &Call) -> Result<Option<Arc<Turn>>> {
    let Some(turn) = turns.find(&call.caller().user, select)? else { return Ok(None) };
    if let (None, Some(id), Some(request)) = (&select.turn_id, &select.request_id, turn.request.clone()) {
        let namesakes = call.bus().ask(sessions::MOUNT, NAMESAKES, request).await?;
        if namesakes
            .iter()
            .any(|other| select.session_id.as_ref().is_none_or(|session| *session == other.session))
        {
            return Err(ambiguous(id));
        }
    }
    match within_reach(turn, call).await {
        Err(error) if error.code == Code::NoSuchSession => Ok(None),
        turn => turn.map(Some),
    }
}

/// The same user may have started it with a wider token.
pub async fn within_reach(turn: Arc<Turn>, call: &Call) -> Result<Arc<Turn>> {
    if !call.caller().is_owner() {
        call.bus().ask(sessions::MOUNT, TARGET, turn.admitted().await?.session).await?;
    }
    Ok(turn)
}
