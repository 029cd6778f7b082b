//! The first-run step, and the greeting that follows it.

use mountbus::{
    Result,
    conversation::Conversation,
    protocol::{
        agents,
        identity::{self, Greet, Identity, Level, MOUNT, Preset, Stage},
    },
};

use crate::terminal::{
    chat::{Chat, ChatId},
    dialog::Choice,
    row::Row,
    theme::{GOOD, PLAIN},
    ui::Ui,
};

pub async fn load(ui: Ui) -> Result<()> {
    let identity = ui.ask(MOUNT, identity::GET, ()).await?.identity;
    ui.with(|state| state.agent_name = identity.unwrap_or_default().agent_name);
    Ok(())
}

fn is_new_with_the_agent(chat: &Chat) -> bool {
    chat.is_blank() && !chat.ephemeral && *chat.mount == *agents::MOUNT
}

pub async fn first_run(ui: &Ui, id: ChatId) -> Result<()> {
    let is_due = ui.quietly(|state| state.settings.chat.first_run)
        && ui.ask(MOUNT, identity::GET, ()).await?.stage == Stage::New
        && ui.chat(id, |chat| is_new_with_the_agent(chat) && !chat.has_unsent())?;
    if !is_due {
        return Ok(());
    }
    let text = vec![Row::of("Name your agent, choose its manner, and tell it who you are.", PLAIN)];
    let shown = ui.show("Welcome", text, None);
    ui.dialog(|dialog| dialog.gives_way = true)?;
    let choices = vec![
        Choice::new("Set up", "a few short questions", true),
        Choice::new("Skip", "or just start typing; /identity comes back here", false),
    ];
    if ui.choose_in(shown, choices).await == Ok(true) {
        interview(ui, Identity::default()).await
    } else {
        ui.ask(MOUNT, identity::SKIP, ()).await.map(drop)
    }
}

pub async fn edit(ui: Ui, id: ChatId, _: String) -> Result<()> {
    let old = ui.ask(MOUNT, identity::GET, ()).await?.identity;
    let choices = vec![
        Choice::new("Change it", "", false),
        Choice::new("Reset the first run", "the identity is cleared, and the agent greets again", true),
    ];
    if old.is_some() && ui.choose("Identity", Vec::new(), choices).await? {
        ui.ask(MOUNT, identity::RESET, ()).await?;
        ui.with(|state| state.say("The first run is reset.", GOOD));
        return Ok(());
    }
    interview(&ui, old.unwrap_or_default()).await?;
    greet(ui, id).await
}

async fn interview(ui: &Ui, mut identity: Identity) -> Result<()> {
    identity.agent_name =
        ui.edit_text("Your agent's name", "Any answer may be blank.", &identity.agent_name).await?;

    let mut presets = Preset::ALL;
    presets.sort_by_key(|preset| *preset != identity.preset);
    let presets = presets.map(|preset| Choice::new(preset, preset.personality().summary, preset));
    let preset = ui.choose("Its personality", Vec::new(), presets.into()).await?;
    if std::mem::replace(&mut identity.preset, preset) != preset {
        identity.overrides.clear();
    }
    loop {
        let traits = identity.traits().into_iter().map(|(name, level)| Choice::new(name, level, Some(name)));
        let choices = [Choice::new("Keep these", "", None)].into_iter().chain(traits).collect();
        let Some(name) = ui.choose("Its traits", Vec::new(), choices).await? else { break };
        let levels = Level::ALL.map(|level| Choice::new(level, "", level));
        identity.overrides.insert(name, ui.choose(&name.to_string(), Vec::new(), levels.into()).await?);
    }

    identity.user_name = ui.edit_text("Your name", "What the agents call you.", &identity.user_name).await?;
    identity.expertise =
        ui.edit_text("Your expertise", "Such as: expert in SQL, new to Rust", &identity.expertise).await?;
    ui.ask(MOUNT, identity::SET, identity).await?;
    ui.with(|state| state.say("Saved. /identity changes it.", GOOD));
    Ok(())
}

/// The chat goes on from the greeting, unless a message has been sent meanwhile.
pub async fn greet(ui: Ui, id: ChatId) -> Result<()> {
    let greet = |chat: &mut Chat| {
        is_new_with_the_agent(chat)
            .then(|| Greet { project: chat.project.clone(), model: chat.picked_model.clone() })
    };
    // One that fails is still due, and the next opening tries again.
    if let Some(greet) = ui.chat(id, greet)?
        && let Ok(greeted) = ui.ask(MOUNT, identity::GREET, greet).await
        && greeted.session_id.is_some()
        && ui.chat(id, |chat| chat.is_blank())?
    {
        ui.chat(id, |chat| {
            chat.conversation = Conversation::of(greeted.session_id);
            chat.stale.notify_one();
        })?;
    }
    Ok(())
}
