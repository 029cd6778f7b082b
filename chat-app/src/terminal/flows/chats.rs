//! Opening chats, and putting them away.

use mountbus::{
    Code, Error, Mount, Result,
    protocol::{
        builtin::PING,
        mounts::{self, List},
        sessions::Session,
        terminal,
    },
};

use super::{identity, start::watch_pane};
use crate::terminal::{
    chat::{Chat, ChatId},
    dialog::Choice,
    row::Row,
    state::{Leaving, State},
    theme::PLAIN,
    ui::Ui,
};

pub async fn retarget(ui: Ui, _: ChatId, typed: String) -> Result<()> {
    let find = async |typed: &str| {
        let list = List { search: Some(typed.to_lowercase()), ..List::default() };
        let mut found = ui.ask(mounts::MOUNT, mounts::LIST, list).await?.mounts;
        found.sort_by_key(|entry| entry.mount.is_within("system"));
        Ok(found
            .into_iter()
            .map(|entry| {
                let place = entry.place().map(|place| format!("{place} · ")).unwrap_or_default();
                Choice::new(entry.mount.clone(), place + &entry.description, entry.mount)
            })
            .collect())
    };
    let mount =
        if typed.is_empty() { ui.search("Aim at a mount", "", find).await? } else { Mount::parse(&typed)? };
    check_target(&ui, &mount).await?;
    ui.with(|state| start(&ui, state, mount, false));
    Ok(())
}

pub async fn check_target(ui: &Ui, mount: &Mount) -> Result<()> {
    let pin = ui
        .quietly(|state| state.settings.chat.target.clone().filter(|_| !state.settings.features.retargeting));
    if let Some(pin) = pin.filter(|pin| pin != mount) {
        return Err(Error::new(
            Code::Forbidden,
            format_args!("retargeting is switched off: the chat is pinned to {pin}"),
        ));
    }
    if **mount == *terminal::MOUNT {
        watch_pane(ui).await.map(drop)
    } else {
        ui.ask(mount, PING, ()).await.map(drop)
    }
}

pub async fn new(ui: Ui, id: ChatId, _: String) -> Result<()> {
    let mount = ui.chat(id, |chat| chat.mount.clone())?;
    ui.with(|state| start(&ui, state, mount, false));
    Ok(())
}

pub async fn clear(ui: Ui, id: ChatId, _: String) -> Result<()> {
    let mount = ui.chat(id, |chat| chat.mount.clone())?;
    ui.with(|state| start(&ui, state, mount, true));
    Ok(())
}

/// Every key that quits comes here too.
pub async fn quit(ui: Ui, _: ChatId, _: String) -> Result<()> {
    let unsent: Vec<_> = ui.quietly(|state| {
        let chats = state.chats.iter().zip(1..).filter(|(chat, _)| chat.has_unsent());
        chats
            .map(|(chat, number)| Row::of(format!("Unsent in chat {number}: {}", chat.title()), PLAIN))
            .collect()
    });
    let choices = vec![Choice::new("Stay", "", false), Choice::new("Quit", "and lose what is unsent", true)];
    if unsent.is_empty() || ui.choose("Quit without sending?", unsent, choices).await? {
        ui.with(|state| state.leaving = Some(Leaving::ForGood));
    }
    Ok(())
}

/// Its session stays, and a reply runs on. The last chat gives way to a blank one.
pub fn put_away(ui: &Ui, state: &mut State) {
    if state.chats.len() == 1 {
        let mount = state.chat().mount.clone();
        state.chat().composer.take();
        return start(ui, state, mount, true);
    }
    state.chats.remove(state.current);
    state.switch_to(state.current.min(state.chats.len() - 1));
}

/// Goes to the session's chat, which is opened if need be.
pub fn open(ui: &Ui, state: &mut State, session: Session, in_place: bool) {
    let id = Some(session.session_id);
    match state.chats.iter().position(|chat| chat.conversation.session_id == id) {
        Some(place) => state.switch_to(place),
        None => {
            let chat = Chat::open(ui, session.target_key, id, state.is_ephemeral());
            place(state, chat, in_place);
        }
    }
}

fn start(ui: &Ui, state: &mut State, mount: Mount, in_place: bool) {
    let mut chat = Chat::open(ui, mount, None, state.is_ephemeral());
    // An agent's own model is not to be overridden by a choice that was made for another.
    let carries_over =
        chat.mount == state.chat().mount || state.model_at(&chat.mount) == state.default_model.as_ref();
    chat.picked_model = state.chat().own_model().filter(|_| carries_over).cloned();
    chat.project.clone_from(&state.project);
    ui.spawn(|ui| identity::greet(ui, chat.id));
    place(state, chat, in_place);
}

/// A chat that takes another's place takes its unsent message too. A blank chat always gives way.
pub fn place(state: &mut State, mut chat: Chat, in_place: bool) {
    let current = state.chat();
    if in_place || current.is_blank() {
        chat.composer = std::mem::take(&mut current.composer);
        chat.composer.replaces = None;
        *current = chat;
    } else {
        state.current = state.chats.len();
        state.chats.push(chat);
    }
}
