//! What starting, failing and stopping mean for the calls in a mailbox.

use std::time::Instant;

use mountbus_protocol::{Code, Error};
use tokio::sync::oneshot;
use tokio_util::sync::CancellationToken;

use super::{Slot, Stage, cancel::Withdrawn};
use crate::cell::Cell;

pub(crate) enum Phase {
    /// The factory is running, unless this token stops it.
    Starting(CancellationToken),
    Serving,
    BackingOff,
    Failed(Box<Error>),
}

impl Default for Phase {
    fn default() -> Self {
        Self::Starting(CancellationToken::new())
    }
}

impl Cell {
    /// Returns the token that tells the factory to give up.
    pub fn starting(&self) -> CancellationToken {
        match &mut self.mailbox.lock().phase {
            Phase::Starting(give_up) => give_up.clone(),
            phase => {
                let give_up = CancellationToken::new();
                *phase = Phase::Starting(give_up.clone());
                give_up
            }
        }
    }

    pub fn serving(&self) {
        self.mailbox.lock().phase = Phase::Serving;
    }

    pub fn backing_off(&self) {
        let mut mailbox = self.mailbox.lock();
        mailbox.phase = Phase::BackingOff;
        mailbox.restarts += 1;
    }

    /// Answers every waiting call, and each later one, with `error`.
    pub fn fail(&self, error: Error) {
        let mut withdrawn = Withdrawn::default();
        let mut mailbox = self.mailbox.lock();
        while let Some(&key) = mailbox.queue.front() {
            mailbox.withdraw(key, Some(error.clone()), &mut withdrawn);
        }
        mailbox.phase = Phase::Failed(Box::new(error));
    }

    /// Takes no more calls. The receiver completes when the actor has been dropped.
    pub fn close(&self) -> oneshot::Receiver<()> {
        let (sender, gone) = oneshot::channel();
        let mut mailbox = self.mailbox.lock();
        mailbox.closing.get_or_insert(sender.into());
        mailbox.wake_host();
        gone
    }

    /// Stops waiting for the mailbox to drain. Returns when the last handler that is still running will be dropped.
    pub fn abandon(&self) -> Option<Instant> {
        if let Phase::Starting(give_up) = &self.mailbox.lock().phase {
            give_up.cancel();
        }
        self.withdraw_all(|slot| !matches!(slot.stage, Stage::Streaming(_)));
        let mailbox = self.mailbox.lock();
        let limits = mailbox.slots.iter().filter_map(|(_, slot)| match &slot.stage {
            Stage::Running(Some(signals)) if signals.runs_to_limit() => Some(signals.limit),
            _ => None,
        });
        limits.max()
    }

    /// The actor is gone, or its thread will never come back.
    pub fn gone(&self) {
        // Whoever waits on the first sender wakes when this returns.
        let _first = self.mailbox.lock().closing.replace(oneshot::channel().0.into());
        // A stand-in's streams end by themselves, after what has arrived.
        self.withdraw_all(|slot| {
            !(self.policy.residence.is_elsewhere() && matches!(slot.stage, Stage::Streaming(_)))
        });
    }

    fn withdraw_all(&self, wanted: impl Fn(&Slot) -> bool) {
        let mut withdrawn = Withdrawn::default();
        let mut mailbox = self.mailbox.lock();
        for key in mailbox.keys(wanted) {
            let slot = &mailbox.slots[key];
            if slot.is_queued() && slot.reply.is_none() {
                tracing::warn!(mount = %self.mount, op = slot.op.name(), "a `tell` never ran: its actor stopped");
            }
            let error = slot.error(Code::Unavailable, &self.stopped_error().message);
            mailbox.withdraw(key, Some(error), &mut withdrawn);
        }
    }

    pub fn why_closed(&self) -> Error {
        match &self.mailbox.lock().phase {
            Phase::Failed(error) => Error::clone(error),
            _ => self.stopped_error().retryable(),
        }
    }

    pub fn stopped_error(&self) -> Error {
        Error::new(Code::Unavailable, format_args!("{} has stopped", self.mount))
    }
}
