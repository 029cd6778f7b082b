//! `move`: a message that went to the wrong topic is asked again in the right one.

use mountbus_protocol::{
    TurnId,
    agents::{self, Ack, PROMPT, Prompt},
    builtin::{CANCEL, Select},
    inference::Role,
    sessions::{self, CLOSE, Close, Transcript},
    topics::Move,
};
use mountbus_runtime::{Bus, Code, Error, Result};

use super::reports::is_moved;
use crate::session_state::ops::{WITHDRAW, read_turns};

pub async fn move_message(bus: &Bus, Move { turn_id, to }: Move) -> Result<Ack> {
    let TurnId { session: from, number } = &turn_id;
    let Transcript { session, model, messages, .. } = read_turns(bus, from, 1, Some(*number)).await?;
    let asked = messages.first().filter(|first| first.turn == *number && first.role == Role::User);
    let asked =
        asked.ok_or_else(|| Error::new(Code::NoSuchTurn, format_args!("you sent no message {turn_id}")))?;
    let refusal = match &to {
        _ if is_moved(&messages) => Some("has been moved already"),
        _ if session.ephemeral => Some("is in an ephemeral chat, which has no topics"),
        None if session.turns == 1 => Some("is a topic of its own already"),
        Some(to) if to == from => Some("is in that topic already"),
        Some(to) if read_turns(bus, to, 0, None).await?.session.project != session.project => {
            Some("cannot move to another project")
        }
        _ => None,
    };
    if let Some(why) = refusal {
        return Err(Error::new(Code::BadPayload, format_args!("message {turn_id} {why}")));
    }

    // Asked first, so that a refusal leaves everything as it was.
    let prompt = Prompt {
        text: asked.text.clone(),
        attachments: asked.attachments.clone(),
        target: Some(session.target_key.to_string()),
        model: model.filter(|_| to.is_none()),
        session_id: to,
        project: session.project,
        route: Some(false),
        ..Prompt::default()
    };
    let ack = bus.stream(agents::MOUNT, PROMPT, prompt).await?.ack.clone();
    _ = bus.ask(agents::MOUNT, CANCEL, Select { turn_id: Some(turn_id.clone()), ..Select::default() }).await;
    bus.ask(sessions::MOUNT, WITHDRAW, turn_id.clone()).await?;
    if session.turns == 1 {
        bus.ask(sessions::MOUNT, CLOSE, Close { session_id: from.clone(), closed: true }).await?;
    }
    Ok(ack)
}
