//! Moves a run on until it ends or must wait. A run that waits has no task, only its record.

use std::{sync::Arc, time::Duration};

use mountbus_protocol::{
    inbox::{self, RAISE, Raise},
    runs::{GatedCall, Link, State, StepState},
};
use mountbus_runtime::{Bus, Code, Error, Result};
use serde_json::Value;
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;

use super::{
    ask,
    book::{Book, Entry},
    call, project,
    record::{Record, is_storable},
    template::plain,
};
use crate::{agents::background::Log, config::tasks::Action, evidence::Evidence};

/// Of a result that a later step uses.
const MAX_OUTPUT_BYTES: usize = 256 << 10;
const DISK_RETRY: Duration = Duration::from_secs(1);

/// How far a step has come.
pub enum Reached {
    Done(Value),
    Published(Link),
    Gate {
        question: String,
        call: Option<GatedCall>,
        log: Log,
    },
    /// It may or may not have had its effect.
    Unknown(Error),
    /// It gave way to a pause, a stop or a shutdown, and has had no effect that is not recorded.
    Left,
}

pub struct Driver {
    pub book: Arc<Book>,
    entry: Arc<Entry>,
    /// Acts as whoever started the run.
    pub bus: Bus,
    pub stopped: CancellationToken,
}

/// Call it after any change that may let a run go on.
pub fn wake(book: &Arc<Book>, entry: &Arc<Entry>) {
    let mut now = entry.now.lock();
    now.is_woken = true;
    if now.driver.is_none() {
        let stopped = now.driver.insert(book.closing.child_token()).clone();
        let bus = book.scope.bus().with_caller(now.record.caller.clone());
        book.drivers.spawn(Driver { book: book.clone(), entry: entry.clone(), bus, stopped }.drive());
    }
}

impl Driver {
    async fn drive(self) {
        while let Some(record) = self.due() {
            if record.in_doubt {
                let cause =
                    Error::new(Code::Unavailable, "the step was cut short, and may have had its effect");
                self.halt(&record, State::Unknown, cause).await;
                continue;
            }
            match self.step(&record).await {
                Ok(Reached::Done(output)) => self.finish(&record, output, None).await,
                Ok(Reached::Published(link)) => {
                    self.finish(&record, link.url.clone().into(), Some(link)).await
                }
                Ok(Reached::Gate { question, call, log }) => {
                    self.store(|record| {
                        record.in_doubt = false;
                        if record.run.state != State::Stopped {
                            record.log.clone_from(&log);
                            record.open_gate(question.clone(), call.clone());
                        }
                    })
                    .await;
                }
                Ok(Reached::Unknown(cause)) => self.halt(&record, State::Unknown, cause).await,
                Ok(Reached::Left) => {}
                Err(cause) => self.halt(&record, State::Failed, cause).await,
            }
        }
    }

    /// The record, if there is work on it. If not, this driver is no longer the run's.
    fn due(&self) -> Option<Arc<Record>> {
        let now = &mut *self.entry.now.lock();
        let (is_woken, state) = (std::mem::take(&mut now.is_woken), now.record.run.state);
        let has_work = now.record.in_doubt || state == State::Running || state == State::Held && is_woken;
        if has_work && !self.book.closing.is_cancelled() {
            return Some(now.record.clone());
        }
        now.driver = None;
        None
    }

    async fn step(&self, record: &Record) -> Result<Reached> {
        let is_paused = project::holds(&self.book, &self.bus, &record.run.project).await?;
        let wanted = if is_paused { State::Held } else { State::Running };
        if record.run.state != wanted {
            let before = record.run.state;
            self.store(|record| _ = (record.run.state == before).then(|| record.enter(wanted))).await;
            return Ok(Reached::Left);
        }
        let values = record.values();
        match &record.step().action {
            _ if is_paused => Ok(Reached::Left),
            Action::Call { call, with } => call::make(self, record, call, values.json(with)?).await,
            Action::Ask { ask, agent } => ask::work(self, record, ask, agent.as_deref()).await,
            Action::Gate { gate } => {
                let question = Evidence::gather(&self.bus).await?.of(&values.text(gate, plain)?);
                Ok(Reached::Gate { question, call: call::following(self, record).await, log: Log::new() })
            }
            Action::Link { link, title } => {
                let title = Evidence::gather(&self.bus).await?.line(&values.text(title, plain)?);
                Ok(Reached::Published(Link { title, url: values.address(link)? }))
            }
        }
    }

    async fn finish(&self, record: &Record, output: Value, link: Option<Link>) {
        let text = plain(&output);
        if record.is_output_used() && (text.len() > MAX_OUTPUT_BYTES || !is_storable(&output)) {
            let why = "it ran, but its result is past the 256 KiB and 64 levels that a later step can use";
            return self.halt(record, State::Failed, Error::new(Code::TooLarge, why)).await;
        }
        let evidence = self.evidence(&text).await;
        self.store(|record| {
            record.run.links.extend(link.clone());
            record.finish_step(StepState::Done, output.clone(), evidence.clone());
        })
        .await;
    }

    /// The escalation comes first: after a crash between the two, its key keeps it from being doubled.
    async fn halt(&self, record: &Record, state: State, cause: Error) {
        let (Record { run, .. }, step) = (record, &record.step().name);
        let evidence = self.evidence(&cause.message).await;
        let title = match state {
            State::Unknown if run.state == State::Stopped => {
                format!("{} was stopped: check whether {step} happened", run.task)
            }
            State::Unknown => format!("{}: did {step} happen? Check, then retry or skip it", run.task),
            _ => format!("{} failed at {step}", run.task),
        };
        let escalation = Raise {
            title,
            detail: evidence.clone(),
            project: Some(run.project.clone()),
            source: Some(record.mount()),
            run_id: Some(run.run_id.clone()),
            step: Some(step.clone()),
            key: Some(record.turn().to_string()),
        };
        if let Err(error) = self.bus.ask(inbox::MOUNT, RAISE, escalation).await {
            tracing::warn!(%error, run = run.run_id, "its failure is not in the inbox");
        }
        self.store(|record| {
            record.in_doubt = false;
            record.run.steps[record.at].evidence.clone_from(&evidence);
            if record.run.state != State::Stopped {
                record.enter(state);
            }
        })
        .await;
    }

    async fn evidence(&self, text: &str) -> String {
        Evidence::gather(&self.bus).await.map(|evidence| evidence.of(text)).unwrap_or_default()
    }

    /// It waits for the disk, because what a step has done must not be lost. Only a shutdown makes it `None`.
    pub async fn store(&self, change: impl Fn(&mut Record)) -> Option<Arc<Record>> {
        loop {
            let change = |record: &mut Record| {
                change(record);
                Ok(())
            };
            match self.book.change(&self.entry, change).await {
                Ok(record) => return Some(record),
                Err(error) => tracing::error!(%error, "a run waits until it can be stored"),
            }
            self.book.closing.run_until_cancelled(sleep(DISK_RETRY)).await?;
        }
    }
}
