//! `$prompt`: check it, store it, and start its turn.

use std::sync::Arc;

use mountbus_protocol::{
    Activity, MAX_FRAME_BYTES, Mount, Numbered, TurnId,
    agents::{self, Ack, Prompt},
    inference::{self, COMPLETE, Completion},
    sessions,
};
use mountbus_runtime::{Call, Caller, Code, Error, Result, Streamed};
use tokio::sync::oneshot;
use tracing::Instrument;
use uuid::Uuid;

use super::{
    context, history,
    recorder::Recorder,
    relay::{ModelReply, relay},
    snapshot,
    turns::{Entry, Registration, Turns},
};
use crate::{
    attachments,
    session_state::ops::{BEGIN, Begin, Context, Digest, Prompted, RECALL},
};

const MAX_PROJECT_BYTES: usize = 255;

pub async fn prompt(turns: &Arc<Turns>, prompt: Prompt, call: &Call) -> Result<Streamed<Ack, Numbered>> {
    check(&prompt)?;
    // Before the first await, so that a `$cancel` or a copy that follows this frame finds it.
    let request = call.request_id().map(|id| (id.clone(), Digest::of(&prompt)));
    let mut turn = match turns.enter(&call.caller().user, request.clone()) {
        Entry::New(turn) => turn,
        Entry::Joined(first) => return first.watch(0).await,
    };
    if let Some(request) = request
        && let Some(stored) = call
            .bus()
            .ask(sessions::MOUNT, RECALL, request)
            .await
            .inspect_err(|error| turn.admit(Err(error.clone())))?
    {
        turns.restore(&turn, stored);
        return turn.watch(0).await;
    }

    let (recorder, reply) =
        begin(&mut turn, prompt, call).await.inspect_err(|error| turn.admit(Err(error.clone())))?;
    turn.admit(Ok(recorder.id.clone()));
    let (watcher, (ended, ending)) = (turn.watch(0).await?, oneshot::channel());
    let relay = relay(turn.feed.clone(), reply, ended).in_current_span();
    tokio::spawn(recorder.record(turn, ending).in_current_span());
    Ok(watcher.fed_by(relay))
}

fn check(prompt: &Prompt) -> Result<()> {
    if prompt.text.trim().is_empty() && prompt.attachments.is_empty() {
        Err(Error::new(Code::BadPayload, "`text` is blank; there is nothing to answer"))
    } else if prompt.text.len() > MAX_FRAME_BYTES {
        Err(Error::new(
            Code::TooLarge,
            format_args!("`text` is larger than {} MiB; send less", MAX_FRAME_BYTES >> 20),
        ))
    } else if prompt
        .project
        .as_ref()
        .is_some_and(|project| project.trim().is_empty() || project.len() > MAX_PROJECT_BYTES)
    {
        Err(Error::new(
            Code::BadPayload,
            format_args!("`project` is a name of 1 to {MAX_PROJECT_BYTES} bytes"),
        ))
    } else {
        Ok(())
    }
}

/// Gathers what the model will be sent, and stores the prompt. The model is not called until its reply is polled.
async fn begin(
    turn: &mut Registration,
    prompt: Prompt,
    call: &Call,
) -> Result<(Recorder, Result<ModelReply>)> {
    let session = prompt.session_id.clone().unwrap_or_else(|| Uuid::now_v7().into());
    turn.claim(&session)?;
    let Context { target, project, turns, model, history, .. } = context::of(&prompt, &session, call).await?;
    let agent = if history::is_agent(&target) { target.clone() } else { Mount::parse(agents::MOUNT)? };
    let bus = call.bus().with_caller(Caller { agent: Some(agent), project, ..call.caller().clone() });

    let mut prompted = Prompted {
        text: prompt.text,
        attachments: attachments::accept(prompt.attachments)?,
        request: turn.request.clone(),
        model: None,
        keep_model: prompt.model.is_some(),
        snapshot_tree: snapshot::take(&bus, &target, prompt.snapshot_tree, turn).await?,
    };
    let completion = Completion {
        model: prompt.model.or(model),
        messages: history::for_model(&target, &history, &prompted),
        session_id: Some(session.clone()),
        ..Completion::default()
    };
    // With no model to ask, the prompt is kept all the same, and the turn says why.
    let reply = bus.stream(inference::MOUNT, COMPLETE, completion).await;
    let chosen = reply.as_ref().ok().map(|reply| &reply.ack);
    if let Some(note) = chosen.and_then(|chosen| chosen.note.as_ref()).filter(|_| turns == 0) {
        turn.feed.add(Activity::notice(note));
    }

    prompted.model = chosen.map(|chosen| chosen.model.clone());
    prompted.keep_model &= chosen.is_some();

    let id = TurnId { session, number: turns + 1 };
    let is_new = prompt.session_id.is_none();
    bus.ask(
        sessions::MOUNT,
        BEGIN,
        Begin { turn: id.clone(), target: target.clone(), is_new, prompt: prompted },
    )
    .await?;
    Ok((Recorder::new(bus, id, target), reply))
}
