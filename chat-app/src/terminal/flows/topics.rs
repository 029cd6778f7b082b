//! An agent's topics, and moving a message that went to the wrong one.

use mountbus::{
    Error, Result,
    protocol::{
        SessionId, config,
        topics::{self, List, MOUNT, Move, Topic},
    },
};

use super::{chats, sessions};
use crate::{
    cli::topics::{setting, switched},
    terminal::{chat::ChatId, dialog::Choice, theme::GOOD, ui::Ui},
};

pub async fn browse(ui: Ui, id: ChatId, typed: String) -> Result<()> {
    let agent = ui.chat(id, |chat| chat.mount.clone())?;
    let now = ui.ask(config::MOUNT, config::GET, setting()).await?;
    let was_on =
        now.as_array().is_some_and(|agents| agents.iter().any(|each| each.as_str() == Some(&*agent)));
    let is_on = match &*typed.to_lowercase() {
        "on" => true,
        "off" => false,
        _ => {
            let switch =
                Choice::new(if was_on { "Switch topics off" } else { "Switch topics on" }, &agent, None);
            let choices: Vec<_> =
                latest(&ui, id).await?.into_iter().filter(|_| was_on).chain([switch]).collect();
            match ui.pick("Topics", &choices).await? {
                Some(session) => return open(&ui, session).await,
                None => !was_on,
            }
        }
    };
    let done = format!("Topics are {} for {agent}.", if is_on { "on" } else { "off" });
    ui.ask(config::MOUNT, config::SET, switched(now, agent, is_on)?).await?;
    ui.with(|state| state.say(done, GOOD));
    Ok(())
}

pub async fn move_last(ui: Ui, id: ChatId, _: String) -> Result<()> {
    let last = ui.chat(id, |chat| {
        chat.conversation.turns().last().filter(|turn| turn.reply.routed.is_some())?.id.clone()
    })?;
    let turn_id =
        last.ok_or_else(|| Error::failed("The last message is in no topic. /topics switches them on."))?;
    let others =
        latest(&ui, id).await?.into_iter().filter(|choice| choice.value.as_ref() != Some(&turn_id.session));
    let choices: Vec<_> =
        others.chain((turn_id.number > 1).then(|| Choice::new("A new topic", "", None))).collect();
    let to = ui.pick("Move the last message to", &choices).await?;
    open(&ui, ui.ask(MOUNT, topics::MOVE, Move { turn_id, to }).await?.session_id).await
}

async fn latest(ui: &Ui, id: ChatId) -> Result<Vec<Choice<Option<SessionId>>>> {
    let list = ui.chat(id, |chat| List { agent: chat.mount.clone(), project: chat.project().cloned() })?;
    let choice = |Topic { session_id, title, count, asked, .. }| {
        Choice::new(title, format!("{count} · {asked}"), Some(session_id))
    };
    Ok(ui.ask(MOUNT, topics::LIST, list).await?.topics.into_iter().map(choice).collect())
}

async fn open(ui: &Ui, session: SessionId) -> Result<()> {
    let session = sessions::read(ui, session).await?;
    ui.with(|state| chats::open(ui, state, session, true));
    Ok(())
}
