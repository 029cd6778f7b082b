//! The runs, in memory and on disk. A change is seen only once it is stored, and a run takes one at a time.

use std::{
    collections::{BTreeMap, HashMap, HashSet, VecDeque},
    path::PathBuf,
    sync::Arc,
};

use mountbus_protocol::{
    UserId,
    runs::{Change, State, is_id},
};
use mountbus_runtime::{Caller, Code, Error, Result, Scope};
use parking_lot::Mutex;
use tokio_util::{sync::CancellationToken, task::TaskTracker};
use uuid::Uuid;

use super::record::Record;
use crate::{store::now, table::Table};

/// Of a user's ended runs: this many that chats started, and as many others.
const KEPT: usize = 500;
const MAX_RUNS: usize = 100_000;

pub struct Book {
    pub scope: Scope,
    pub opened_at: u64,
    table: Table<Record>,
    /// Ids sort by time.
    runs: Mutex<BTreeMap<Uuid, Arc<Entry>>>,
    /// By user and by whether a chat started them, in the order in which they ended.
    ended: Mutex<HashMap<(UserId, bool), VecDeque<Uuid>>>,
    pub drivers: TaskTracker,
    /// Shared by the runs that are being started, so that those can be waited for.
    pub starting: tokio::sync::RwLock<()>,
    pub closing: CancellationToken,
    /// The users whose projects are being watched.
    pub following: Mutex<HashSet<UserId>>,
}

pub struct Entry {
    changing: tokio::sync::Mutex<()>,
    pub now: Mutex<Now>,
}

pub struct Now {
    pub record: Arc<Record>,
    /// It is there while a driver is, and tells it that the run has been stopped.
    pub driver: Option<CancellationToken>,
    /// Something has happened that the driver has yet to look at.
    pub is_woken: bool,
}

impl Entry {
    fn new(record: Record) -> Arc<Self> {
        let now = Now { record: Arc::new(record), driver: None, is_woken: false };
        Arc::new(Self { changing: <_>::default(), now: Mutex::new(now) })
    }

    pub fn record(&self) -> Arc<Record> {
        self.now.lock().record.clone()
    }
}

impl Book {
    pub async fn open(scope: Scope, path: Option<PathBuf>) -> Result<Arc<Self>> {
        let (table, mut records) = Table::<Record>::open(path).await?;
        records.sort_by_key(|(id, record)| (record.run.ended_at, *id));
        let (mut runs, mut ended, mut tasks) =
            (BTreeMap::new(), HashMap::<_, VecDeque<_>>::new(), HashMap::new());
        for (id, mut record) in records {
            // Runs of one task share it.
            let shared = tasks.entry(record.run.task.clone()).or_insert_with(|| record.task.clone());
            if *shared != record.task {
                *shared = record.task.clone();
            }
            record.task = shared.clone();
            if record.run.ended_at.is_some() {
                ended.entry(shelf(&record)).or_default().push_back(id);
            }
            runs.insert(id, Entry::new(record));
        }
        let drivers = TaskTracker::new();
        // So that waiting on it ends whenever it is empty.
        drivers.close();
        Ok(Arc::new(Self {
            scope,
            opened_at: now(),
            table,
            runs: Mutex::new(runs),
            ended: Mutex::new(ended),
            drivers,
            starting: <_>::default(),
            closing: CancellationToken::new(),
            following: Mutex::default(),
        }))
    }

    pub async fn add(&self, record: Record) -> Result<Arc<Entry>> {
        if self.runs.lock().len() >= MAX_RUNS {
            let message = format_args!("there are {MAX_RUNS} runs already; decide or stop some first");
            return Err(Error::new(Code::Overloaded, message).retryable());
        }
        self.table.put(record.id, &record).await?;
        let (id, entry) = (record.id, Entry::new(record));
        self.runs.lock().insert(id, entry.clone());
        self.announce(&entry.record());
        Ok(entry)
    }

    /// If `change` fails, nothing has changed.
    pub async fn change(
        &self,
        entry: &Entry,
        change: impl FnOnce(&mut Record) -> Result<()>,
    ) -> Result<Arc<Record>> {
        let _alone = entry.changing.lock().await;
        let before = entry.record();
        let mut record = Record::clone(&before);
        change(&mut record)?;
        self.table.put(record.id, &record).await?;
        let record = Arc::new(record);
        {
            let now = &mut *entry.now.lock();
            now.record = record.clone();
            now.driver
                .iter()
                .filter(|_| record.run.state == State::Stopped)
                .for_each(|driver| driver.cancel());
        }
        self.announce(&record);
        if before.run.ended_at.is_some() != record.run.ended_at.is_some() {
            self.shelve(&record).await;
        }
        Ok(record)
    }

    /// Notes that a run has ended, or been recovered, and lets the oldest go.
    async fn shelve(&self, record: &Record) {
        let oldest = {
            let mut ended = self.ended.lock();
            let ended = ended.entry(shelf(record)).or_default();
            ended.retain(|id| *id != record.id);
            ended.extend(record.run.ended_at.map(|_| record.id));
            Vec::from_iter(ended.drain(..ended.len().saturating_sub(KEPT)))
        };
        for id in oldest {
            self.runs.lock().remove(&id);
            if let Err(error) = self.table.remove(id).await {
                tracing::warn!(%error, "an old run stays on disk");
            }
        }
    }

    fn announce(&self, Record { run, caller, .. }: &Record) {
        let change =
            Change { run_id: run.run_id.clone(), state: run.state, session_id: run.session().cloned() };
        self.scope.publish_to(&caller.user, change);
    }

    /// Up to `limit` of every user's, the newest first.
    pub fn matching(&self, limit: usize, wanted: impl Fn(&Record) -> bool) -> Vec<Arc<Entry>> {
        let runs = self.runs.lock();
        runs.values().rev().filter(|entry| wanted(&entry.now.lock().record)).take(limit).cloned().collect()
    }

    /// One that the caller may see, by its id or the end of that.
    pub fn find(&self, caller: &Caller, typed: &str) -> Result<Arc<Entry>> {
        let mut found = match typed.trim().parse() {
            Ok(id) => Vec::from_iter(self.runs.lock().get(&id).cloned()),
            Err(_) => self.matching(usize::MAX, |record| is_id(&record.run.run_id, typed)),
        };
        found.retain(|entry| sees(caller, &entry.record()));
        match &found[..] {
            [entry] => Ok(entry.clone()),
            [] => Err(Error::new(Code::NoSuchRun, format_args!("you have no run \"{typed:.80}\" here"))),
            _ => Err(Error::new(Code::Ambiguous, format_args!("several ids end in {typed}; give it whole"))),
        }
    }
}

/// An agent in a project sees only that project's.
pub fn sees(caller: &Caller, record: &Record) -> bool {
    let confined = caller.agent.as_ref().and(caller.project.as_ref());
    caller.stands_for(&record.caller) && confined.is_none_or(|project| *project == record.run.project)
}

fn shelf(record: &Record) -> (UserId, bool) {
    (record.caller.user.clone(), record.run.turn_id.is_some())
}
