//! A message that no prompt asked for: the greeting, or word from work in the background.

use std::time::Duration;

use futures::StreamExt;
use mountbus_protocol::{
    Activity, Mount, Reason, SessionId,
    agents::{self, Ack, RESUME, Resume},
    builtin::Select,
    sessions::{self, List, Unprompted},
};
use mountbus_runtime::{Bus, Code, Error, Result};
use tokio::time::timeout;
use uuid::Uuid;

use crate::agents::ops::{SAY, Say};

/// For a reply in the open chat to end. One that waits on a card may take days.
const PATIENCE: Duration = Duration::from_secs(20);
const MAX_BYTES: usize = 64 << 10;

/// Puts plain text in the agent's open chat in the caller's project, or else in a new one. It is on disk on return.
pub async fn deliver(bus: &Bus, agent: &Mount, text: &str) -> Result<Ack> {
    if text.trim().is_empty() || text.len() > MAX_BYTES {
        return Err(Error::new(
            Code::BadPayload,
            format_args!("a message has 1 to {MAX_BYTES} bytes of text"),
        ));
    }
    let say = |session: SessionId, is_new| {
        let activity = vec![Activity::Token { text: text.into() }, Activity::Done(Reason::Complete.into())];
        let kind = Unprompted::Background;
        bus.ask(
            agents::MOUNT,
            SAY,
            Say { agent: agent.clone(), session, is_new, kind, model: None, activity },
        )
    };
    let project = Some(bus.caller().project.clone().unwrap_or_default());
    let chats = List { target_key: Some(agent.clone()), project, ..List::default() };
    let chats = bus.ask(sessions::MOUNT, sessions::LIST, chats).await?.sessions;
    if let Some(open) = chats.into_iter().find(|chat| !chat.closed) {
        let mut said = say(open.session_id.clone(), false).await;
        if said.as_ref().is_err_and(|error| error.code == Code::Busy) {
            _ = timeout(PATIENCE, until_answered(bus, open.session_id.clone())).await;
            said = say(open.session_id, false).await;
        }
        if !said
            .as_ref()
            .is_err_and(|error| matches!(error.code, Code::Busy | Code::Closed | Code::NoSuchSession))
        {
            return said;
        }
    }
    say(Uuid::now_v7().into(), true).await
}

async fn until_answered(bus: &Bus, session: SessionId) -> Result<()> {
    let turn = Select { session_id: Some(session), ..Select::default() };
    bus.stream(agents::MOUNT, RESUME, Resume { turn, after: 0 }).await?.count().await;
    Ok(())
}
