//! A run's project.

use std::sync::Arc;

use futures::StreamExt;
use mountbus_protocol::{
    projects::{self, Change, folded},
    runs::State,
};
use mountbus_runtime::{Bus, Caller, Code, Error, Result};

use super::{book::Book, driver::wake};
use crate::projects::{ENSURE, FIND, in_use};

/// An agent cannot choose one: it has its chat's, or none.
pub fn of_chat(caller: &Caller) -> Result<String> {
    caller.project.clone().ok_or_else(|| {
        let message = "this chat is a scratch thread, and runs need a project, so nothing was done. Ask the user \
            which project this is for, and to bind the chat to it";
        Error::new(Code::NeedsProject, message)
    })
}

pub async fn chosen(bus: &Bus, named: Option<String>) -> Result<String> {
    let (caller, named) = (bus.caller(), named.filter(|named| !named.trim().is_empty()));
    if caller.agent.is_some() {
        let own = of_chat(caller)?;
        return match named.filter(|named| folded(named) != folded(&own)) {
            Some(_) => {
                Err(Error::new(Code::Forbidden, format_args!("this chat starts runs only in {own:?}")))
            }
            None => Ok(own),
        };
    }
    let project = match named.or_else(|| caller.project.clone()) {
        None => bus.ask(projects::MOUNT, projects::LIST, ()).await?.current,
        project => project,
    };
    project.ok_or_else(|| Error::new(Code::NeedsProject, "a run needs a project; name one, or switch to one"))
}

/// Its stored name, if it takes new runs. As with a prompt, naming a project creates it.
pub async fn open_for_runs(bus: &Bus, name: String) -> Result<String> {
    let project = bus.ask(projects::MOUNT, ENSURE, name).await?;
    if project.paused {
        let message = format_args!("the project {:?} is paused; resume it first", project.name);
        return Err(Error::new(Code::Closed, message));
    }
    in_use(project)
}

/// If it is, the runs that it holds are woken at each change from now on.
pub async fn holds(book: &Arc<Book>, bus: &Bus, name: &str) -> Result<bool> {
    let project = bus.ask(projects::MOUNT, FIND, name.to_owned()).await?;
    let holds = project.is_some_and(|project| project.paused || project.archived);
    if holds && book.following.lock().insert(bus.caller().user.clone()) {
        tokio::spawn(book.closing.clone().run_until_cancelled_owned(follow(book.clone(), bus.clone())));
    }
    Ok(holds)
}

async fn follow(book: Arc<Book>, bus: Bus) {
    // A subscription that falls behind ends, and a new one starts by catching up.
    while let Ok(mut changes) = bus.subscribe::<Change>(projects::MOUNT).await {
        loop {
            // A run that is about to be held is woken too.
            let moving = book.matching(usize::MAX, |record| {
                record.caller.user == bus.caller().user
                    && matches!(record.run.state, State::Held | State::Running)
            });
            moving.iter().for_each(|entry| wake(&book, entry));
            let Some(Ok(_)) = changes.next().await else { break };
        }
    }
}
