//! A run, a step and an escalation each have a mount while someone asks about them. Its snapshot is the evidence.

use std::{sync::Arc, time::Duration};

use mountbus_protocol::{
    inbox::{self, Escalation},
    runs::{MOUNT, Run},
};
use mountbus_runtime::{Call, Code, Error, Mounting, Result, Scope, actor};
use serde_json::{Value, json};

use super::book::Book;
use crate::inbox::FIND;

const IDLE: Duration = Duration::from_secs(60);

struct RunRecord {
    book: Arc<Book>,
    run_id: String,
    step: Option<String>,
}

struct InboxRecord(String);

pub async fn serve(book: &Arc<Book>) -> Result<()> {
    let bus = book.scope.bus();
    for pattern in ["system.runs.*", "system.runs.*.*"] {
        let book = book.clone();
        let open = move |_, scope: Scope| std::future::ready(RunRecord::open(book.clone(), &scope));
        bus.mount_on_demand(pattern, open).private().each(Mounting::system).idle(IDLE).await?;
    }
    let open = async |id: String, scope: Scope| {
        scope.bus().ask(inbox::MOUNT, FIND, id.clone()).await.map(|_| InboxRecord(id)).map_err(absent)
    };
    bus.mount_on_demand("system.inbox.*", open).private().each(Mounting::system).idle(IDLE).await
}

fn absent(cause: Error) -> Error {
    Error::new(Code::NoSuchMount, cause)
}

/// A run of a task, or one of its steps: how far it has come, and a summary of what each step gave.
#[actor]
impl RunRecord {
    fn open(book: Arc<Book>, scope: &Scope) -> Result<Self> {
        let mut names = scope.mount()[MOUNT.len() + 1..].split('.').map(String::from);
        let (run_id, step) = (names.next().unwrap_or_default(), names.next());
        let record = book.find(scope.bus().caller(), &run_id).map_err(absent)?.record();
        match step.as_ref().filter(|step| record.run.steps.iter().all(|known| known.name != **step)) {
            Some(step) => Err(Error::new(Code::NoSuchMount, format_args!("that run has no step `{step}`"))),
            None => Ok(Self { book, run_id, step }),
        }
    }

    #[snapshot]
    fn evidence(&self, call: &Call) -> Result<Value> {
        let mut run: Run = self.book.find(call.caller(), &self.run_id)?.record().run.clone();
        let Some(asked_about) = &self.step else { return Ok(json!(run)) };
        run.steps.iter_mut().filter(|step| step.name != *asked_about).for_each(|step| step.evidence.clear());
        run.gates.retain(|gate| gate.step == *asked_about);
        Ok(json!({"askedAboutStep": asked_about, "run": run}))
    }
}

/// An escalation: something that needs a person's attention, and its evidence.
#[actor]
impl InboxRecord {
    #[snapshot]
    async fn evidence(&self, call: &Call) -> Result<Escalation> {
        call.bus().ask(inbox::MOUNT, FIND, self.0.clone()).await
    }
}
