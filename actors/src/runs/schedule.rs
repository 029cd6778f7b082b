//! Starts tasks at their times. A time that passes while mountbus is not running is not made up for.

use std::{sync::Arc, time::Duration};

use futures::StreamExt;
use jiff::{Timestamp, tz::TimeZone};
use mountbus_protocol::{
    config::{self, Changed},
    inbox::{self, RAISE, Raise},
    runs::Start,
};
use mountbus_runtime::{Code, Result};
use tokio::time::sleep;

use super::{book::Book, record::Record, start::start};
use crate::config::{settings_in_force, tasks::Task};

/// The clock may be set, or the machine may sleep, during a longer wait.
const LONGEST_SLEEP: Duration = Duration::from_secs(30);

pub async fn keep(book: Arc<Book>) -> Result<()> {
    let bus = book.scope.bus();
    let (mut changes, mut done_until) = (bus.subscribe::<Changed>(config::MOUNT).await?, Timestamp::now());
    loop {
        let tasks = settings_in_force(bus).await?.tasks.clone();
        let soonest = tasks.values().filter_map(|task| next(task, done_until)).min();
        let wait = soonest.map(|soonest| {
            let left = u64::try_from(soonest.as_millisecond() - Timestamp::now().as_millisecond());
            Duration::from_millis(left.unwrap_or(0) + 1).min(LONGEST_SLEEP)
        });
        tokio::select! {
            () = sleep(wait.unwrap_or_default()), if wait.is_some() => {}
            change = changes.next() => if !matches!(change, Some(Ok(_))) {
                changes = bus.subscribe(config::MOUNT).await?;
            },
        }
        let now = Timestamp::now();
        for (name, task) in
            tasks.iter().filter(|(_, task)| next(task, done_until).is_some_and(|due| due <= now))
        {
            fire(&book, name, task).await;
        }
        done_until = done_until.max(now);
    }
}

fn next(task: &Task, after: Timestamp) -> Option<Timestamp> {
    let cron = task.cron()?;
    Some(cron.find_next_occurrence(&after.to_zoned_datetime(TimeZone::system()), false).ok()?.timestamp())
}

/// It acts as the owner, who alone can write a schedule.
async fn fire(book: &Arc<Book>, name: &str, task: &Task) {
    let is_unfinished =
        |Record { run, .. }: &Record| run.scheduled && run.task == name && run.ended_at.is_none();
    if !book.matching(1, is_unfinished).is_empty() {
        return;
    }
    let (bus, project) = (book.scope.bus(), task.project.clone());
    let request = Start { task: name.into(), project: project.clone(), ..Start::default() };
    if let Err(error) = start(book, bus, request, true).await
        && error.code != Code::Closed
    {
        let (title, key) = (format!("{name} could not start on its schedule"), Some(format!("tasks.{name}")));
        let escalation = Raise { title, detail: error.message, project, key, ..Raise::default() };
        _ = bus.ask(inbox::MOUNT, RAISE, escalation).await;
    }
}
