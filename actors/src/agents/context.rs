//! Where a prompt goes: its session's target and history, if it may go there.

use std::time::Duration;

use mountbus_protocol::{Mount, SessionId, agents::Prompt, builtin::PING, projects, roster, runs, sessions};
use mountbus_runtime::{Call, Code, Error, Result};

use crate::{
    config::settings_in_force,
    projects::{FIND, checked_name, in_use},
    roster::REFRESH,
    runs::AT_WORK,
    session_state::ops::{CONTEXT, Context},
};

/// A chat goes on without `system.runs`, if that is stuck.
const RUNS_PATIENCE: Duration = Duration::from_secs(1);

pub async fn of(prompt: &Prompt, session: &SessionId, call: &Call) -> Result<Context> {
    let settings = settings_in_force(call.bus()).await?;
    let target = match prompt.target.as_deref() {
        Some(typed) => Some(canonical(typed, call).await?),
        None => None,
    };
    let project = prompt.project.as_deref().map(checked_name).transpose()?.map(String::from);
    let mut context = if prompt.session_id.is_some() {
        continued(session, target, project, call).await?
    } else {
        let target = target.unwrap_or_else(|| settings.chat.target.clone());
        let project = project.or_else(|| call.caller().project.clone());
        Context { target, project, turns: 0, model: None, closed: false, is_final: true, history: Vec::new() }
    };
    if !call.caller().reaches(&context.target) {
        // A mount that is out of sight gets the router's answer, as one that is not there does.
        call.bus().ask(&context.target, PING, ()).await?;
        let message = format_args!("you may not chat with {}; name another `target`", context.target);
        return Err(Error::new(Code::Forbidden, message));
    }
    if !settings.features.retargeting && context.target != settings.chat.target {
        let (pinned, other) = (&settings.chat.target, context.target);
        let message = format!(
            "the chat is pinned to {pinned} by `features.retargeting`, and cannot be aimed at {other}"
        );
        return Err(Error::new(Code::Forbidden, message));
    }
    if prompt.session_id.is_some()
        && !settings.tasks.is_empty()
        && let Ok(Some(task)) =
            call.bus().within(RUNS_PATIENCE).ask(runs::MOUNT, AT_WORK, session.clone()).await
    {
        let message = format!("{task} is running in this session; wait for it, or pause or stop it");
        return Err(Error::new(Code::Busy, message));
    }
    if roster::name_of(&context.target).is_some() {
        // The agent may have been made, or removed, a moment ago.
        call.bus().ask(roster::MOUNT, REFRESH, ()).await?;
    }
    if let Some(name) = context.project.clone()
        && let Some(known) = call.bus().ask(projects::MOUNT, FIND, name).await?
    {
        context.project = Some(in_use(known)?);
    }
    Ok(context)
}

async fn canonical(typed: &str, call: &Call) -> Result<Mount> {
    match Mount::parse(typed) {
        // The router's refusal also names the nearest mounts.
        Err(malformed) => call.bus().ask(typed, PING, ()).await.and(Err(malformed)),
        mount => mount,
    }
}

async fn continued(
    session: &SessionId,
    target: Option<Mount>,
    project: Option<String>,
    call: &Call,
) -> Result<Context> {
    let context = call.bus().ask(sessions::MOUNT, CONTEXT, session.clone()).await?;
    let refuse = |code, why: String| Err(Error::new(code, format_args!("session {session} {why}")));
    match (target, project) {
        (Some(other), _) if other != context.target => refuse(
            Code::WrongTarget,
            format!("is aimed at {}, not {other}; start a new session to change the target", context.target),
        ),
        (_, Some(other))
            if Some(projects::folded(&other)) != context.project.as_deref().map(projects::folded) =>
        {
            let advice =
                if context.project.is_none() { "bind it first" } else { "start a new session there" };
            refuse(Code::BadPayload, format!("is not in the project {other:?}; {advice}"))
        }
        _ if context.closed => refuse(Code::Closed, "is closed; open it again, or start a new one".into()),
        _ => Ok(context),
    }
}
