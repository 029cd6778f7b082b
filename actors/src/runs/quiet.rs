//! All that a run's agent has of the chats: it can leave a message in its own, and read them.

use std::sync::Arc;

use mountbus_protocol::{
    Mount, SessionId,
    inference::Role,
    sessions::{self, List, Named, Read},
};
use mountbus_runtime::{Call, Code, Error, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{book::Book, record::Record};
use crate::{evidence::Evidence, unprompted::deliver};

const READ_TURNS: u32 = 20;

#[derive(Deserialize, JsonSchema)]
pub struct Message {
    text: String,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Chat {
    session_id: SessionId,
    title: String,
    updated_at: u64,
}

#[derive(Serialize, JsonSchema)]
pub struct Said {
    role: Role,
    text: Arc<str>,
}

/// The run that is calling, and its agent.
fn acting(call: &Call) -> Result<(&str, &Mount)> {
    let acting = call.caller().run.as_deref().zip(call.caller().agent.as_ref());
    acting.ok_or_else(|| Error::new(Code::Forbidden, format_args!("only a run may call `{}`", call.op())))
}

pub async fn send(book: &Book, Message { text }: Message, call: &Call) -> Result<()> {
    let (run, agent) = acting(call)?;
    let entry = book.find(call.caller(), run)?;
    deliver(call.bus(), agent, &Evidence::gather(call.bus()).await?.whole(&text)).await?;
    let count = |record: &mut Record| {
        record.run.messages += 1;
        Ok(())
    };
    book.change(&entry, count).await.map(drop)
}

pub async fn chats(call: &Call) -> Result<Vec<Chat>> {
    let (target_key, project) = (Some(acting(call)?.1.clone()), call.caller().project.clone());
    let page =
        call.bus().ask(sessions::MOUNT, sessions::LIST, List { target_key, project, ..List::default() });
    let chat = |chat: sessions::Session| Chat {
        session_id: chat.session_id,
        title: chat.title,
        updated_at: chat.updated_at,
    };
    Ok(page.await?.sessions.into_iter().map(chat).collect())
}

pub async fn read(Named { session_id }: Named, call: &Call) -> Result<Vec<Said>> {
    let (_, agent) = acting(call)?;
    let latest = Read::latest(session_id, READ_TURNS);
    let own = call.bus().ask(sessions::MOUNT, sessions::TRANSCRIPT, latest).await.ok().filter(|chat| {
        chat.session.target_key == *agent
            && chat.session.project == call.caller().project
            && !chat.session.ephemeral
    });
    let own =
        own.ok_or_else(|| Error::new(Code::NoSuchSession, "that is none of your chats; `chats` lists them"))?;
    Ok(own.messages.into_iter().map(|message| Said { role: message.role, text: message.text }).collect())
}
