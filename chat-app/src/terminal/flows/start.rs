//! The first chat, and the events that keep all chats up to date.

use mountbus::{
    Code, Error, Mount, Result,
    protocol::{self, config, mounts, runs, sessions, terminal},
};

use super::{chats, identity, settings, setup};
use crate::cli::{dock, pane::needs_tmux};
use crate::terminal::{Opening, chat::Chat, sync::page, ui::Ui};

pub async fn first_target(ui: &Ui, Opening { mount, session, ephemeral, .. }: Opening) -> Result<Mount> {
    settings::load(ui).await?;
    Ok(match &session {
        Some(id) => {
            let session =
                ui.ask(sessions::MOUNT, sessions::TRANSCRIPT, page(id.clone(), 0, None)).await?.session;
            if mount.is_some_and(|mount| mount != session.target_key) {
                let message =
                    format_args!("that session is aimed at {}; leave out --mount", session.target_key);
                return Err(Error::new(Code::WrongTarget, message));
            }
            if ephemeral && !session.ephemeral {
                return Err(Error::new(
                    Code::BadPayload,
                    "that session is on disk; leave out --ephemeral or --session",
                ));
            }
            ui.quietly(|state| state.ephemeral = session.ephemeral);
            session.target_key
        }
        None => {
            let mount = mount.or_else(|| ui.quietly(|state| state.settings.chat.target.clone()));
            let mount = mount.ok_or_else(|| Error::new(Code::BadConfig, "name a mount with --mount"))?;
            chats::check_target(ui, &mount).await?;
            mount
        }
    })
}

pub fn open_first_chat(
    ui: &Ui,
    mount: Mount,
    Opening { mount: named, session, project, model, .. }: Opening,
) {
    let is_new = session.is_none();
    let needs_model = is_new && model.is_none() && ui.quietly(|state| state.model_at(&mount).is_none());
    let mut chat = Chat::open(ui, mount, session, ui.quietly(|state| state.ephemeral));
    (chat.picked_model, chat.project) = (model, project.filter(|_| is_new));
    let id = chat.id;
    ui.with(|state| state.chats.push(chat));
    ui.spawn(async move |ui| {
        if needs_model {
            setup::run(ui.clone(), id, String::new()).await?;
        }
        if named.is_none() {
            identity::first_run(&ui, id).await?;
        }
        identity::greet(ui, id).await
    });
    listen(ui);
}

fn listen(ui: &Ui) {
    fn refresh(ui: &Ui, is_concerned: impl Fn(&Chat) -> bool) {
        ui.quietly(|state| {
            state.chats.iter().filter(|chat| is_concerned(chat)).for_each(|chat| chat.stale.notify_one())
        });
    }
    ui.spawn(async |ui| {
        let hear = |change: Option<sessions::Change>| {
            let changed = change.map(|change| change.session_id);
            refresh(&ui, |chat| changed.is_none() || chat.conversation.session_id == changed);
        };
        ui.listen(sessions::MOUNT, hear).await
    });
    ui.spawn(async |ui| {
        let hear = |change: Option<runs::Change>| {
            let started_in = change.map(|change| change.session_id);
            refresh(&ui, |chat| {
                started_in.as_ref().is_none_or(|id| id.is_some() && *id == chat.conversation.session_id)
            });
        };
        ui.listen(runs::MOUNT, hear).await
    });
    ui.spawn(async |ui| {
        let hear = |change: Option<mounts::Change>| {
            refresh(&ui, |chat| change.as_ref().is_none_or(|change| change.mount == chat.mount));
        };
        ui.listen(mounts::MOUNT, hear).await
    });
    ui.spawn(async |ui| {
        let hear = |_: Option<protocol::identity::Standing>| _ = ui.spawn(identity::load);
        ui.listen(protocol::identity::MOUNT, hear).await
    });
    ui.spawn(async |ui| {
        ui.listen(config::MOUNT, |_: Option<config::Changed>| {
            _ = ui.spawn(async |ui| settings::load(&ui).await)
        })
        .await
    });
}

/// It comes before every message, so a server that has restarted knows the pane too.
pub async fn watch_pane(ui: &Ui) -> Result<terminal::View> {
    let pane = dock::watched_pane(ui.quietly(|state| state.pane.clone())).ok_or_else(needs_tmux)?;
    let view = ui.ask(terminal::MOUNT, terminal::WATCH, pane.clone()).await?;
    ui.with(|state| state.pane = Some(pane.id));
    Ok(view)
}
