//! Which runs a request means.

use std::sync::Arc;

use mountbus_protocol::{
    projects::folded,
    runs::{Action, Gates, List, Page, Run, Which, short_id},
};
use mountbus_runtime::{Caller, Code, Error, Result};

use super::book::{Book, Entry, sees};

/// How many the error for an unclear request names.
const NAMED: usize = 10;

pub fn page(book: &Book, caller: &Caller, query: &List) -> Page {
    let (runs, next) = paged(book, caller, query, |_| true);
    Page { runs, next }
}

pub fn gates(book: &Book, caller: &Caller, query: &List) -> Gates {
    let waits = |run: &Run| run.open_gate().is_some();
    let waiting = among(book, caller, usize::MAX, |run| waits(run) && is_listed(query, run)).len();
    let (runs, next) = paged(book, caller, query, waits);
    Gates { gates: runs.into_iter().filter_map(|mut run| run.gates.pop()).collect(), waiting, next }
}

fn paged(
    book: &Book,
    caller: &Caller,
    query: &List,
    wanted: impl Fn(&Run) -> bool,
) -> (Vec<Run>, Option<String>) {
    let limit = query.limit.unwrap_or(50).clamp(1, 1000);
    let is_next = |run: &Run| query.cursor.as_ref().is_none_or(|cursor| run.run_id < *cursor);
    let found = among(book, caller, limit + 1, |run| is_next(run) && is_listed(query, run) && wanted(run));
    let runs: Vec<_> = found.iter().take(limit).map(|entry| entry.record().run.clone()).collect();
    let next = (found.len() > limit).then(|| runs[limit - 1].run_id.clone());
    (runs, next)
}

fn is_listed(List { project, session_id, .. }: &List, run: &Run) -> bool {
    project.as_ref().is_none_or(|project| *project == run.project || folded(project) == folded(&run.project))
        && session_id.as_ref().is_none_or(|session| run.session() == Some(session))
}

fn among(book: &Book, caller: &Caller, limit: usize, wanted: impl Fn(&Run) -> bool) -> Vec<Arc<Entry>> {
    book.matching(limit, |record| sees(caller, record) && wanted(&record.run))
}

pub fn to_read(book: &Book, caller: &Caller, which: &Which) -> Result<Arc<Entry>> {
    one(book, caller, which, |_| true)
}

pub fn to_control(book: &Book, caller: &Caller, which: &Which, action: Action) -> Result<Arc<Entry>> {
    one(book, caller, which, |run| run.actions.contains(&action))
}

/// The one that is named, or else the only one that fits: among the chat's own, if it has any.
fn one(book: &Book, caller: &Caller, which: &Which, fits: impl Fn(&Run) -> bool) -> Result<Arc<Entry>> {
    let task = which.task.as_deref().map(str::trim).filter(|task| !task.is_empty());
    let is_of_task = |run: &Run| task.is_none_or(|task| task.eq_ignore_ascii_case(&run.task));
    if let Some(id) = which.run_id.as_ref().filter(|id| !id.trim().is_empty()) {
        return Some(book.find(caller, id)?).filter(|entry| is_of_task(&entry.record().run)).ok_or_else(
            || Error::new(Code::BadPayload, format_args!("run {id} is of another task; leave `task` out")),
        );
    }
    let session = caller.origin.as_ref().map(|origin| &origin.turn_id.session);
    let is_own = |run: &Run| session.is_some() && run.session() == session;
    let mut found = among(book, caller, NAMED, |run| is_own(run) && is_of_task(run) && fits(run));
    if found.is_empty() {
        found = among(book, caller, NAMED, |run| is_of_task(run) && fits(run));
    }
    let name = |entry: &Arc<Entry>| {
        let run = &entry.record().run;
        format!("{} ({}, {})", short_id(&run.run_id), run.task, run.state)
    };
    match &found[..] {
        [entry] => Ok(entry.clone()),
        [] => Err(Error::new(Code::NoSuchRun, "there is no run here that this could mean")),
        _ => Err(Error::new(
            Code::Ambiguous,
            format_args!(
                "it is unclear which run is meant, so nothing was done. Ask the user, and give its `runId`: {}",
                found.iter().map(name).collect::<Vec<_>>().join(", ")
            ),
        )),
    }
}
