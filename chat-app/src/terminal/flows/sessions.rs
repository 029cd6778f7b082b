//! The commands that act on stored conversations.

use jiff::{Timestamp, tz::TimeZone};
use mountbus::{
    Error, Result,
    protocol::{
        SessionId,
        sessions::{self, Close, Fork, List, MOUNT, Named, Rename, Search, Session},
    },
};

use super::chats;
use crate::terminal::{
    chat::ChatId,
    dialog::Choice,
    field::Field,
    row::Row,
    sync::page,
    theme::{GOOD, PLAIN},
    ui::Ui,
};

const MOST_CHOICES: usize = 100;

/// The chat's session, as it is now.
pub async fn current(ui: &Ui, id: ChatId) -> Result<Session> {
    let session_id = ui.chat(id, |chat| chat.conversation.session_id.clone())?;
    read(ui, session_id.ok_or_else(|| Error::failed("This conversation has not started yet."))?).await
}

pub async fn read(ui: &Ui, session_id: SessionId) -> Result<Session> {
    Ok(ui.ask(MOUNT, sessions::TRANSCRIPT, page(session_id, 0, None)).await?.session)
}

pub async fn search(ui: Ui, id: ChatId, words: String) -> Result<()> {
    let project = ui.chat(id, |chat| chat.project().cloned().unwrap_or_default())?;
    let find = async |words: &str| {
        let mut among = List { limit: Some(MOST_CHOICES), ..List::default() };
        if words.is_empty() {
            let page = ui.ask(MOUNT, sessions::LIST, among).await?;
            return Ok(page.sessions.into_iter().map(|session| choice(session, "")).collect());
        }
        among.project = Some(project.clone());
        loop {
            let found =
                ui.ask(MOUNT, sessions::SEARCH, Search { query: words.into(), among: among.clone() }).await?;
            if !found.hits.is_empty() || found.next.is_none() {
                let related = found
                    .related
                    .into_iter()
                    .map(|hit| choice(hit.session, &format!("by meaning: {}", hit.snippet)));
                return Ok(found
                    .hits
                    .into_iter()
                    .map(|hit| choice(hit.session, &hit.snippet))
                    .chain(related)
                    .collect());
            }
            among.cursor = found.next;
        }
    };
    let session = ui.search("Conversations", &words, find).await?;
    ui.with(|state| chats::open(&ui, state, session, false));
    Ok(())
}

/// The chats with this one's target, in its project.
pub async fn history(ui: Ui, id: ChatId, _: String) -> Result<()> {
    let (mount, project) = ui.chat(id, |chat| (chat.mount.clone(), chat.project().cloned()))?;
    let title = format!("History with {mount}");
    let project = Some(project.unwrap_or_default());
    let among = List { target_key: Some(mount), project, limit: Some(10 * MOST_CHOICES), ..List::default() };
    let sessions = ui.ask(MOUNT, sessions::LIST, among).await?.sessions;
    let session =
        ui.pick(&title, &Vec::from_iter(sessions.into_iter().map(|session| choice(session, "")))).await?;
    ui.with(|state| chats::open(&ui, state, session, false));
    Ok(())
}

pub fn when(milliseconds: u64) -> String {
    let moment = Timestamp::from_millisecond(milliseconds as i64).unwrap_or_default();
    TimeZone::system().to_datetime(moment).strftime("%b %-d %H:%M").to_string()
}

fn choice(session: Session, found: &str) -> Choice<Session> {
    let updated = when(session.updated_at);
    let unread = if session.unread > 0 { "unread" } else { "" };
    let project = session.project.as_deref().unwrap_or_default();
    let hints =
        [unread, &updated, &session.target_key, project, if found == session.title { "" } else { found }];
    let hint = hints.into_iter().filter(|hint| !hint.is_empty()).collect::<Vec<_>>().join(" · ");
    Choice::new(session.title.clone(), hint, session)
}

pub async fn fork(ui: Ui, id: ChatId, _: String) -> Result<()> {
    continue_in_fork(&ui, id, None).await?;
    ui.with(|state| state.say("This is a copy now. The original is as it was.", GOOD));
    Ok(())
}

/// The fork takes the chat's place, and is then the current one.
pub async fn continue_in_fork(ui: &Ui, id: ChatId, turns: Option<u32>) -> Result<()> {
    let session_id = current(ui, id).await?.session_id;
    let (model, ephemeral) = ui.chat(id, |chat| (chat.own_model().cloned(), chat.ephemeral))?;
    let fork = ui.ask(MOUNT, sessions::FORK, Fork { session_id, turns, ephemeral }).await?;
    ui.with(|state| {
        state.current = state.chats.iter().position(|chat| chat.id == id).unwrap_or(state.current);
        chats::open(ui, state, fork, true);
        state.chat().picked_model = model;
    });
    Ok(())
}

pub async fn branches(ui: Ui, id: ChatId, _: String) -> Result<()> {
    let session_id = current(&ui, id).await?.session_id;
    let mut choices = Vec::new();
    for branch in ui.ask(MOUNT, sessions::BRANCHES, Named { session_id }).await?.branches {
        for (version, session_id) in
            branch.sessions.iter().enumerate().filter(|(version, _)| *version != branch.current)
        {
            let after = mountbus::protocol::TurnId { session: session_id.clone(), number: branch.turn + 1 };
            let other = ui.ask(MOUNT, sessions::TRANSCRIPT, page(session_id.clone(), 1, Some(after))).await?;
            let asked = other.messages.first().map_or("", |message| &message.text);
            let hint =
                format!("message {}, version {} of {}", branch.turn, version + 1, branch.sessions.len());
            choices.push(Choice::new(asked, hint, other.session.clone()));
        }
    }
    let session = ui.pick("Other versions", &choices).await?;
    ui.with(|state| chats::open(&ui, state, session, true));
    Ok(())
}

pub async fn rename(ui: Ui, id: ChatId, mut title: String) -> Result<()> {
    let session = current(&ui, id).await?;
    if title.is_empty() {
        title = ui.question("Rename", Vec::new(), Field::line(&session.title)).await?;
    }
    let renamed = ui.ask(MOUNT, sessions::RENAME, Rename { session_id: session.session_id, title }).await?;
    ui.with(|state| state.say(format!("Renamed to “{}”.", renamed.title), GOOD));
    Ok(())
}

pub async fn close(ui: Ui, id: ChatId, _: String) -> Result<()> {
    let Session { session_id, closed, .. } = current(&ui, id).await?;
    ui.ask(MOUNT, sessions::CLOSE, Close { session_id, closed: !closed }).await.map(drop)
}

pub async fn delete(ui: Ui, id: ChatId, _: String) -> Result<()> {
    let Session { session_id, title, .. } = current(&ui, id).await?;
    let warning =
        vec![Row::of(format!("“{title}” will be erased for good, with any notes that it proposed."), PLAIN)];
    let choices = vec![Choice::new("Keep it", "", false), Choice::new("Erase it", "", true)];
    if ui.choose("Erase this conversation?", warning, choices).await? {
        ui.ask(MOUNT, sessions::DELETE, Named { session_id }).await?;
        chats::clear(ui, id, String::new()).await?;
    }
    Ok(())
}
