mod ask;
mod book;
mod call;
pub mod check;
mod control;
mod driver;
mod gates;
mod handoff;
mod project;
mod quiet;
mod record;
mod remember;
mod schedule;
mod select;
mod start;
pub mod template;
pub mod vet;

use std::{
    path::Path,
    sync::{Arc, OnceLock},
};

use mountbus_protocol::{
    Op, SessionId,
    runs::{Control, Decide, Gate, Gates, List, MOUNT, Note, Page, Run, Start, State, Tasks, Which},
    sessions::Named,
};
use mountbus_runtime::{Bus, Call, Caller, Result, Scope, actor};
use serde_json::{Value, json};

pub use self::record::paused;
use self::{book::Book, vet::Proposed};

/// Answers once every run has ended, or waits.
pub const AT_REST: Op<(), ()> = Op::new("at_rest");
/// Stops the runs that were started by this user with exactly these rights.
pub const STOP_ALL_OF: Op<Caller, ()> = Op::new("stop_all_of");
/// The task of a run that this chat has started, if one is running.
pub const AT_WORK: Op<SessionId, Option<String>> = Op::new("at_work");

struct Runs {
    book: Arc<Book>,
}

/// A `brief` process leaves alone the schedules, and the runs that it is not asked to move.
pub async fn mount(bus: &Bus, home: Option<&Path>, brief: bool) -> Result<()> {
    // Runs go on across the actor's restarts.
    let (path, open) = (home.map(|home| home.join("runs")), Arc::new(OnceLock::new()));
    let factory = move |scope: Scope| {
        let (path, open) = (path.clone(), open.clone());
        async move {
            if let Some(book) = open.get() {
                return Ok(Runs { book: Arc::clone(book) });
            }
            let book = Book::open(scope, path).await?;
            handoff::serve(&book).await?;
            if !brief {
                take_up(&book);
            }
            Ok(Runs { book: open.get_or_init(|| book).clone() })
        }
    };
    bus.mount_with(MOUNT, factory).system().await
}

fn take_up(book: &Arc<Book>) {
    let was_moving =
        |record: &record::Record| record.in_doubt || matches!(record.run.state, State::Running | State::Held);
    book.matching(usize::MAX, was_moving).iter().for_each(|entry| driver::wake(book, entry));
    for entry in book.matching(usize::MAX, |record| !record.unremembered.is_empty()) {
        let owing = book.clone();
        book.drivers.spawn(async move { remember::notes(&owing, &entry).await });
    }
    tokio::spawn(book.closing.clone().run_until_cancelled_owned(schedule::keep(book.clone())));
}

/// Tasks, their runs, and the gates at which those wait for a person. Each user sees only their own runs.
#[actor]
impl Runs {
    /// The tasks that you may start, and the inputs that each needs.
    #[op(read)]
    async fn tasks(&self, call: &Call) -> Result<Tasks> {
        start::tasks(call.bus()).await
    }

    /// Starts a task. It runs in the background, and the user sees its progress and decides its gates.
    #[op(write)]
    async fn start(&self, start: Start, call: &Call) -> Result<Run> {
        start::start(&self.book, call.bus(), start, false).await
    }

    /// How far a run has come, and what its steps have given.
    #[op(read)]
    fn progress(&self, which: Which, call: &Call) -> Result<Run> {
        Ok(select::to_read(&self.book, call.caller(), &which)?.record().run.clone())
    }

    /// A page of runs, the newest first.
    #[op(read, personal)]
    fn list(&self, query: List, call: &Call) -> Page {
        select::page(&self.book, call.caller(), &query)
    }

    /// Pauses, resumes, stops or recovers a run. In a chat, the user confirms it on a card.
    #[op(dangerous, personal)]
    async fn control(&self, control: Control, call: &Call) -> Result<Run> {
        control::control(&self.book, control, call).await
    }

    /// A page of the gates that wait.
    #[op(read, personal)]
    fn gates(&self, query: List, call: &Call) -> Gates {
        select::gates(&self.book, call.caller(), &query)
    }

    /// Adds to the note on a gate that waits. It decides nothing.
    #[op(write, personal, people_only)]
    async fn note(&self, note: Note, call: &Call) -> Result<Gate> {
        gates::note(&self.book, note, call).await
    }

    /// Settles a gate, once. The reply means that the decision is on disk.
    #[op(dangerous, personal, people_only)]
    async fn decide(&self, decide: Decide, call: &Call) -> Result<Gate> {
        gates::decide(&self.book, decide, call).await
    }

    /// From a run: tells the user something, as plain text in your chat with them. It waits for no answer.
    #[op(write)]
    async fn send_message(&self, message: quiet::Message, call: &Call) -> Result<()> {
        quiet::send(&self.book, message, call).await
    }

    /// From a run: lists your own chats with the user in this project, the latest first.
    #[op(read)]
    async fn chats(&self, call: &Call) -> Result<Vec<quiet::Chat>> {
        quiet::chats(call).await
    }

    /// From a run: the latest messages of one of your own chats.
    #[op(read)]
    async fn read_chat(&self, chat: Named, call: &Call) -> Result<Vec<quiet::Said>> {
        quiet::read(chat, call).await
    }

    #[op(read, internal)]
    async fn vet(&self, proposed: Proposed, call: &Call) -> Result<Value> {
        vet::vet(&self.book, proposed, call).await
    }

    #[op(write, internal, admin)]
    async fn stop_all_of(&self, holder: Caller) -> Result<()> {
        control::stop_all_of(&self.book, &holder).await
    }

    #[op(read, internal)]
    fn at_work(&self, session: SessionId) -> Option<String> {
        let is_it = |run: &Run| run.state == State::Running && run.session() == Some(&session);
        self.book.matching(1, |record| is_it(&record.run)).pop().map(|entry| entry.record().run.task.clone())
    }

    #[op(read, internal)]
    async fn at_rest(&self) {
        self.book.drivers.wait().await;
    }

    #[snapshot]
    fn overview(&self, call: &Call) -> Value {
        let latest = List { limit: Some(20), ..List::default() };
        let line = |run: Run| json!({"runId": run.run_id, "task": run.task, "project": run.project, "summary": run.summary});
        let runs: Vec<_> =
            select::page(&self.book, call.caller(), &latest).runs.into_iter().map(line).collect();
        json!({"latestRuns": runs, "waitingGates": select::gates(&self.book, call.caller(), &latest).waiting})
    }

    #[on_stop]
    async fn close(&mut self) {
        self.book.closing.cancel();
        self.book.drivers.wait().await;
    }
}
