//! A mount's calls, from posting to answer.
//!
//! The mailbox, and not the actor's thread, holds every unanswered call. So deadlines, `$ping`, `$cancel` and
//! unmount all work while that thread is blocked.
//!
//! A payload or an answer may run any code when dropped, so neither is dropped while the mailbox is locked.

mod cancel;
mod health;
mod lifecycle;
mod recent;
mod signals;

use std::{
    collections::VecDeque,
    mem,
    sync::Arc,
    task::Waker,
    time::{Duration, Instant},
};

use futures::future::{AbortHandle, AbortRegistration};
use mountbus_protocol::{Code, Error, RequestId, Result, builtin};
use slab::Slab;
use tokio::sync::oneshot;
use tokio_util::sync::CancellationToken;
use tracing::Span;

pub(crate) use lifecycle::Phase;

use self::{
    recent::{Answered, Recent},
    signals::Signals,
};
use crate::{
    Caller,
    cell::Cell,
    declared::{Declared, Resolved},
    packet::{Output, Packet},
};

/// Room beyond the capacity that only `$cancel` may use.
const CANCEL_RESERVE: usize = 1024;

#[derive(Default)]
pub(crate) struct Mailbox {
    slots: Slab<Slot>,
    queue: VecDeque<usize>,
    posted: u64,
    phase: Phase,
    /// Set once no more calls are taken. It is dropped when the actor is.
    closing: Option<Box<oneshot::Sender<()>>>,
    host: Option<Waker>,
    alarm: Option<Instant>,
    // As in `Counters`, which would take more room.
    calls: u64,
    errors: u64,
    latency_micros: u64,
    restarts: u32,
    recent: Recent,
    pub declared: Option<Box<Declared>>,
    /// It has been asked from its own thread.
    pub has_neighbours: bool,
}

pub(crate) struct Letter {
    pub op: Resolved,
    pub input: Packet,
    pub caller: Arc<Caller>,
    pub request_id: Option<RequestId>,
    pub span: Span,
    /// A `tell` has neither: once accepted it runs, however long it has to wait.
    pub reply: Option<Replier>,
    pub patience: Option<Duration>,
}

type Replier = oneshot::Sender<Result<Output>>;

struct Slot {
    serial: u64,
    op: Resolved,
    caller: Arc<Caller>,
    request_id: Option<RequestId>,
    sent: Instant,
    /// When the caller stops waiting.
    deadline: Option<Instant>,
    reply: Option<Replier>,
    stage: Stage,
}

enum Stage {
    Queued { input: Packet, span: Span },
    Running(Option<Signals>),
    Streaming(AbortHandle),
}

#[derive(Clone, Copy)]
pub(crate) struct Ticket {
    key: usize,
    serial: u64,
}

pub(crate) enum Rejection {
    /// The mount is going, and another actor may have taken its place.
    Closed(Letter),
    Refused(Error),
}

/// What the host can run just now.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Admit {
    Nothing,
    /// Ops that take `&self`.
    Shared,
    Anything,
}

pub(crate) enum Next {
    Job(Job),
    Wait,
    /// As `Wait`, and the next call may well come from this thread.
    Lend,
    Drained,
}

pub(crate) struct Job {
    pub ticket: Ticket,
    pub op: Resolved,
    pub input: Packet,
    pub span: Span,
    /// Present if the op awaits.
    pub aborted: Option<AbortRegistration>,
    /// Present if the op takes its `Call`.
    pub origin: Option<Origin>,
}

pub(crate) type Origin = (Arc<Caller>, Option<RequestId>, CancellationToken);

/// A stream's slot, held until the stream is dropped.
pub struct OpenStream {
    pub(crate) cell: Arc<Cell>,
    ticket: Ticket,
}

impl Cell {
    #[expect(clippy::result_large_err, reason = "boxing the letter would allocate on every call")]
    pub fn post(self: &Arc<Self>, letter: Letter) -> Result<Ticket, Rejection> {
        let urgent = letter.op.spec.name == builtin::CANCEL.name;
        let capacity = self.policy.capacity as usize;
        let sent = Instant::now();
        let mut mailbox = self.mailbox.lock();
        if mailbox.closing.is_some() {
            return Err(Rejection::Closed(letter));
        }
        if let Phase::Failed(error) = &mailbox.phase {
            return Err(Rejection::Refused(Error::clone(error)));
        }
        if let Some(conflict) = mailbox.conflict() {
            return Err(Rejection::Refused(conflict.clone()));
        }
        if mailbox.slots.len() >= capacity + if urgent { CANCEL_RESERVE } else { 0 } {
            mailbox.errors += 1;
            let message =
                format_args!("{} already has {capacity} calls to answer; try again shortly", self.mount);
            return Err(Rejection::Refused(Error::new(Code::Overloaded, message).retryable()));
        }

        let Letter { op, input, caller, request_id, span, reply, patience } = letter;
        let deadline = patience.and_then(|patience| sent.checked_add(patience));
        mailbox.posted += 1;
        let serial = mailbox.posted;
        let key = mailbox.slots.insert(Slot {
            serial,
            op,
            caller,
            request_id,
            sent,
            deadline,
            reply,
            stage: Stage::Queued { input, span },
        });
        if urgent {
            // Calls that share the actor start without delay, and one of them may be the call to cancel.
            let held_up = mailbox.queue.iter().position(|&queued| mailbox.slots[queued].op.spec.exclusive);
            let position = held_up.unwrap_or(mailbox.queue.len());
            mailbox.queue.insert(position, key);
        } else {
            mailbox.queue.push_back(key);
        }
        self.set_alarm(&mut mailbox, deadline);
        let host = mailbox.host.take();
        drop(mailbox);
        if let Some(host) = host {
            host.wake();
        }
        Ok(Ticket { key, serial })
    }

    pub fn next(self: &Arc<Self>, admit: Admit, host: &Waker) -> Next {
        let mut guard = self.mailbox.lock();
        let mailbox = &mut *guard;
        let admitted = |&mut key: &mut usize| match admit {
            Admit::Nothing => false,
            Admit::Shared => !mailbox.slots[key].op.spec.exclusive,
            Admit::Anything => true,
        };
        let Some(key) = mailbox.queue.pop_front_if(admitted) else {
            mailbox.host.get_or_insert_with(|| host.clone());
            return match mailbox.queue.is_empty() {
                true if mailbox.closing.is_some() => Next::Drained,
                true if mailbox.has_neighbours && admit == Admit::Anything => Next::Lend,
                _ => Next::Wait,
            };
        };
        Next::Job(self.begin(mailbox, key))
    }

    /// The call with this ticket, if it is next and its handler does not await.
    pub fn next_if_plain(self: &Arc<Self>, ticket: Ticket) -> Option<Job> {
        let mailbox = &mut *self.mailbox.lock();
        let is_it = |slot: &Slot| slot.serial == ticket.serial && !slot.op.spec.awaits;
        let key = mailbox.queue.pop_front_if(|&mut key| is_it(&mailbox.slots[key]))?;
        Some(self.begin(mailbox, key))
    }

    fn begin(self: &Arc<Self>, mailbox: &mut Mailbox, key: usize) -> Job {
        let slot = &mut mailbox.slots[key];
        let (signals, aborted) = Signals::new(&slot.op, slot.deadline);
        let limit = signals.as_ref().map(|signals| signals.limit);
        let cancel = signals.as_ref().and_then(|signals| signals.cancel.clone());
        let origin = cancel.map(|cancel| (slot.caller.clone(), slot.request_id.clone(), cancel));
        let Stage::Queued { input, span } = mem::replace(&mut slot.stage, Stage::Running(signals)) else {
            unreachable!("the queue holds only queued calls");
        };
        let job = Job {
            ticket: Ticket { key, serial: slot.serial },
            op: slot.op.clone(),
            input,
            span,
            aborted,
            origin,
        };
        self.set_alarm(mailbox, limit);
        job
    }

    pub fn finish(self: &Arc<Self>, ticket: Ticket, mut outcome: Result<Output>) {
        let now = Instant::now();
        let (close, closed) = matches!(outcome, Ok(Output::Stream(_))).then(AbortHandle::new_pair).unzip();
        let mut guard = self.mailbox.lock();
        let mailbox = &mut *guard;
        let slot = &mut mailbox.slots[ticket.key];
        let (reply, op, latency) = (slot.reply.take(), slot.op.clone(), now - slot.sent);
        if let Err(error) = &mut outcome {
            error.retryable &= !slot.is_a_runs_write_to(&self.mount);
        }
        let (sent, caller, request_id) = match close {
            Some(close) => {
                (slot.stage, slot.deadline) = (Stage::Streaming(close), None);
                (slot.sent, slot.caller.clone(), slot.request_id.clone())
            }
            None => {
                let Slot { sent, caller, request_id, .. } = mailbox.slots.remove(ticket.key);
                (sent, caller, request_id)
            }
        };
        if !op.is_internal() {
            // Of a million mounts, most are seldom called, and those keep no buffers.
            if mailbox.slots.is_empty() && mailbox.recent.was_quiet_before(sent) {
                (mailbox.slots, mailbox.queue) = <_>::default();
            }
            let (micros, error) =
                (latency.as_micros() as u32, outcome.as_ref().err().map(|error| error.code));
            mailbox.recent.note(Answered {
                sent,
                caller,
                request_id,
                index: op.index,
                declared: op.declared.clone(),
                micros,
                error,
            });
        }
        mailbox.errors += u64::from(outcome.is_err());
        // Watching an idle actor must not make it look busy.
        if op.spec.name != builtin::SNAPSHOT.name {
            mailbox.calls += 1;
            mailbox.latency_micros += latency.as_micros() as u64;
        }
        drop(guard);

        let outcome = match (outcome, closed) {
            (Ok(Output::Stream(stream)), Some(closed)) => {
                Ok(Output::Stream(stream.tie(OpenStream { cell: self.clone(), ticket }, closed)))
            }
            (outcome, _) => outcome,
        };
        match (reply, outcome) {
            (Some(reply), outcome) => _ = reply.send(outcome),
            (None, Err(error)) if error.code != Code::Cancelled => {
                tracing::warn!(mount = %self.mount, op = op.name(), %error, "a call failed, with no caller to tell");
            }
            (None, _) => {}
        }
    }

    fn set_alarm(self: &Arc<Self>, mailbox: &mut Mailbox, at: Option<Instant>) {
        if let Some(at) = at.filter(|&at| mailbox.alarm.is_none_or(|alarm| at < alarm)) {
            mailbox.alarm = Some(at);
            self.alarms.set(at, self);
        }
    }
}

impl Mailbox {
    pub fn conflict(&self) -> Option<&Error> {
        self.declared.as_ref()?.conflict.as_ref()
    }

    pub fn is_yet_to_declare(&self) -> bool {
        self.declared.is_none() && !matches!(self.phase, Phase::Failed(_))
    }

    fn wake_host(&mut self) {
        if let Some(host) = self.host.take() {
            host.wake();
        }
    }
}

impl OpenStream {
    pub(crate) fn why_closed(&self) -> Error {
        match self.cell.mailbox.lock().closing {
            Some(_) => self.cell.stopped_error(),
            None => Error::new(Code::Cancelled, "the stream was cancelled"),
        }
    }
}

impl Drop for OpenStream {
    fn drop(&mut self) {
        self.cell.mailbox.lock().slots.remove(self.ticket.key);
    }
}
