//! What an outside channel says to an agent.

use mountbus_protocol::{
    builtin::PING,
    identity,
    inbox::{Post, Posted},
    projects::{self, Named},
};
use mountbus_runtime::{Call, Caller, Code, Error, Result};

use crate::{agents::history::is_agent, evidence::Evidence, unprompted::deliver};

pub async fn post(Post { agent, from, text, urgent, project }: Post, call: &Call) -> Result<Posted> {
    let (bus, caller) = (call.bus(), call.caller());
    bus.ask(&agent, PING, ()).await?;
    if !is_agent(&agent) || !caller.reaches(&agent) {
        return Err(Error::new(
            Code::BadPayload,
            format_args!("{agent} is no agent of yours; name one like agents.NAME"),
        ));
    }
    let known_as =
        bus.ask(identity::MOUNT, identity::GET, ()).await?.identity.map(|identity| identity.user_name);
    if !urgent && !known_as.as_deref().into_iter().chain([&*caller.user.0]).any(|name| mentions(&text, name))
    {
        return Ok(Posted { forwarded: false });
    }
    let project = match project {
        Some(name) => Some(bus.ask(projects::MOUNT, projects::GET, Named { name }).await?.name),
        None => caller.project.clone(),
    };
    let (evidence, lead) = (Evidence::gather(bus).await?, if urgent { "Urgent, from" } else { "From" });
    let message = format!("{lead} {}:\n{}", evidence.line(&from), evidence.of(&text));
    deliver(&bus.with_caller(Caller { project, ..caller.clone() }), &agent, &message).await?;
    Ok(Posted { forwarded: true })
}

/// `@name` as a word of its own, in any letter case.
fn mentions(text: &str, name: &str) -> bool {
    let (text, mention) = (text.to_lowercase(), format!("@{}", name.trim().to_lowercase()));
    let is_in_word = |c: char| c.is_alphanumeric() || c == '_';
    let stands_alone =
        |(at, _)| !text[..at].ends_with(is_in_word) && !text[at + mention.len()..].starts_with(is_in_word);
    mention.len() > 1 && text.match_indices(&mention).any(stands_alone)
}
