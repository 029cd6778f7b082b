//! Calls between actors on one thread. An idle host lends its actor out, and a caller that awaits it runs the
//! handler itself, which saves two trips through the scheduler. The call passes through the mailbox all the same.

use std::{cell::RefCell, ptr, rc::Rc, sync::Arc};

use foldhash::HashMap;
use mountbus_protocol::Error;

use super::{
    Hosted,
    contain::panicked,
    deliver::{BATCH, run_plain},
};
use crate::{Scope, cell::Cell, mailbox::Ticket};

thread_local! {
    /// By the address of the cell.
    static LENT: RefCell<HashMap<usize, Box<Loan>>> = RefCell::default();
}

pub(super) struct Loan {
    pub actor: Rc<dyn Hosted>,
    /// The host restarts the actor when it takes it back.
    pub crash: Option<Error>,
    scope: Scope,
    /// Once these are spent the caller has to wait, so that the others on the thread get their turn.
    calls_left: usize,
}

impl Loan {
    fn run(&mut self, ticket: Ticket) {
        let cell = &self.scope.cell;
        let Some(job) = (self.calls_left > 0).then(|| cell.next_if_plain(ticket)).flatten() else { return };
        self.calls_left -= 1;
        let op = job.op.clone();
        let outcome = run_plain(&self.scope, &mut self.actor, job).unwrap_or_else(|panic| {
            self.calls_left = 0;
            Err(self.crash.insert(panicked(cell, &op, &*panic)).clone())
        });
        cell.finish(ticket, outcome);
    }
}

fn key(cell: &Cell) -> usize {
    ptr::from_ref(cell).addr()
}

/// Posting a call wakes the host, so it always comes to take the actor back.
pub(super) fn lend(scope: &Scope, actor: Rc<dyn Hosted>) {
    let loan = Box::new(Loan { actor, crash: None, scope: scope.clone(), calls_left: BATCH });
    LENT.with_borrow_mut(|lent| lent.insert(key(&scope.cell), loan));
}

pub(super) fn take_back(cell: &Cell) -> Option<Box<Loan>> {
    LENT.with_borrow_mut(|lent| lent.remove(&key(cell)))
}

/// Answers a handler's call now, if it is next and its actor is idle on this thread.
pub(crate) fn help(cell: &Arc<Cell>, ticket: Ticket) {
    // A task of `tokio::spawn` is outside the thread's `LocalSet`, which a handler may need.
    if !cell.lane.is_running_handler_here() {
        return;
    }
    // It is out of the map meanwhile, since the handler may ask another neighbour.
    match LENT.with_borrow_mut(|lent| lent.remove(&key(cell))) {
        Some(mut loan) => {
            loan.run(ticket);
            LENT.with_borrow_mut(|lent| lent.insert(key(cell), loan));
        }
        None => cell.mailbox.lock().has_neighbours = true,
    }
}
