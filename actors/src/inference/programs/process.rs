//! The task behind one provider, role, project and session. It takes that session's completions one at a time.

use std::{
    future::pending,
    sync::Arc,
    time::{Duration, Instant},
};

use futures::{
    StreamExt,
    stream::{self, BoxStream},
};
use mountbus_protocol::{Activity, inference::Completion, sessions::ChangeKind};
use mountbus_runtime::{Bus, Error, Mount, Result};
use tokio::{sync::mpsc, time::sleep};
use tokio_util::sync::CancellationToken;

use super::{
    agent::Agent,
    command::{self, Binding},
    permissions::Requests,
    state::{Shown, State},
};
use crate::config::{
    ModelName,
    programs::{Profile, Program},
};

/// A process that has had no work for this long is ended.
const IDLE: Duration = Duration::from_secs(30 * 60);

pub struct Job {
    pub model: ModelName,
    pub program: Arc<Program>,
    pub completion: Completion,
    /// It is closed once the reply is cancelled.
    pub activity: mpsc::Sender<Result<Activity>>,
}

impl Job {
    pub async fn say(&self, activity: Activity) {
        _ = self.activity.send(Ok(activity)).await;
    }

    pub fn patience(&self) -> Duration {
        Duration::from_secs(self.program.idle_timeout_secs.get().into())
    }
}

/// What happens to a job's session from then on.
pub type Changes = BoxStream<'static, ChangeKind>;

pub struct Process {
    jobs: mpsc::Sender<(Job, Changes)>,
    shown: Shown,
    gone: CancellationToken,
}

struct Runner {
    bus: Bus,
    shown: Shown,
    requests: Requests,
    agent: Option<Agent>,
    binding: Option<Binding>,
}

impl Process {
    pub fn start(bus: Bus, mount: Mount, requests: Requests) -> Self {
        let ((jobs, queue), shown, gone) = (mpsc::channel(1), Shown::default(), CancellationToken::new());
        let (runner, on_exit) = (
            Runner { bus, shown: shown.clone(), requests, agent: None, binding: None },
            gone.clone().drop_guard(),
        );
        tokio::spawn(async move {
            runner.run(&mount, queue).await;
            drop(on_exit);
        });
        Self { jobs, shown, gone }
    }

    pub fn jobs(&self) -> Option<mpsc::Sender<(Job, Changes)>> {
        (!self.jobs.is_closed() && !self.shown.stop.is_cancelled()).then(|| self.jobs.clone())
    }

    pub fn is_alive(&self) -> bool {
        self.shown.seen.lock().pid.is_some()
    }

    pub fn is_gone(&self) -> bool {
        self.gone.is_cancelled()
    }

    pub fn idle_since(&self) -> Option<Instant> {
        let seen = self.shown.seen.lock();
        seen.since.filter(|_| seen.state != State::Busy && self.jobs.strong_count() == 1)
    }

    pub fn end(&self) -> impl Future<Output = ()> + use<> {
        self.shown.stop.cancel();
        self.gone.clone().cancelled_owned()
    }
}

impl Runner {
    async fn run(mut self, mount: &Mount, mut jobs: mpsc::Receiver<(Job, Changes)>) {
        if let Err(error) = self.shown.mount(&self.bus, mount).await {
            tracing::warn!(%error, "a program's process cannot be shown in the tree");
        }
        self.shown.set(State::Active);
        self.shown.stop.clone().run_until_cancelled(self.serve(&mut jobs)).await;
        drop(jobs);
        self.shown.set(State::Teardown);
        if let Some(agent) = self.agent {
            agent.stop().await;
        }
        self.shown.unmount(&self.bus, mount).await;
    }

    async fn serve(&mut self, jobs: &mut mpsc::Receiver<(Job, Changes)>) {
        let mut changes: Changes = stream::pending().boxed();
        loop {
            let lost = async {
                let Some(agent) = &mut self.agent else { return pending().await };
                agent.lost().await
            };
            let job = tokio::select! {
                biased;
                cause = lost => {
                    self.bury(&cause);
                    continue;
                }
                Some(change) = changes.next() => {
                    match (change, &mut self.agent) {
                        (ChangeKind::Deleted, _) => return,
                        // The turn may have ended at a card, with the agent still waiting for the answer.
                        (ChangeKind::Answered, Some(agent)) => if let Err(cause) = agent.cancel().await {
                            self.bury(&cause);
                        },
                        _ => {}
                    }
                    continue;
                }
                Some((job, since)) = jobs.recv() => {
                    changes = since;
                    job
                }
                () = sleep(IDLE) => return,
            };
            self.shown.set(State::Busy);
            let last = self.answer(&job).await;
            let is_sound = self.agent.as_mut().is_some_and(Agent::is_sound);
            match &last {
                Err(cause) if !is_sound => self.bury(cause),
                _ => self.shown.set(State::Active),
            }
            _ = job.activity.send(last).await;
            if job.completion.session_id.is_none() || job.program.profile == Profile::OneShot {
                return;
            }
        }
    }

    /// Returns the `done`.
    async fn answer(&mut self, job: &Job) -> Result<Activity> {
        if job.program.profile != Profile::PersistentProcess {
            self.agent = None;
            let reason = command::run(&self.bus, job, &mut self.binding, &self.shown).await;
            self.shown.seen.lock().pid = None;
            return Ok(Activity::Done(reason?.into()));
        }
        if let Some(mut agent) = self.agent.take()
            && agent.get_ready_for(job).await
        {
            self.agent = Some(agent);
        }
        let agent = match &mut self.agent {
            Some(agent) => agent,
            vacant => vacant.insert(Agent::start(&self.bus, job, self.requests.clone()).await?),
        };
        self.shown.seen.lock().pid = agent.pid();
        Ok(Activity::Done(agent.answer(job).await?.into()))
    }

    fn bury(&mut self, cause: &Error) {
        (self.agent, self.shown.seen.lock().pid) = (None, None);
        self.shown.set(State::Dead(cause.to_string()));
    }
}
