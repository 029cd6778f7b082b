mod audit;
pub(crate) mod grants;
pub mod ops;
pub(crate) mod review;

use std::path::Path;

use mountbus_protocol::{
    Mount, SessionId, UserId, agents,
    approvals::{
        self, Answer, Audit, Audited, Card, Change, Decision, Grant, MOUNT, ReadAudit, Revoke, Waiting,
    },
    builtin::{CANCEL, Select},
};
use mountbus_runtime::{Bus, Call, Code, Error, Result, Scope, actor};
use serde_json::{Value, json};
use uuid::Uuid;

use self::{
    audit::AuditLog,
    grants::Grants,
    ops::{Review, Subject, Verdict, sha256},
};
use crate::{
    agents::ops::{CARDS, SETTLE},
    config::settings_in_force,
    store::now,
};

/// A card itself is part of its turn, and is stored with it.
struct Approvals {
    scope: Scope,
    grants: Grants,
    audit: AuditLog,
}

pub async fn mount(bus: &Bus, home: Option<&Path>) -> Result<()> {
    let [grants, audit] = ["grants.json", "audit.jsonl"].map(|name| home.map(|home| home.join(name)));
    let factory = move |scope| {
        std::future::ready(Ok(Approvals {
            scope,
            grants: Grants::new(grants.clone()),
            audit: AuditLog::new(audit.clone()),
        }))
    };
    bus.mount_with(MOUNT, factory).system().await
}

/// The setting `approvals.never`, for a model's calls that are made outside any turn.
pub async fn never_allowed(bus: &Bus) -> Result<Vec<mountbus_protocol::Pattern>> {
    Ok(settings_in_force(bus).await?.approvals.never.clone())
}

/// What a model may do without asking, the cards that wait for a person, and the log of both.
#[actor]
impl Approvals {
    /// Settles a card, once. The reply means that the decision is on disk.
    // It runs alone, so the turn's review of the call waits until the decision and its grant are recorded.
    #[op(dangerous, open, people_only)]
    async fn answer(&mut self, answer: Answer, call: &Call) -> Result<Answer> {
        if matches!(answer.decision, Decision::Chat | Decision::Always) {
            self.grants.all()?;
        }
        let (card, agent) = call.bus().ask(agents::MOUNT, SETTLE, answer.clone()).await?;
        let turn = Select { turn_id: Some(card.turn_id.clone()), ..Select::default() };
        self.scope.publish_to(&call.caller().user, Change::Cards);
        let Err(error) = self.record(&call.caller().user, agent, card, &answer).await else {
            return Ok(answer);
        };
        _ = call.bus().ask(agents::MOUNT, CANCEL, turn).await;
        Err(Error::new(error.code, format_args!("{error}. The call was not run, and its turn has ended")))
    }

    async fn record(&mut self, user: &UserId, agent: Mount, card: Card, answer: &Answer) -> Result<()> {
        let arguments_sha256 = sha256(answer.arguments.as_ref().unwrap_or(&card.arguments));
        self.audit.add(
            user,
            &agent,
            Subject { arguments_sha256, ..Subject::from(&card) },
            Audited::Answered(answer.decision),
        )?;
        self.audit.sync().await?;

        let session_id = match answer.decision {
            Decision::Once | Decision::Deny => return Ok(()),
            Decision::Chat => Some(card.turn_id.session),
            Decision::Always => None,
        };
        let grant_id = Uuid::new_v4().to_string();
        let grant = Grant {
            grant_id,
            user: user.clone(),
            agent,
            mount: card.mount,
            op: card.op,
            owner: card.owner,
            session_id,
            at: now(),
        };
        // Two chats may have shown a card for the same tool.
        let repeats =
            |old: &Grant| *old == Grant { grant_id: old.grant_id.clone(), at: old.at, ..grant.clone() };
        self.grants.change(|all| all.extend((!all.iter().any(repeats)).then(|| grant.clone()))).await?;
        self.scope.publish_to(user, Change::Grants);
        Ok(())
    }

    /// The cards that wait for an answer.
    #[op(read, personal)]
    async fn waiting(&self, call: &Call) -> Result<Waiting> {
        Ok(Waiting { cards: call.bus().ask(agents::MOUNT, CARDS, ()).await? })
    }

    /// The tools that are allowed always, or for one chat.
    #[op(read, personal)]
    fn grants(&self, call: &Call) -> Result<approvals::Grants> {
        let theirs = self.grants.all()?.iter().filter(|grant| {
            grant.user == call.caller().user
                && call.caller().reaches(&grant.mount)
                && !has_lapsed(grant, self.scope.bus())
        });
        Ok(approvals::Grants { grants: theirs.cloned().collect() })
    }

    /// Takes a grant back, so that its tool asks again.
    #[op(write, personal, people_only)]
    async fn revoke(&mut self, Revoke { grant_id }: Revoke, call: &Call) -> Result<Grant> {
        let grant = self.grants(call)?.grants.into_iter().find(|grant| grant.grant_id == grant_id.trim());
        let grant = grant.ok_or_else(|| {
            Error::new(Code::BadPayload, format_args!("you have no grant \"{grant_id:.80}\""))
        })?;
        self.grants.change(|all| all.retain(|other| *other != grant)).await?;
        self.scope.publish_to(&grant.user, Change::Grants);
        self.audit.add_revocation(grant.clone())?;
        self.audit.sync().await?;
        Ok(grant)
    }

    /// A page of the log of decisions and calls.
    #[op(read, personal)]
    async fn audit(&self, query: ReadAudit, call: &Call) -> Result<Audit> {
        self.audit.page(call.caller().clone(), query).await
    }

    #[op(read, internal)]
    async fn review(&self, review: Review, call: &Call) -> Result<Verdict> {
        let settings = settings_in_force(call.bus()).await?;
        let (Subject { turn, mount, op, .. }, agent) = (&review.subject, agent(call)?);
        let grants = self.grants.all().unwrap_or_default();
        if grants.iter().any(|grant| grant.mount == *mount && has_lapsed(grant, self.scope.bus())) {
            _ = self.scope.bus().tell(MOUNT, "drop_lapsed", ());
        }
        let is_granted = grants.iter().any(|grant| {
            grant.owner == review.owner
                && (&grant.user, &grant.agent, &grant.mount, &grant.op)
                    == (&call.caller().user, agent, mount, op)
                && grant.session_id.as_ref().is_none_or(|session| *session == turn.session)
        });
        Ok(review::verdict(&settings.approvals, &review, is_granted))
    }

    #[op(write, internal)]
    fn note(&self, (subject, event): (Subject, Audited), call: &Call) -> Result<()> {
        if matches!(event, Audited::Asked | Audited::Declined) {
            self.scope.publish_to(&call.caller().user, Change::Cards);
        }
        self.audit.add(&call.caller().user, agent(call)?, subject, event)
    }

    #[op(write, internal)]
    async fn forget(&mut self, session: SessionId) -> Result<()> {
        self.grants.change(|all| all.retain(|grant| grant.session_id.as_ref() != Some(&session))).await
    }

    #[op(write, internal)]
    async fn drop_lapsed(&mut self) -> Result<()> {
        self.grants.change(|all| all.retain(|grant| !has_lapsed(grant, self.scope.bus()))).await
    }

    #[snapshot]
    async fn overview(&self, call: &Call) -> Result<Value> {
        let settings = settings_in_force(call.bus()).await?;
        let (cards, grants) = (self.waiting(call).await?.cards, self.grants(call)?.grants);
        Ok(json!({"policy": settings.approvals, "cards": cards, "grants": grants}))
    }
}

/// A mount that is only away may come back under the same owner.
fn has_lapsed(grant: &Grant, bus: &Bus) -> bool {
    bus.owner_of(&grant.mount).is_some_and(|owner| owner != grant.owner)
}

fn agent(call: &Call) -> Result<&Mount> {
    call.caller()
        .agent
        .as_ref()
        .ok_or_else(|| Error::new(Code::Forbidden, "only an agent's calls are reviewed"))
}
