//! Stopping a turn, answering its cards, and asking it again. A session is never rewritten: editing and retrying each
//! open a fork that shares its past.

use std::rc::Rc;

use mountbus::{
    Error, Result,
    conversation::{Question, Turn},
    protocol::{
        agents,
        approvals::{self, Decision},
        builtin::{CANCEL, Select},
    },
};

use super::sessions::continue_in_fork;
use crate::terminal::{chat::ChatId, dialog::Choice, ui::Ui};

pub async fn stop(ui: Ui, id: ChatId) -> Result<()> {
    let select = ui.chat(id, |chat| {
        let turn_id = chat.conversation.running()?.id.clone();
        Some(Select { turn_id, request_id: chat.conversation.pending().cloned(), session_id: None })
    })?;
    match select {
        Some(Select { request_id: Some(_), .. }) if ui.client().is_lost() => ui.chat(id, |chat| {
            chat.conversation.refused().into_iter().for_each(|unsent| chat.composer.restore(unsent));
        }),
        Some(select) => ui.ask(agents::MOUNT, CANCEL, select).await.map(drop),
        None => Ok(()),
    }
}

pub async fn decide(ui: Ui, card: Rc<str>, decision: Decision) -> Result<()> {
    if ui.quietly(|state| {
        state.chat().runs.iter().filter_map(|run| run.open_gate()).any(|gate| *gate.gate_id == *card)
    }) {
        return super::runs::decide(&ui, card.to_string(), decision != Decision::Deny).await;
    }
    let answer = approvals::Answer { approval_id: card.to_string(), decision, arguments: None };
    ui.ask(approvals::MOUNT, approvals::ANSWER, answer).await.map(drop)
}

pub async fn edit(ui: Ui, id: ChatId, _: String) -> Result<()> {
    let choice = |turn: &Turn| Choice::new(&turn.prompt.text, "", (turn.number, turn.prompt.clone()));
    let choices: Vec<_> = ui.chat(id, |chat| chat.conversation.asked().rev().map(choice).collect())?;
    let (number, question) = ui.pick("Edit a message", &choices).await?;
    ui.chat(id, |chat| {
        chat.composer.restore(question);
        chat.composer.replaces = Some(number);
    })
}

pub async fn send_edited(ui: Ui, id: ChatId, number: u32) -> Result<()> {
    fork_before(&ui, id, number).await?;
    ui.with(|state| state.chat().send_draft());
    Ok(())
}

pub async fn retry(ui: Ui, id: ChatId, _: String) -> Result<()> {
    let last = ui.chat(id, |chat| {
        chat.conversation.asked().next_back().map(|turn| (turn.number, turn.prompt.clone()))
    })?;
    let (number, question): (_, Question) =
        last.ok_or_else(|| Error::failed("Nothing has been asked yet."))?;
    fork_before(&ui, id, number).await?;
    ui.with(|state| state.chat().send(question));
    Ok(())
}

async fn fork_before(ui: &Ui, id: ChatId, number: u32) -> Result<()> {
    stop(ui.clone(), id).await?;
    continue_in_fork(ui, id, Some(number - 1)).await?;
    ui.with(|state| state.chat().stays = true);
    Ok(())
}
