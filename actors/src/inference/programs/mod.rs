//! Agent programs as providers. Each has the mount `programs.NAME`, and its processes are beneath that.

mod acp;
mod agent;
mod command;
mod launch;
mod permissions;
mod process;
mod script;
mod state;
mod tool_calls;

use std::{cell::RefCell, collections::HashMap, sync::Arc};

use async_stream::try_stream;
use futures::{StreamExt, future::ready};
use mountbus_protocol::{
    Activity, Effect,
    inference::{CheckModel, Chosen, Completion, ModelStatus, Models, PROGRAMS},
    sessions::{self, Change},
};
use mountbus_runtime::{Bus, Call, Caller, Code, Error, Mount, Result, Streamed, actor};
use tokio::sync::mpsc;

use self::{
    permissions::Requests,
    process::{Changes, Job, Process},
};
use crate::{
    config::{
        ModelName,
        programs::{Profile, Program},
        settings_in_force,
    },
    store::Digest,
};

/// Of all programs together. The one that has been idle longest makes room.
const MAX_PROCESSES: usize = 32;
/// The model that a program uses when it is told none.
const DEFAULT_MODEL: &str = "default";

struct Programs {
    bus: Bus,
    requests: Requests,
    processes: RefCell<HashMap<Mount, Process>>,
}

pub async fn mount(bus: &Bus) -> Result<()> {
    let (own, requests) = (bus.clone(), Requests::default());
    // A stored card may be for one of these.
    for name in settings_in_force(bus).await?.programs.keys() {
        permissions::mount(bus, name, &requests).await?;
    }
    let factory =
        move || Programs { bus: own.clone(), requests: requests.clone(), processes: <_>::default() };
    bus.mount(PROGRAMS, factory).system().stuck_after(acp::START_PATIENCE).await
}

/// Runs the agent programs that serve as providers.
#[actor]
impl Programs {
    /// Streams a program's reply to a list of messages. Nothing is stored.
    // A link would pass by the spend caps and the roles.
    #[op(write, internal)]
    async fn complete(&self, completion: Completion, call: &Call) -> Result<Streamed<Chosen, Activity>> {
        let (model, program) = find(completion.model.clone(), call).await?;
        let jobs = self
            .process(&model.provider, address(&model.provider, &completion, call.caller())?, call.caller())
            .await?;
        let (chosen, (sender, mut activity)) =
            (Chosen { model: model.to_string(), ..Chosen::default() }, mpsc::channel(64));
        let lost =
            launch::failure(&model.provider, "was stopped before it had answered; try again").retryable();
        let (session, changes) =
            (completion.session_id.clone(), call.bus().subscribe::<Change>(sessions::MOUNT).await?);
        let own = move |change: Result<Change>| {
            ready(change.ok().filter(|change| Some(&change.session_id) == session.as_ref()))
        };
        let changes = changes.filter_map(own).map(|change| change.change).fuse().boxed();
        let job = Job { model, program, completion, activity: sender };
        let reply = try_stream! {
            _ = jobs.send((job, changes)).await;
            drop(jobs);
            loop {
                let next: Activity = activity.recv().await.unwrap_or_else(|| Err(lost.clone()))?;
                let is_last = matches!(next, Activity::Done(_));
                yield next;
                if is_last {
                    break;
                }
            }
        };
        Ok(Streamed::new(chosen, reply))
    }

    /// Checks that the program can be found, and that an ACP agent that is not running starts.
    #[op(read, open, name = "status.get")]
    async fn status(&self, CheckModel { model }: CheckModel, call: &Call) -> ModelStatus {
        let checked = async {
            let (ModelName { provider, .. }, program) = find(model.clone(), call).await?;
            let root = permissions::mount_of(&provider)?;
            let is_running = self
                .processes
                .borrow()
                .iter()
                .any(|(mount, process)| mount.is_within(&root) && process.is_alive());
            match program.profile {
                _ if is_running => Ok(()),
                Profile::PersistentProcess => {
                    acp::Connection::open(&self.bus, &provider, &program).await.map(drop)
                }
                _ => launch::find(&provider, &program),
            }
        };
        let error = checked.await.err();
        ModelStatus { ok: error.is_none(), model, error }
    }

    /// The programs that can back a chat.
    #[op(read, open, name = "models.list")]
    async fn models(&self, call: &Call) -> Result<Models> {
        let settings = settings_in_force(call.bus()).await?;
        let agents = settings
            .programs
            .iter()
            .filter(|(name, program)| program.profile == Profile::PersistentProcess && may_use(name, call));
        Ok(Models {
            models: agents.map(|(name, _)| format!("{name}/{DEFAULT_MODEL}")).collect(),
            ..Models::default()
        })
    }

    async fn process(
        &self,
        name: &str,
        mount: Mount,
        caller: &Caller,
    ) -> Result<mpsc::Sender<(Job, Changes)>> {
        permissions::mount(&self.bus, name, &self.requests).await?;
        loop {
            let ending = {
                let mut processes = self.processes.borrow_mut();
                processes.retain(|_, process| !process.is_gone());
                match processes.get(&mount) {
                    Some(process) if let Some(jobs) = process.jobs() => return Ok(jobs),
                    Some(process) => process.end(),
                    None if processes.len() >= MAX_PROCESSES => {
                        let idle =
                            processes.values().filter_map(|process| Some((process.idle_since()?, process)));
                        let full = || {
                            Error::new(
                                Code::Overloaded,
                                format_args!("{MAX_PROCESSES} agent programs are busy; try again shortly"),
                            )
                        };
                        idle.min_by_key(|&(since, _)| since).ok_or_else(|| full().retryable())?.1.end()
                    }
                    None => {
                        processes.insert(
                            mount.clone(),
                            Process::start(
                                self.bus.with_caller(Caller::user(&caller.user.0)),
                                mount.clone(),
                                self.requests.clone(),
                            ),
                        );
                        continue;
                    }
                }
            };
            ending.await;
        }
    }
}

/// A program runs under the server's own account.
fn may_use(name: &str, call: &Call) -> bool {
    permissions::mount_of(name).is_ok_and(|mount| call.caller().may(&mount, "run", Effect::Dangerous))
}

async fn find(model: Option<String>, call: &Call) -> Result<(ModelName, Arc<Program>)> {
    let model =
        ModelName::try_from(model.unwrap_or_default()).map_err(|why| Error::new(Code::NoModel, why))?;
    let program = settings_in_force(call.bus()).await?.programs.get(&model.provider).cloned();
    let program = program.filter(|_| may_use(&model.provider, call)).ok_or_else(|| {
        Error::new(Code::NoModel, format_args!("there is no program `{:.100}`", model.provider))
    })?;
    Ok((model, program))
}

/// `programs.NAME.ROLE[.PROJECT].SESSION-…`. The hash keeps users apart, and projects whose names look alike here.
fn address(name: &str, completion: &Completion, caller: &Caller) -> Result<Mount> {
    let segment = |text: &str| format!("{:.40}", text.replace(|c: char| !c.is_ascii_alphanumeric(), "-"));
    let project = caller.project.as_deref().map(|project| segment(project) + ".").unwrap_or_default();
    let session = completion.session_id.clone().unwrap_or_else(|| uuid::Uuid::now_v7().into()).to_string();
    let hash = Digest::of(&(&caller.user, &caller.project, &session)).0.simple().to_string();
    permissions::mount_of(name)?.child(&format!(
        "{}.{project}{}-{hash:.12}",
        completion.role,
        segment(&session)
    ))
}
