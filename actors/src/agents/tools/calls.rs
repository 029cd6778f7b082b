//! Runs the calls of one step, in order. Reads that follow each other run side by side.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering::Relaxed},
};

use futures::{StreamExt, TryStreamExt, stream};
use mountbus_protocol::{
    Activity, Effect, Mount, TurnId,
    approvals::{self, Answer, Audited, Card, Decision},
    config,
    tools::ToolCall,
};
use mountbus_runtime::{Bus, Code, Error, Result};
use serde_json::{
    Value,
    value::{RawValue, to_raw_value},
};

use super::{
    Toolbox,
    invoke::invoke,
    output::{self, Bounds, MAX_KEPT_BYTES},
    search::search,
    toolbox::{Plan, Reach},
};
use crate::{
    agents::turn::Turn,
    approvals::ops::{NOTE, REVIEW, Review, Subject, Verdict, sha256},
    config::SECRETS,
    off_thread,
    redaction::Redactor,
    runs::vet::vetted,
    steps::{flawed, is_in_doubt},
};

const MAX_SIDE_BY_SIDE: usize = 16;
/// Past this, a turn keeps only what the model is shown.
const MAX_KEPT_BY_TURN: usize = 4 * MAX_KEPT_BYTES;
/// Redacting more than this would hold up the other streams on this thread.
const LARGE_BYTES: usize = 64 << 10;

pub struct Calls {
    pub bus: Bus,
    pub turn: Arc<Turn>,
    pub id: TurnId,
    pub target: Mount,
    kept_bytes: AtomicUsize,
}

enum Next {
    /// It needs no op.
    Answer(Result<Box<RawValue>>),
    Run(Subject, Value, Effect),
    Ask(Card),
}

impl Calls {
    pub fn new(bus: Bus, turn: Arc<Turn>, id: TurnId, target: Mount) -> Self {
        Self { bus, turn, id, target, kept_bytes: 0.into() }
    }

    /// The calls are in the feed already. An error here is the turn's; a call's own goes to the model.
    pub async fn run(&self, toolbox: &Toolbox, calls: &[Arc<ToolCall>]) -> Result<()> {
        let mut reads = Vec::new();
        for call in calls {
            let next = self.review(toolbox, call).await?;
            if matches!(next, Next::Answer(_) | Next::Run(.., Effect::Read)) {
                reads.push((call.call_id.clone(), next));
                continue;
            }
            self.finish_all(toolbox, std::mem::take(&mut reads)).await?;
            let next = if let Next::Ask(card) = next { self.ask(card).await? } else { next };
            self.finish_all(toolbox, vec![(call.call_id.clone(), next)]).await?;
        }
        self.finish_all(toolbox, reads).await
    }

    /// Goes on from a card that an earlier process has stored.
    pub async fn carry_on(&self, card: Card, answer: Answer, later: &[Arc<ToolCall>]) -> Result<()> {
        let (toolbox, call_id) = (Toolbox::gather(&self.bus, &self.target).await?, card.call_id.clone());
        self.finish_all(&toolbox, vec![(call_id, self.decided(card, answer).await?)]).await?;
        self.run(&toolbox, later).await
    }

    async fn review(&self, toolbox: &Toolbox, call: &ToolCall) -> Result<Next> {
        let (op, payload) =
            match call.flaw.map_or_else(|| toolbox.plan(&self.bus, call), |flaw| Err(flawed(flaw))) {
                Ok(Plan::Op { summary, payload }) => (summary, payload),
                Ok(Plan::Search(query)) => {
                    let (bus, reach) = (self.bus.clone(), toolbox.reach.clone());
                    let found = off_thread(move || {
                        to_raw_value(&search(&bus, &reach, &query)?).map_err(Error::failed)
                    });
                    return Ok(Next::Answer(found.await));
                }
                Err(error) => return Ok(Next::Answer(Err(error))),
            };
        let payload = match vetted(&self.bus, &op, payload, &self.target).await {
            Ok(payload) => payload,
            Err(error) => return Ok(Next::Answer(Err(error))),
        };
        let (turn, call_id, mount) = (self.id.clone(), call.call_id.clone(), op.mount.clone());
        let subject = Subject {
            turn,
            call_id,
            mount,
            op: op.name.into(),
            arguments_sha256: sha256(&payload),
            approval_id: None,
        };
        let may_leak = op.external && !toolbox.reach.is_in_target(&op.mount);
        let owner = self.bus.owner_of(&op.mount).flatten();
        let review = Review { subject: subject.clone(), effect: op.effect, may_leak, owner: owner.clone() };
        let mut verdict = self.bus.ask(approvals::MOUNT, REVIEW, review).await?;
        if op.effect != Effect::Read
            && !matches!(verdict, Verdict::Refuse)
            && is_in_doubt(self.turn.feed.runs_after(0), call)
        {
            let why =
                "This very call was cut short a moment ago, and may have had its effect. Check that first.";
            verdict = Verdict::Ask { why: why.into(), choices: vec![Decision::Once, Decision::Deny] };
        }
        Ok(match verdict {
            Verdict::Allow(ground) => {
                self.note(&subject, ground).await?;
                Next::Run(subject, payload, op.effect)
            }
            Verdict::Refuse => self.refuse(&subject).await?,
            Verdict::Ask { why, choices } => {
                let (Subject { turn: turn_id, call_id, mount, op: name, .. }, approval_id) =
                    (subject, uuid::Uuid::now_v7().to_string());
                Next::Ask(Card {
                    session_id: turn_id.session.clone(),
                    approval_id,
                    turn_id,
                    call_id,
                    mount,
                    owner,
                    op: name,
                    arguments: payload,
                    effect: op.effect,
                    why,
                    choices,
                })
            }
        })
    }

    async fn ask(&self, card: Card) -> Result<Next> {
        let answer = self.turn.card.show(card.clone(), &self.bus, &self.turn.feed);
        self.turn.stored().await?;
        self.note(&Subject::from(&card), Audited::Asked).await?;
        self.turn.feed.release();
        self.decided(card, answer.await).await
    }

    async fn decided(&self, card: Card, answer: Answer) -> Result<Next> {
        if answer.decision == Decision::Deny {
            return Ok(Next::Answer(Err(Error::new(
                Code::Denied,
                "the user denied this call, so it was not run",
            ))));
        }
        if self.bus.owner_of(&card.mount).is_some_and(|owner| owner != card.owner) {
            let why = format_args!(
                "{} has changed hands since the card was shown, so the call was not run",
                card.mount
            );
            return Ok(Next::Answer(Err(Error::new(Code::Denied, why))));
        }
        let card = Card { arguments: answer.arguments.unwrap_or(card.arguments), ..card };
        // Grants and policy may have changed while the card waited. A program's own requests need no grant.
        let reach = Reach::now(&self.bus, &self.target).await?;
        if !reach.holds(&card.mount, &card.op) && !card.mount.is_within("programs") {
            self.note(&Subject::from(&card), Audited::RefusedByPolicy).await?;
            let why = "this op is no longer granted to the agent, so it was not run";
            return Ok(Next::Answer(Err(Error::new(Code::Denied, why))));
        }
        let review = Review {
            subject: Subject::from(&card),
            effect: card.effect,
            may_leak: false,
            owner: card.owner.clone(),
        };
        match self.bus.ask(approvals::MOUNT, REVIEW, review).await? {
            Verdict::Refuse => self.refuse(&Subject::from(&card)).await,
            _ => Ok(Next::Run(Subject::from(&card), card.arguments, card.effect)),
        }
    }

    async fn refuse(&self, subject: &Subject) -> Result<Next> {
        self.note(subject, Audited::RefusedByPolicy).await?;
        Ok(Next::Answer(Err(Error::new(
            Code::Denied,
            "the setting `approvals.never` forbids this op, so it was not run",
        ))))
    }

    async fn note(&self, subject: &Subject, event: Audited) -> Result<()> {
        self.bus.ask(approvals::MOUNT, NOTE, (subject.clone(), event)).await
    }

    async fn finish_all(&self, toolbox: &Toolbox, batch: Vec<(String, Next)>) -> Result<()> {
        if batch.iter().any(|(_, next)| matches!(next, Next::Run(..))) {
            // Intent before effect.
            self.turn.stored().await?;
        }
        let shown = toolbox.settings().tools.max_output_bytes.get() as usize;
        let finish = |(call_id, next)| self.finish(call_id, next, shown);
        stream::iter(batch).map(Ok).try_for_each_concurrent(MAX_SIDE_BY_SIDE, finish).await
    }

    async fn finish(&self, call_id: String, next: Next, shown: usize) -> Result<()> {
        let answer = match next {
            Next::Answer(answer) => answer,
            Next::Run(subject, payload, _) => invoke(&self.bus, subject, payload).await,
            Next::Ask(_) => unreachable!("a card is answered first"),
        };
        let redactor = Redactor(self.bus.ask(config::MOUNT, SECRETS, ()).await?);
        let bytes = answer.as_ref().map_or_else(|error| error.message.len(), |json| json.get().len());
        let room =
            MAX_KEPT_BY_TURN.saturating_sub(self.kept_bytes.fetch_add(bytes.min(MAX_KEPT_BYTES), Relaxed));
        let result = move || {
            output::result(call_id, answer, &redactor, &Bounds { kept: room.min(MAX_KEPT_BYTES), shown })
        };
        let result = if bytes > LARGE_BYTES { off_thread(result).await } else { result() };
        self.turn.feed.add(Activity::ToolResult(result.into()));
        Ok(())
    }
}
