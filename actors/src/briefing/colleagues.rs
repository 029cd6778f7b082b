//! What an agent is told of itself, and of the other agents.

use mountbus_protocol::{Mount, roster::Member};
use mountbus_runtime::Caller;

use crate::config::Settings;

/// The roster's tool has the rest.
const MAX_NAMED: usize = 32;

pub fn itself(settings: &Settings, agent: &Mount, caller: &Caller) -> Option<String> {
    let Member { name, roles, team, may_use, .. } = settings.member_at(agent, caller)?;
    let mut text = format!("Your name is {name}, and you are the agent `{agent}`.");
    if !roles.is_empty() {
        text += &format!(" Your role: {}.", roles.join(", "));
    }
    if let Some(team) = team {
        let purpose = settings.teams.get(&team).map_or("", |team| team.description.trim());
        text += &match purpose {
            "" => format!(" You are in the team {team}."),
            _ => format!(" You are in the team {team} ({purpose})."),
        };
    }
    text += &match may_use.iter().map(|pattern| format!("`{pattern}`")).collect::<Vec<_>>().join(", ") {
        none if none.is_empty() => " No mounts are granted to you.".into(),
        mounts => format!(" Through your tools you may use these mounts: {mounts}."),
    };
    Some(text)
}

pub fn others(settings: &Settings, agent: &Mount, caller: &Caller) -> Option<String> {
    let line = |Member { name, roles, team, .. }| {
        let roles = if roles.is_empty() { String::new() } else { format!(": {}", roles.join(", ")) };
        format!("\n- {name}{}{roles}", team.map(|team| format!(" (team {team})")).unwrap_or_default())
    };
    let mut others = settings.members(caller).filter(|other| other.mount != *agent);
    let lines: String = others.by_ref().take(MAX_NAMED).map(line).collect();
    let more = if others.next().is_some() { "\n- and more, which the roster lists" } else { "" };
    (!lines.is_empty()).then(|| {
        format!(
            "The user can also chat with these agents. Name one if it suits a request better.{lines}{more}"
        )
    })
}
