mod draft;

use std::{collections::BTreeMap, path::Path};

use mountbus_protocol::{
    UserId,
    config::{self, Changed},
    plans::{
        self, ApprovePlan, ChangePlan, Edit, EditPlan, MOUNT, NamedPlan, PlanState, ProposePlan, ProposedPlan,
    },
};
use mountbus_runtime::{Bus, Call, Caller, Code, Error, Result, Scope, actor};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use uuid::Uuid;

use crate::{
    config::rewrite::{REWRITE, WRITTEN},
    store::now,
    table::Table,
};

const MAX_WAITING: usize = 50;
/// Beyond this many, the oldest settled plans are forgotten.
const MAX_KEPT: usize = 200;
const MAX_TITLE_CHARS: usize = 200;

struct Plans {
    scope: Scope,
    /// Ids sort by time.
    all: BTreeMap<Uuid, Stored>,
    table: Table<Stored>,
}

#[derive(Serialize, Deserialize)]
struct Stored {
    user: UserId,
    plan: ChangePlan,
}

pub async fn mount(bus: &Bus, home: Option<&Path>) -> Result<()> {
    let file = home.map(|home| home.join("plans"));
    let factory = move |scope| {
        let opened = Table::open(file.clone());
        async move { opened.await.map(|(table, all)| Plans { scope, all: all.into_iter().collect(), table }) }
    };
    bus.mount_with(MOUNT, factory).system().await
}

/// Changes to agents, teams and tasks, which take effect only when the user approves them.
#[actor]
impl Plans {
    /// The agents, teams, tasks and grants as they are set now. An agent has `role`, `persona`, `model`, `team` and
    /// `mounts`; a team has `description` and `mounts`. A task has `description`, `agent`, `inputs`, `schedule`, `project`
    /// and `steps`, each with a `name` and one of `call` ("mount:op", and `with`), `ask`, `gate` and `link`.
    #[op(read, admin)]
    async fn definitions(&self, call: &Call) -> Result<Map<String, Value>> {
        let written = call.bus().ask(config::MOUNT, WRITTEN, ()).await?;
        Ok(draft::TABLES.into_iter().map(|table| (table.into(), written[table].clone())).collect())
    }

    /// Proposes a list of changes to agents, teams, tasks and grants. Nothing changes unless the user approves it.
    #[op(read, admin)]
    async fn propose(
        &mut self,
        ProposePlan { title, changes }: ProposePlan,
        call: &Call,
    ) -> Result<ProposedPlan> {
        if self.of(call).filter(|plan| plan.state == PlanState::Waiting).count() >= MAX_WAITING {
            return Err(Error::new(
                Code::Overloaded,
                format_args!("{MAX_WAITING} plans are waiting already"),
            ));
        }
        let key = Uuid::now_v7();
        let plan = ChangePlan {
            plan_id: key.to_string(),
            title: format!("{:.MAX_TITLE_CHARS$}", title.split_whitespace().collect::<Vec<_>>().join(" ")),
            state: PlanState::Waiting,
            revision: 1,
            agent: call.caller().agent.clone(),
            at: now(),
            changes: draft::changes(changes, call.bus()).await?,
        };
        let status = "Nothing has changed yet. The user has been shown the plan, and decides.".into();
        let plan_id = self.store(key, plan, call).await?.plan_id;
        self.forget_old().await;
        Ok(ProposedPlan { plan_id, status })
    }

    /// Makes one small change at once. The user is asked first, every time.
    #[op(dangerous, admin)]
    async fn change(&self, edit: Edit, call: &Call) -> Result<Changed> {
        let caller = call.caller();
        let origin =
            caller.origin.as_ref().filter(|origin| *origin.mount == *MOUNT && origin.op == call.op());
        if caller.agent.is_some() && origin.is_none_or(|origin| origin.approval_id.is_none()) {
            return Err(Error::new(Code::Forbidden, "a person must allow this change on its own card"));
        }
        let changes = draft::changes(vec![edit], call.bus()).await?;
        call.bus()
            .with_caller(Caller { agent: None, ..caller.clone() })
            .ask(config::MOUNT, REWRITE, changes)
            .await
    }

    /// One plan, and whether it is waiting, applied or rejected.
    #[op(read, admin)]
    fn get(&self, NamedPlan { plan_id }: NamedPlan, call: &Call) -> Result<ChangePlan> {
        let found = self.of(call).find(|plan| plan.plan_id.eq_ignore_ascii_case(plan_id.trim()));
        found
            .cloned()
            .ok_or_else(|| Error::new(Code::BadPayload, format_args!("you have no plan \"{plan_id:.80}\"")))
    }

    /// The plans, the newest first.
    #[op(read, admin)]
    fn list(&self, call: &Call) -> plans::Plans {
        plans::Plans { plans: self.of(call).cloned().collect() }
    }

    /// Replaces a waiting plan's changes, which are then measured against the settings as they are now.
    #[op(write, admin, people_only)]
    async fn edit(&mut self, EditPlan { plan_id, changes }: EditPlan, call: &Call) -> Result<ChangePlan> {
        let (key, plan) = self.waiting(plan_id, call)?;
        let changes = draft::changes(changes, call.bus()).await?;
        self.store(key, ChangePlan { changes, revision: plan.revision + 1, ..plan }, call).await
    }

    /// Applies a plan as it is written, whole or not at all. It is refused if what it changes has moved since.
    #[op(dangerous, admin, people_only)]
    async fn approve(
        &mut self,
        ApprovePlan { plan_id, revision }: ApprovePlan,
        call: &Call,
    ) -> Result<ChangePlan> {
        let (key, plan) = self.waiting(plan_id, call)?;
        if revision.is_some_and(|read| read != plan.revision) {
            return Err(Error::new(
                Code::Conflict,
                "the plan has been edited since you read it; read it again",
            ));
        }
        call.bus().ask(config::MOUNT, REWRITE, plan.changes.clone()).await?;
        self.store(key, ChangePlan { state: PlanState::Applied, ..plan }, call).await
    }

    /// Settles a plan without applying it.
    #[op(write, admin, people_only)]
    async fn reject(&mut self, NamedPlan { plan_id }: NamedPlan, call: &Call) -> Result<ChangePlan> {
        let (key, plan) = self.waiting(plan_id, call)?;
        self.store(key, ChangePlan { state: PlanState::Rejected, ..plan }, call).await
    }

    #[snapshot]
    fn latest(&self, call: &Call) -> Vec<Value> {
        let brief =
            |plan: &ChangePlan| json!({"planId": plan.plan_id, "title": plan.title, "state": plan.state});
        self.of(call).filter(|_| call.caller().is_owner()).take(20).map(brief).collect()
    }

    fn of<'a>(&'a self, call: &'a Call) -> impl Iterator<Item = &'a ChangePlan> {
        self.all.values().rev().filter(|stored| stored.user == call.caller().user).map(|stored| &stored.plan)
    }

    fn waiting(&self, plan_id: String, call: &Call) -> Result<(Uuid, ChangePlan)> {
        match self.get(NamedPlan { plan_id }, call)? {
            plan if plan.state == PlanState::Waiting => {
                Ok((plan.plan_id.parse().map_err(Error::failed)?, plan))
            }
            plan => Err(Error::new(Code::Conflict, format_args!("the plan has been {} already", plan.state))),
        }
    }

    async fn store(&mut self, key: Uuid, plan: ChangePlan, call: &Call) -> Result<ChangePlan> {
        let stored = Stored { user: call.caller().user.clone(), plan: plan.clone() };
        self.table.put(key, &stored).await?;
        self.scope.publish_to(&stored.user, NamedPlan { plan_id: plan.plan_id.clone() });
        self.all.insert(key, stored);
        Ok(plan)
    }

    async fn forget_old(&mut self) {
        let oldest =
            self.all.iter().find(|(_, stored)| stored.plan.state != PlanState::Waiting).map(|(key, _)| *key);
        if let Some(key) = oldest.filter(|_| self.all.len() > MAX_KEPT)
            && self.table.remove(key).await.is_ok()
        {
            self.all.remove(&key);
        }
    }
}
