//! A turn that belongs to a run, and to no session. The run keeps its log, so nothing of it reaches a chat.

use std::{pin::pin, sync::Arc};

use futures::{Stream, StreamExt, future::ready};
use mountbus_protocol::{
    Activity, Effect, Ending, Op, StreamOp, TurnId,
    approvals::{self, Answer, Audited, Card, Decision},
    inference::{self, CheckModel, Message, Role},
    picker::CHOOSE,
};
use mountbus_runtime::{Bus, Result};
use serde::{Deserialize, Serialize};

use super::{
    tools::{Calls, Toolbox},
    turn::Turn,
    work::Work,
};
use crate::{
    approvals::ops::{NOTE, Subject},
    briefing::{self, Briefing},
    reply::Run,
    steps,
};

/// The turn stands still until its reader asks for the next item, and ends when that lets go.
pub const WORK: StreamOp<Job, (), Progress> = Op::new("work");

const ALONE: &str = "You are doing one step of a task, in the background. Nobody reads along or answers. What you \
    reply goes to the task's next steps. To tell the user something that they should know, use send_message.";

pub type Log = Vec<Run>;

#[derive(Serialize, Deserialize)]
pub struct Job {
    pub turn: TurnId,
    pub text: String,
    /// Where to go on from.
    pub log: Log,
    /// The answer to the card that the log ends in, if it does.
    pub is_card_allowed: bool,
}

#[derive(Serialize, Deserialize)]
pub enum Progress {
    /// Store it before reading on.
    Save {
        log: Log,
        effect_is_next: bool,
    },
    /// Nothing more comes. A new job goes on from this log.
    Card {
        card: Box<Card>,
        log: Log,
    },
    Ended {
        ending: Ending,
        answer: String,
    },
}

pub fn work(bus: Bus, job: Job) -> impl Stream<Item = Result<Progress>> + Send {
    async_stream::try_stream! {
        let turn = Arc::new(Turn::new(bus.caller().user.clone(), None));
        turn.feed.restore(Arc::new(job.log.iter().cloned().collect()));
        turn.note_saved(turn.feed.len());
        let mut results = turn.feed.watch(turn.saved()).filter(|next| ready(matches!(next.activity, Activity::ToolResult(_))));
        let mut running = pin!(run(bus.clone(), turn.clone(), job));
        let ending = loop {
            tokio::select! {
                biased;
                _ = turn.next_duty() => {}
                _ = results.next() => {}
                ending = &mut running => break ending,
            }
            let (seq, log) = (turn.feed.len(), whole_steps(turn.feed.runs_after(0)));
            if let Some(card) = turn.card.get() {
                yield Progress::Card { card: card.into(), log };
                return;
            }
            if seq > turn.saved() {
                yield Progress::Save { effect_is_next: is_effect_next(&bus, &log), log };
                turn.note_saved(seq);
            }
        };
        let last = steps::messages(turn.feed.runs_after(0), None).pop().filter(|last| last.role == Role::Assistant);
        let answer = last.map(|last| last.text.trim().to_owned()).unwrap_or_default();
        yield Progress::Ended { ending: ending.unwrap_or_else(Ending::from), answer };
    }
}

async fn run(bus: Bus, turn: Arc<Turn>, Job { turn: id, text, log, is_card_allowed }: Job) -> Result<Ending> {
    let target = bus.caller().agent.clone().expect("a run acts as an agent");
    let calls = Calls::new(bus, turn, id, target);
    let unanswered: Vec<_> = steps::last(log.clone()).unanswered().cloned().collect();
    if let Some(Run::Activity(Activity::Approval(card))) = log.last() {
        let decision = if is_card_allowed { Decision::Once } else { Decision::Deny };
        let answer = Answer { approval_id: card.approval_id.clone(), decision, arguments: None };
        calls.turn.feed.add(Activity::Decision(answer.clone().into()));
        calls.bus.ask(approvals::MOUNT, NOTE, (Subject::from(&**card), Audited::Answered(decision))).await?;
        calls.carry_on(Card::clone(card), answer, &unanswered[1..]).await?;
    } else if !unanswered.is_empty() {
        // They are about to run again, so the run must store its intent again.
        calls.turn.feed.add(Activity::passing("Going on"));
        calls.run(&Toolbox::gather(&calls.bus, &calls.target).await?, &unanswered).await?;
    }
    let prompt = Message::new(Role::User, format!("{ALONE}\n\n{text}"));
    let Briefing { system, model } = briefing::compose(&calls.bus, &calls.target).await?;
    // By its full name, so that it is sent back its own signed thinking.
    let model = Some(calls.bus.ask(inference::MOUNT, CHOOSE, CheckModel { model }).await?.model);
    let work = Work { calls, model, system, history: Vec::new(), prompt };
    work.run(work.next_step().await?).await
}

/// Without what the model has only begun to say.
fn whole_steps(mut log: Log) -> Log {
    use Activity::{Approval, Decision, ToolCall, ToolResult};
    let is_of_a_call =
        |run: &Run| matches!(run, Run::Activity(ToolCall(_) | Approval(_) | Decision(_) | ToolResult(_)));
    log.truncate(log.iter().rposition(is_of_a_call).map_or(0, |last| last + 1));
    log
}

fn is_effect_next(bus: &Bus, log: &Log) -> bool {
    let step = steps::last(log.clone());
    let next = step.unanswered().next().and_then(|call| call.mount.as_ref().zip(call.op.as_ref()));
    next.is_some_and(|(mount, op)| !bus.describe(mount, op).is_ok_and(|op| op.effect == Effect::Read))
}
