//! `$resume`: from memory while the turn runs, and from the store after that.

use mountbus_protocol::{
    Numbered,
    agents::{Ack, Resume},
    sessions,
};
use mountbus_runtime::{Call, Result, Streamed};

use super::{select, turn::Turn, turns::Turns};
use crate::session_state::ops::FIND;

pub async fn resume(
    turns: &Turns,
    Resume { turn: select, after }: Resume,
    call: &Call,
) -> Result<Streamed<Ack, Numbered>> {
    let user = &call.caller().user;
    loop {
        if let Some(running) = select::running(turns, &select, call).await? {
            return running.watch(after).await;
        }
        let stored = call.bus().ask(sessions::MOUNT, FIND, select.clone()).await?;
        // The turn may have begun while the store was being read.
        if turns.find(user, &select)?.is_none() {
            let ended = Turn::new(user.clone(), None);
            turns.restore(&ended, stored);
            return ended.watch(after).await;
        }
    }
}
