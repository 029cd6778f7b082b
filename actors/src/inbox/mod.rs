mod post;

use std::{cmp::Reverse, collections::HashMap, path::Path};

use mountbus_protocol::{
    Op,
    inbox::{Acknowledge, Change, Escalation, List, MOUNT, Page, Post, Posted, Raise},
    projects::folded,
    runs::is_id,
};
use mountbus_runtime::{Bus, Call, Caller, Code, Error, Result, Scope, actor};
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::{
    evidence::Evidence,
    store::{Digest, now},
    table::Table,
};

/// One of the caller's, by its id.
pub const FIND: Op<String, Escalation> = Op::new("find");

/// For each user.
const MAX_OPEN: usize = 10_000;
const KEPT_ACKNOWLEDGED: usize = 500;

struct Inbox {
    scope: Scope,
    table: Table<Filed>,
    filed: HashMap<Uuid, Filed>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Filed {
    raised_by: Caller,
    escalation: Escalation,
}

pub async fn mount(bus: &Bus, home: Option<&Path>) -> Result<()> {
    let path = home.map(|home| home.join("inbox"));
    let factory = move |scope| {
        let opened = Table::open(path.clone());
        async move {
            let (table, filed) = opened.await?;
            Ok(Inbox { scope, table, filed: filed.into_iter().collect() })
        }
    };
    bus.mount_with(MOUNT, factory).system().await
}

/// Escalations: what runs, hosts and failed actors need a person to look at. Each user sees only their own.
#[actor]
impl Inbox {
    /// Puts something in the user's inbox. The reply means that it is on disk.
    #[op(write, personal)]
    async fn raise(&mut self, mut about: Raise, call: &Call) -> Result<Escalation> {
        let (evidence, caller) = (Evidence::gather(call.bus()).await?, call.caller());
        (about.title, about.detail) = (evidence.line(&about.title), evidence.of(&about.detail));
        about.project = caller.project.clone().filter(|_| caller.agent.is_some()).or(about.project);
        about.project = about.project.or(caller.project.clone()).map(|project| project.trim().to_owned());
        let names = [&about.project, &about.run_id, &about.step, &about.key];
        if about.title.is_empty() || names.into_iter().flatten().any(|name| name.len() > 512) {
            return Err(Error::new(Code::BadPayload, "give a `title`, and no name longer than 512 bytes"));
        }
        if self.seen_by(caller).filter(|(_, found)| found.acknowledged_at.is_none()).count() >= MAX_OPEN {
            let message = format_args!("{MAX_OPEN} escalations are open already; acknowledge some first");
            return Err(Error::new(Code::Overloaded, message).retryable());
        }
        let keyed = about.key.as_ref().map(|key| Digest::of(&(&caller.user, &caller.rights, key)).0);
        let id = keyed.unwrap_or_else(Uuid::now_v7);
        let escalation =
            Escalation { escalation_id: id.to_string(), about, at: now(), acknowledged_at: None };
        self.file(id, Filed { raised_by: caller.clone(), escalation }).await
    }

    /// A page of escalations, the open ones first.
    #[op(read, personal)]
    fn list(&self, List { project, cursor, limit }: List, call: &Call) -> Page {
        let confined = call.caller().agent.as_ref().and(call.caller().project.clone());
        let is_listed = |found: &&Escalation| {
            let own = found.about.project.as_deref().unwrap_or_default();
            [&project, &confined].into_iter().flatten().all(|wanted| folded(wanted) == folded(own))
        };
        let mut found: Vec<_> =
            self.seen_by(call.caller()).map(|(_, found)| found).filter(is_listed).collect();
        found.sort_by_key(|found| (found.acknowledged_at.is_some(), Reverse(found.at), &found.escalation_id));
        let (start, limit) = (cursor.unwrap_or(0).min(found.len()), limit.unwrap_or(50).clamp(1, 1000));
        Page {
            escalations: found[start..].iter().take(limit).copied().cloned().collect(),
            open: found.partition_point(|found| found.acknowledged_at.is_none()),
            next: Some(start + limit).filter(|next| *next < found.len()),
        }
    }

    /// Marks an escalation as seen. It resumes nothing.
    #[op(write, personal, people_only)]
    async fn acknowledge(
        &mut self,
        Acknowledge { escalation_id }: Acknowledge,
        call: &Call,
    ) -> Result<Escalation> {
        let id = self.id_of(&escalation_id, call.caller())?;
        let mut filed = self.filed[&id].clone();
        filed.escalation.acknowledged_at.get_or_insert_with(now);
        let acknowledged = self.file(id, filed).await?;

        let seen =
            self.seen_by(call.caller()).filter_map(|(id, found)| Some((Reverse(found.acknowledged_at?), id)));
        let mut seen: Vec<_> = seen.collect();
        seen.sort();
        for (_, old) in seen.into_iter().skip(KEPT_ACKNOWLEDGED).filter(|(_, old)| *old != id) {
            self.table.remove(old).await?;
            self.filed.remove(&old);
        }
        Ok(acknowledged)
    }

    /// Takes what an outside channel says to an agent. It reaches the chat only if it mentions the user, or is urgent.
    #[op(write)]
    async fn post(&self, post: Post, call: &Call) -> Result<Posted> {
        post::post(post, call).await
    }

    #[op(read, internal)]
    fn find(&self, id: String, call: &Call) -> Result<Escalation> {
        Ok(self.filed[&self.id_of(&id, call.caller())?].escalation.clone())
    }

    #[snapshot]
    fn latest(&self, call: &Call) -> Page {
        self.list(List { limit: Some(20), ..List::default() }, call)
    }

    fn seen_by(&self, caller: &Caller) -> impl Iterator<Item = (Uuid, &Escalation)> {
        let seen = self.filed.iter().filter(|(_, filed)| caller.stands_for(&filed.raised_by));
        seen.map(|(id, filed)| (*id, &filed.escalation))
    }

    fn id_of(&self, typed: &str, caller: &Caller) -> Result<Uuid> {
        let mut found = self.seen_by(caller).filter(|(_, found)| is_id(&found.escalation_id, typed));
        match (found.next(), found.next()) {
            (Some((id, _)), None) => Ok(id),
            (None, _) => {
                Err(Error::new(Code::BadPayload, format_args!("you have no escalation \"{typed:.80}\"")))
            }
            _ => Err(Error::new(Code::Ambiguous, format_args!("several ids end in {typed}; give it whole"))),
        }
    }

    async fn file(&mut self, id: Uuid, filed: Filed) -> Result<Escalation> {
        self.table.put(id, &filed).await?;
        self.scope.publish_to(&filed.raised_by.user, Change { escalation_id: id.to_string() });
        Ok(self.filed.entry(id).insert_entry(filed).get().escalation.clone())
    }
}
