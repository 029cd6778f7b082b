//! Takes up the turns that an earlier process left waiting on cards.

use std::sync::Arc;

use mountbus_protocol::{Activity, Reason, sessions};
use mountbus_runtime::{Bus, Caller, Result};
use tokio::sync::oneshot;

use super::{
    history,
    recollection::Recollection,
    recorder::Recorder,
    tools::Calls,
    turn::Turn,
    turns::{Entry, Turns},
    work::{Work, until_stopped},
};
use crate::{
    briefing,
    reply::Run,
    session_state::ops::{PARKED, Parked},
    steps,
};

pub async fn take_up(turns: &Arc<Turns>, bus: &Bus) -> Result<()> {
    for Parked { user, turn: id, context, prompt, runs } in bus.ask(sessions::MOUNT, PARKED, ()).await? {
        let Some(Run::Activity(Activity::Approval(card))) = runs.last().cloned() else { continue };
        let turn = Turn::prompted(user.clone(), prompt.token_id.clone(), prompt.request.clone());
        // After a restart of this actor alone, the turn is still here.
        let Entry::New(mut turn) = turns.enter(turn) else { continue };
        if turn.claim(&id.session).await.is_err() {
            continue;
        }
        let (agent, target) = (Some(history::agent_of(&context.target)), context.target);
        let (rights, claims) = (prompt.rights.clone(), prompt.claims.clone());
        let bus = bus.with_caller(Caller {
            agent,
            project: context.project,
            rights,
            token_id: prompt.token_id.clone(),
            claims,
            ..Caller::user(&user.0)
        });
        let later: Vec<_> = steps::last(runs.clone()).unanswered().skip(1).cloned().collect();
        turn.feed.restore(Arc::new(runs.into_iter().collect()));
        turn.note_saved(turn.feed.len());
        turn.admit(Ok(id.clone()));

        let (answer, (ended, ending)) = (turn.card.restore(*card.clone(), &bus), oneshot::channel());
        if prompt.cannot_resume {
            turn.stop(Reason::Cancelled);
        }
        let calls = Calls::new(bus.clone(), turn.shared(), id.clone(), target.clone());
        let carry_on = async move {
            calls.carry_on(*card, answer.await, &later).await?;
            let system = briefing::compose(&calls.bus, &calls.target).await?.system;
            let latest = Recollection::gather(&calls.bus, &prompt.text, None).await?.with(&prompt);
            let work = Work { calls, system, prompt: latest, model: prompt.model, history: context.history };
            work.run(work.next_step().await?).await
        };
        tokio::spawn(until_stopped(carry_on, ended));
        tokio::spawn(Recorder::new(bus, id, target).record(turn, ending));
    }
    Ok(())
}
