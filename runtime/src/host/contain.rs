//! Runs an author's code, and catches its panic.

use std::{
    any::Any,
    future::poll_fn,
    panic::{AssertUnwindSafe, catch_unwind},
    pin::pin,
    task::Poll,
    thread,
};

use futures::future::{AbortRegistration, Abortable, LocalBoxFuture};
use mountbus_protocol::{Code, Error, Result};

use crate::{cell::Cell, declared::Resolved, packet::Output, restarts::panic_text};

pub type Outcome = thread::Result<Result<Output>>;

pub fn contain<T>(cell: &Cell, code: impl FnOnce() -> T) -> thread::Result<T> {
    cell.lane.occupy(|| catch_unwind(AssertUnwindSafe(code)))
}

/// Polls an author's future until it ends or panics.
pub async fn supervise<F: Future>(cell: &Cell, future: F) -> thread::Result<F::Output> {
    let mut future = pin!(future);
    poll_fn(|cx| {
        contain(cell, || future.as_mut().poll(cx))
            .map_or_else(|panic| Poll::Ready(Err(panic)), |poll| poll.map(Ok))
    })
    .await
}

pub async fn supervise_op(
    cell: &Cell,
    aborted: AbortRegistration,
    op: LocalBoxFuture<'_, Result<Output>>,
) -> Outcome {
    let dropped =
        |_| Err(Error::new(Code::Cancelled, "the handler was dropped: cancelled, or past its deadline"));
    // The block drops the handler while it is polled, so that a panic in a `Drop` is caught too.
    supervise(cell, async { Abortable::new(op, aborted).await.unwrap_or_else(dropped) }).await
}

pub fn panicked(cell: &Cell, op: &Resolved, panic: &(dyn Any + Send)) -> Error {
    Error::new(
        Code::Panicked,
        format_args!("{} panicked in `{}`: {}", cell.mount, op.name(), panic_text(panic)),
    )
}
