//! Named agents: talking to one, and making, changing or removing it.

use mountbus::{
    Mount, Result,
    protocol::{
        config::{self, Get},
        roster::{self, Member},
    },
};
use serde_json::Value;

use super::{chats, settings};
use crate::{
    cli::agents::{edit, mount},
    terminal::{
        chat::ChatId,
        dialog::Choice,
        field::Field,
        row::Row,
        theme::{FAINT, GOOD, PLAIN},
        ui::Ui,
    },
};

const QUESTIONS: [(&str, &str); 5] = [
    ("role", "What it does. Separate several roles with commas."),
    ("persona", "Who it is, and how it speaks."),
    ("model", "PROVIDER/MODEL, or blank for the default."),
    ("team", "Blank for none."),
    ("mounts", "What it may use, beside its roles' and its team's: shop.*, mcp.notes:read_*"),
];

enum Action {
    Talk,
    Change,
    Remove,
}

pub async fn browse(ui: Ui, id: ChatId, typed: String) -> Result<()> {
    if !typed.is_empty() {
        return chats::retarget(ui, id, mount(&typed)?.to_string()).await;
    }
    let choice = |agent: Member| {
        let about = agent.roles.iter().chain(&agent.team).cloned().collect::<Vec<_>>().join(" · ");
        Choice::new(agent.name.clone(), about, Some(agent))
    };
    let agents = ui.ask(roster::MOUNT, roster::LIST, ()).await?.agents.into_iter().map(choice);
    let choices: Vec<_> = agents.chain([Choice::new("New agent…", "", None)]).collect();
    let Some(agent) = ui.pick("Agents", &choices).await? else {
        let hint = vec![Row::of("Letters a-z, digits, _ and -", FAINT)];
        return change(&ui, &mount(&ui.question("Its name", hint, Field::line("")).await?)?).await;
    };
    let may_use = agent.may_use.iter().map(|pattern| Row::of(format!("May use {pattern}"), PLAIN)).collect();
    let actions =
        [("Talk to it", Action::Talk), ("Change it", Action::Change), ("Remove it", Action::Remove)];
    match ui
        .choose(&agent.mount, may_use, actions.map(|(label, action)| Choice::new(label, "", action)).into())
        .await?
    {
        Action::Talk => chats::retarget(ui, id, agent.mount.to_string()).await,
        Action::Change => change(&ui, &agent.mount).await,
        Action::Remove => {
            let choices =
                vec![Choice::new("Keep it", "", false), Choice::new("Remove it", "its chats stay", true)];
            if ui.choose(&format!("Remove {}?", agent.name), Vec::new(), choices).await? {
                settings::set(&ui, &agent.mount, Value::Null).await?;
            }
            Ok(())
        }
    }
}

async fn change(ui: &Ui, agent: &Mount) -> Result<()> {
    let old =
        ui.ask(config::MOUNT, config::GET, Get { key: Some(agent.to_string()) }).await.unwrap_or_default();
    let mut fields = Vec::new();
    for (key, hint) in QUESTIONS {
        let written = match &old[key] {
            Value::Array(list) => list.iter().filter_map(Value::as_str).collect::<Vec<_>>().join(", "),
            other => other.as_str().unwrap_or_default().to_owned(),
        };
        let answer = ui.edit_text(&format!("{agent}: {key}"), hint, &written).await?;
        if answer != written || old.is_null() {
            fields.push((key, answer));
        }
    }
    ui.ask(config::MOUNT, config::SET, edit(agent, fields)).await?;
    ui.with(|state| state.say(format!("Saved {agent}."), GOOD));
    Ok(())
}
