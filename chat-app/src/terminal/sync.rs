//! Keeps a chat in step with the server: delivers its prompts, reads its transcript, and follows whichever turn is
//! running, whoever started it.

use std::{convert::Infallible, time::Duration};

use mountbus::{
    Client, Code, Error, Exchange, Result,
    conversation::Question,
    protocol::{
        Activity, Answer, Numbered, RequestId, SessionId, TurnId,
        agents::{self, Resume},
        builtin::{INTROSPECT, PING, Select, Status},
        inference::{self, CheckModel},
        sessions::{self, Named, Read},
        terminal,
        usage::{Query, USAGE},
    },
};
use tokio::time::sleep;

use super::{
    chat::{Chat, ChatId},
    connection::pause,
    flows::start::watch_pane,
    ui::Ui,
};
use crate::cli::pane::snapshot_of;

/// A session opens on its latest turns alone, so its length costs nothing.
const PAGE_TURNS: u32 = 10;
const SILENCE: Duration = Duration::from_secs(2);
const PROBE_AGAIN: Duration = Duration::from_secs(5);

pub async fn read_when_stale(ui: Ui, id: ChatId) -> Result<()> {
    let (stale, mount) = ui.chat(id, |chat| (chat.stale.clone(), chat.mount.clone()))?;
    loop {
        let client = ui.online().await;
        let (read, target) = tokio::join!(read_latest(&ui, id), client.ask(&mount, INTROSPECT, ()));
        if client.is_lost() {
            continue;
        }
        let may_pass = read.as_ref().is_err_and(|error| error.retryable);
        ui.chat(id, |chat| (chat.problem, chat.target) = (read.err(), Some(target)))?;
        if may_pass { pause(&client).await } else { stale.notified().await }
    }
}

async fn read_latest(ui: &Ui, id: ChatId) -> Result<()> {
    let (session_id, is_new) =
        ui.chat(id, |chat| (chat.conversation.session_id.clone(), chat.conversation.session.is_none()))?;
    let Some(session_id) = session_id else { return Ok(()) };
    let page = page(session_id.clone(), if is_new { PAGE_TURNS } else { 2 }, None);
    let transcript = ui.ask(sessions::MOUNT, sessions::TRANSCRIPT, page).await?;
    let is_unread = transcript.session.unread > 0;
    // Before the turn's end is seen, so that a queued message is not sent past a run.
    super::flows::runs::read_own(ui, id).await?;
    ui.chat(id, |chat| {
        chat.picked_model.take_if(|picked| transcript.model.as_ref() == Some(picked));
        chat.conversation.read(transcript);
        chat.has_work.notify_one();
    })?;
    if is_unread && ui.quietly(|state| state.chat().id == id) {
        ui.ask(sessions::MOUNT, sessions::MARK_READ, Named { session_id: session_id.clone() }).await?;
    }
    let report =
        ui.ask(inference::MOUNT, USAGE, Query { session_id: Some(session_id), ..Query::default() }).await;
    ui.chat(id, |chat| chat.spent = report.ok().map(|report| report.total).filter(|spent| spent.calls > 0))
}

pub async fn read_earlier(ui: Ui, id: ChatId, before: TurnId) -> Result<()> {
    let page = page(before.session.clone(), 2 * PAGE_TURNS, Some(before));
    let transcript = ui.online().await.ask(sessions::MOUNT, sessions::TRANSCRIPT, page).await?;
    ui.chat(id, |chat| chat.conversation.read(transcript))
}

pub fn page(session_id: SessionId, turns: u32, before: Option<TurnId>) -> Read {
    Read { session_id, key: <_>::default(), limit: Some(turns), before }
}

pub async fn follow_turns(ui: Ui, id: ChatId) -> Result<()> {
    let (stale, has_work) = ui.chat(id, |chat| (chat.stale.clone(), chat.has_work.clone()))?;
    loop {
        ui.chat(id, Chat::send_queued)?;
        let (pending, unfinished) = ui.chat(id, |chat| (pending_prompt(chat), unfinished_turn(chat)))?;
        let delivered = pending.as_ref().map(|(request, _)| request.clone());
        // A prompt may be sent while the turn before it waits on a card.
        let superseded = async {
            while ui.chat(id, |chat| {
                chat.conversation.pending().is_none_or(|new| Some(new) == delivered.as_ref())
            })? {
                has_work.notified().await;
            }
            Ok(())
        };
        match (pending, unfinished) {
            (Some((request, question)), _) => {
                tokio::select! { ended = deliver(&ui, id, request, question) => ended, ended = superseded => ended }?;
            }
            (None, Some((turn, after))) => {
                tokio::select! { ended = resume(&ui, id, turn, after) => ended, ended = superseded => ended }?;
            }
            (None, None) => {
                has_work.notified().await;
                continue;
            }
        }
        stale.notify_one();
    }
}

fn pending_prompt(Chat { conversation, .. }: &Chat) -> Option<(RequestId, Question)> {
    Some((conversation.pending()?.clone(), conversation.turns().last()?.prompt.clone()))
}

fn unfinished_turn(chat: &Chat) -> Option<(TurnId, u32)> {
    let turn = chat.conversation.turns().iter().find(|turn| turn.reply.done.is_none())?;
    Some((turn.id.clone()?, turn.reply.seq.try_into().ok()?))
}

/// A prompt that lost its connection before the `$ack` may or may not have arrived. Sent again unchanged, it runs once.
async fn deliver(ui: &Ui, id: ChatId, request: RequestId, question: Question) -> Result<()> {
    let (mut prompt, mount) = ui.chat(id, |chat| (chat.prompt_for(question), chat.mount.clone()))?;
    while ui.chat(id, |chat| chat.conversation.pending() == Some(&request))? {
        let client = ui.online().await;
        let delivery = async {
            if *mount == *terminal::MOUNT {
                let pane = watch_pane(ui).await?;
                prompt.snapshot_tree.get_or_insert_with(|| snapshot_of(pane));
            }
            let answers = client.open(request.clone(), agents::MOUNT, agents::PROMPT.name, &prompt).await?;
            follow(ui, id, &client, &request, answers).await
        };
        if let Some(error) = delivery.await.err().filter(|_| !client.is_lost()) {
            ui.chat(id, |chat| chat.conversation.refused().map(|question| chat.composer.restore(question)))?;
            ui.spawn(|_| async { Err(error) });
        }
    }
    Ok(())
}

async fn resume(ui: &Ui, id: ChatId, turn: TurnId, after: u32) -> Result<()> {
    let (client, request) = (ui.online().await, mountbus::new_id());
    let resume = Resume { turn: Select { turn_id: Some(turn.clone()), ..Select::default() }, after };
    let followed = async {
        let answers = client.open(request.clone(), agents::MOUNT, agents::RESUME.name, resume).await?;
        follow(ui, id, &client, &request, answers).await
    };
    match followed.await {
        Err(error) if error.retryable || client.is_lost() => pause(&client).await,
        Err(error) => ui.chat(id, |chat| chat.conversation.abandon(&turn, error.into()))?,
        Ok(()) => {}
    }
    Ok(())
}

async fn follow(
    ui: &Ui,
    id: ChatId,
    client: &Client,
    request: &RequestId,
    mut answers: Exchange,
) -> Result<()> {
    loop {
        let answer = tokio::select! {
            biased;
            answer = answers.next() => answer,
            Err(closed) = probe_when_silent(ui, id, client) => Err(closed),
        };
        let is_last = answer.as_ref().is_ok_and(Answer::is_last);
        ui.chat(id, |chat| {
            chat.silence = None;
            match answer? {
                Answer::Error(error) => return Err(error),
                // Only the server knows a new session's title, the turn's model, and the cost so far.
                answer @ (Answer::Ack(_)
                | Answer::Activity(Numbered {
                    activity: Activity::Usage(_) | Activity::Approval(_),
                    ..
                })) => {
                    chat.conversation.hear(request, answer);
                    chat.stale.notify_one();
                }
                answer => chat.conversation.hear(request, answer),
            }
            Ok(())
        })??;
        if is_last {
            return Ok(());
        }
    }
}

/// It goes on probing while something is wrong.
async fn probe_when_silent(ui: &Ui, id: ChatId, client: &Client) -> Result<Infallible> {
    sleep(SILENCE).await;
    let awaits_tool = |chat: &mut Chat| {
        chat.conversation.running().is_some_and(|turn| turn.reply.tools().any(|tool| tool.result.is_none()))
    };
    while !ui.chat(id, awaits_tool)? {
        let (own, mount) = ui.chat(id, |chat| (chat.own_model().cloned(), chat.mount.clone()))?;
        let fault =
            probe(client, own.or_else(|| ui.quietly(|state| state.model_at(&mount).cloned()))).await.err();
        if ui.chat(id, |chat| chat.silence.insert(fault).is_none())? {
            break;
        }
        sleep(PROBE_AGAIN).await;
    }
    std::future::pending().await
}

/// Fails with the first thing that a turn needs and that is not working.
async fn probe(client: &Client, model: Option<String>) -> Result<()> {
    let pong = client.ask(agents::MOUNT, PING, ()).await?;
    if pong.status != Status::Ok {
        let detail = pong.detail.unwrap_or_default();
        return Err(Error::new(
            Code::Unavailable,
            format_args!("{} does not answer: {detail}", agents::MOUNT),
        ));
    }
    client.ask(inference::MOUNT, inference::STATUS, CheckModel { model }).await?.error.map_or(Ok(()), Err)
}
