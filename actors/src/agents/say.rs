//! Adds a turn that no prompt asked for. It claims the session as a prompt does, so the two never share a number.

use std::sync::Arc;

use mountbus_protocol::{TurnId, agents::Ack, sessions};
use mountbus_runtime::{Call, Caller, Code, Error, Result};

use super::{ops::Say, turn::Turn, turns::Turns};
use crate::{
    reply::Reply,
    session_state::ops::{Begin, CONTEXT, POST, Prompted},
};

pub async fn say(turns: &Arc<Turns>, say: Say, call: &Call) -> Result<Ack> {
    let mut turn = turns.register(Turn::unprompted(call.caller().user.clone()));
    turn.claim(&say.session).await?;
    let (id, reply) = store(say, call).await.inspect_err(|error| turn.admit(Err(error.clone())))?;
    turn.release();
    turn.restore(id.clone(), Arc::new(reply));
    Ok(id.into())
}

async fn store(
    Say { agent, session, is_new, kind, model, activity }: Say,
    call: &Call,
) -> Result<(TurnId, Reply)> {
    let mut id = TurnId { session, number: 1 };
    if !is_new {
        let context = call.bus().ask(sessions::MOUNT, CONTEXT, id.session.clone()).await?;
        if context.closed {
            return Err(Error::new(Code::Closed, format_args!("session {} is closed", id.session)));
        }
        id.number = context.turns + 1;
    }
    let mut reply = Reply::default();
    activity.into_iter().for_each(|activity| reply.push(activity));
    let bus = call.bus().with_caller(Caller { agent: Some(agent.clone()), ..call.caller().clone() });
    let prompt = Prompted { unprompted: Some(kind), model, ..Prompted::default() };
    let begin = Begin { turn: id.clone(), target: agent, is_new, ephemeral: false, prompt };
    bus.ask(sessions::MOUNT, POST, (begin, reply.runs_after(0))).await?;
    Ok((id, reply))
}
