//! With topics on for its agent, a prompt goes to the session of its topic.

use mountbus_protocol::{agents::Prompt, topics};
use mountbus_runtime::{Call, Caller, Result};
use uuid::Uuid;

use super::context;
use crate::{
    config::settings_in_force,
    session_state::ops::Context,
    topics::ops::{Liberty, ROUTE, Route, Routing},
};

/// Aims the prompt at that session.
pub async fn route(prompt: &mut Prompt, call: &Call) -> Result<Option<Routing>> {
    let liberty = match (prompt.route, &prompt.session_id) {
        _ if prompt.ephemeral || call.caller().agent.is_some() => return Ok(None),
        // The program itself is asking, and has not asked for this.
        (None, _) if call.request_id().is_none() => return Ok(None),
        (None, None) => Liberty::FromLatest,
        (Some(true), _) => Liberty::Free,
        _ => Liberty::None,
    };
    let settings = settings_in_force(call.bus()).await?;
    if settings.topics.agents.is_empty() || !settings.chat.transcripts {
        return Ok(None);
    }
    let here = prompt.session_id.clone().unwrap_or_else(|| Uuid::nil().into());
    let Context { target, project, model, .. } = context::of(prompt, &here, call).await?;
    if !settings.topics.agents.contains(&target) {
        return Ok(None);
    }

    let bus = call.bus().with_caller(Caller { project: project.clone(), ..call.caller().clone() });
    let message = Route {
        text: prompt.text.clone(),
        agent: target.clone(),
        session: prompt.session_id.clone(),
        liberty,
    };
    let routing = bus.ask(topics::MOUNT, ROUTE, message).await?;
    if let Some(Routing { session, .. }) = &routing {
        // A model that was chosen for its privacy must not give way to the default in a new topic.
        prompt.model = prompt.model.take().or(model.filter(|_| session.is_none()));
        (prompt.session_id, prompt.target, prompt.project) =
            (session.clone(), Some(target.to_string()), project);
    }
    Ok(routing)
}
