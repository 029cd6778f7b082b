//! `$prompt`: check it, store it, and start its turn.

use std::sync::Arc;

use mountbus_protocol::{
    Activity, MAX_FRAME_BYTES, Numbered, Reason, TurnId,
    agents::{Ack, Prompt},
    projects, sessions,
};
use mountbus_runtime::{Call, Caller, Code, Error, Result, Streamed};
use tokio::sync::oneshot;
use tracing::Instrument;
use uuid::Uuid;

use super::{
    context, disclosure, history,
    recollection::Recollection,
    recorder::Recorder,
    routing, select, snapshot,
    tools::Calls,
    turn::Turn,
    turns::{Entry, Registration, Turns},
    work::{Step, Work, until_stopped},
};
use crate::{
    attachments,
    briefing::{self, Briefing},
    projects::ENSURE,
    session_state::ops::{BEGIN, Begin, Context, Digest, Prompted, RECALL},
};

pub async fn prompt(turns: &Arc<Turns>, prompt: Prompt, call: &Call) -> Result<Streamed<Ack, Numbered>> {
    check(&prompt)?;
    // Before the first await, so that a `$cancel` or a copy that follows this frame finds it.
    let request = call.request_id().map(|id| (id.clone(), Digest::of(&prompt)));
    let Caller { user, token_id, .. } = call.caller();
    let mut turn = match turns.enter(Turn::prompted(user.clone(), token_id.clone(), request.clone())) {
        Entry::New(turn) => turn,
        Entry::Joined(first) => return select::within_reach(first, call).await?.watch(0).await,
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

    let (work, step) =
        begin(&mut turn, prompt, call).await.inspect_err(|error| turn.admit(Err(error.clone())))?;
    let Calls { bus, id, target, .. } = &work.calls;
    let recorder = Recorder::new(bus.clone(), id.clone(), target.clone());
    turn.admit(Ok(id.clone()));
    let (watcher, (ended, ending)) = (turn.watch(0).await?, oneshot::channel());
    tokio::spawn(recorder.record(turn, ending).in_current_span());
    Ok(watcher.fed_by(until_stopped(async move { work.run(step?).await }, ended).in_current_span()))
}

fn check(prompt: &Prompt) -> Result<()> {
    if prompt.text.trim().is_empty() && prompt.attachments.is_empty() {
        Err(Error::new(Code::BadPayload, "`text` is blank; there is nothing to answer"))
    } else if prompt.text.len() > MAX_FRAME_BYTES {
        Err(Error::new(
            Code::TooLarge,
            format_args!("`text` is larger than {} MiB; send less", MAX_FRAME_BYTES >> 20),
        ))
    } else {
        Ok(())
    }
}

/// Gathers what the model will be sent, and stores the prompt. The model is not called until its reply is polled.
async fn begin(turn: &mut Registration, mut prompt: Prompt, call: &Call) -> Result<(Work, Result<Step>)> {
    turn.check_open()?;
    let attachments = attachments::accept(prompt.attachments.clone())?;
    let routing = routing::route(&mut prompt, call).await?;
    let session = prompt.session_id.clone().unwrap_or_else(|| Uuid::now_v7().into());
    if turn.waiting_in(&session).is_some() {
        // A new message declines the card, unless that message is refused.
        context::of(&prompt, &session, call).await?;
        if let Some(waiting) = turn.waiting_in(&session) {
            waiting.stop(Reason::Cancelled);
            waiting.ended().await;
        }
    }
    turn.claim(&session).await?;
    let Context { target, project, turns, model, history, .. } = context::of(&prompt, &session, call).await?;
    let bus = call.bus().with_caller(Caller {
        agent: Some(history::agent_of(&target)),
        project,
        cannot_resume: false,
        ..call.caller().clone()
    });

    let mut prompted = Prompted {
        text: prompt.text,
        attachments,
        request: turn.request.clone(),
        cannot_resume: call.caller().cannot_resume,
        snapshot_tree: snapshot::take(&bus, &target, prompt.snapshot_tree, turn).await?,
        ..Prompted::default()
    };
    // Naming a project starts it, but only for a prompt that is otherwise sound.
    if let Some(name) = bus.caller().project.clone().filter(|_| turns == 0) {
        bus.ask(projects::MOUNT, ENSURE, name).await?;
    }
    let Briefing { system, model: agents_own } = briefing::compose(&bus, &target).await?;
    let mut recollection = Recollection::gather(&bus, &prompted.text, routing).await?;
    let id = TurnId { session, number: turns + 1 };
    let calls = Calls::new(bus.clone(), turn.shared(), id.clone(), target.clone());
    let model = prompt.model.clone().or(model).or(agents_own);
    let mut work = Work { calls, model, system, history, prompt: recollection.with(&prompted) };

    // With no model to ask, the prompt is kept all the same, and the turn says why.
    let mut step = work.next_step().await;
    if recollection.makes_way(&step) {
        work.prompt = recollection.with(&prompted);
        step = work.next_step().await;
    }
    recollection.report(&turn.feed, step.is_ok());
    if let Ok(Step { reply: Streamed { ack: chosen, .. }, .. }) = &step {
        let notes = disclosure::notes(chosen, &work.history, &target);
        notes.for_each(|note| _ = turn.feed.add(Activity::notice(note)));
        work.model = Some(chosen.model.clone());
        (prompted.model, prompted.host, prompted.keep_model) =
            (work.model.clone(), chosen.host.clone(), prompt.model.is_some());
    }
    let is_new = prompt.session_id.is_none();
    bus.ask(
        sessions::MOUNT,
        BEGIN,
        Begin { turn: id, target, is_new, ephemeral: prompt.ephemeral, prompt: prompted },
    )
    .await?;
    Ok((work, step))
}
