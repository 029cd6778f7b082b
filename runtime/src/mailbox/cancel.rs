//! Calls that end early: cancelled, out of time, or left behind by an unmount.

use std::{sync::Arc, time::Instant};

use mountbus_protocol::{Code, Effect, Error, Mount, RequestId, Result, UserId};

use super::{Mailbox, Replier, Slot, Stage, Ticket};
use crate::cell::Cell;

/// What is left to do once the mailbox is unlocked. Dropping it does that.
#[derive(Default)]
pub(super) struct Withdrawn {
    replies: Vec<(Replier, Error)>,
    never_ran: Vec<Slot>,
}

impl Drop for Withdrawn {
    fn drop(&mut self) {
        for (reply, error) in self.replies.drain(..) {
            _ = reply.send(Err(error));
        }
    }
}

impl Mailbox {
    /// Takes a queued call out, or signals one that has started. Its caller gets `error`, if there is one.
    pub(super) fn withdraw(&mut self, key: usize, error: Option<Error>, withdrawn: &mut Withdrawn) {
        let slot = &mut self.slots[key];
        slot.deadline = slot.deadline.filter(|_| error.is_none());
        withdrawn.replies.extend(error.and_then(|error| Some((slot.reply.take()?, error))));
        match &slot.stage {
            Stage::Queued { .. } => {
                withdrawn.never_ran.push(self.slots.remove(key));
                if let Some(position) = self.queue.iter().position(|&queued| queued == key) {
                    self.queue.remove(position);
                }
                // It may have been holding up the calls behind it.
                self.wake_host();
            }
            Stage::Running(signals) => signals.iter().for_each(|signals| signals.cancel(slot.op.effect())),
            Stage::Streaming(close) => close.abort(),
        }
    }

    fn cancel(&mut self, key: usize, withdrawn: &mut Withdrawn) {
        // A write that has started goes on, and its caller should hear how it ended.
        let stops = self.slots[key].is_harmless();
        self.withdraw(key, stops.then(|| Error::new(Code::Cancelled, "the call was cancelled")), withdrawn);
    }

    fn holds(&self, ticket: Ticket) -> bool {
        self.slots.get(ticket.key).is_some_and(|slot| slot.serial == ticket.serial)
    }

    pub(super) fn keys(&self, wanted: impl Fn(&Slot) -> bool) -> Vec<usize> {
        self.slots.iter().filter(|(_, slot)| wanted(slot)).map(|(key, _)| key).collect()
    }
}

impl Slot {
    pub(super) fn is_queued(&self) -> bool {
        matches!(self.stage, Stage::Queued { .. })
    }

    fn is_harmless(&self) -> bool {
        self.is_queued() || self.op.effect() == Effect::Read
    }

    /// A run sends a call again if it may. A host's handler can have its effect, and then pass on another call's error.
    pub(super) fn is_a_runs_write_to(&self, mount: &Mount) -> bool {
        self.caller.run.is_some()
            && self.caller.origin.as_ref().is_some_and(|origin| origin.mount == *mount)
            && self.op.effect() != Effect::Read
            && !mount.is_within("system")
    }

    /// An error that says whether the call had any effect, and so whether it is safe to send again.
    pub(super) fn error(&self, code: Code, what: &str) -> Error {
        match (self.is_queued(), self.is_harmless()) {
            (true, _) => Error::new(code, format_args!("{what}; the call never ran")).retryable(),
            (false, true) => Error::new(code, what).retryable(),
            (false, false) => {
                Error::new(code, format_args!("{what}; the call had started, and its outcome is unknown"))
            }
        }
    }
}

impl Cell {
    /// The caller has dropped its future.
    pub fn forget(&self, ticket: Ticket) {
        let mut withdrawn = Withdrawn::default();
        let mut mailbox = self.mailbox.lock();
        if mailbox.holds(ticket) {
            mailbox.withdraw(ticket.key, None, &mut withdrawn);
        }
    }

    /// `$cancel`. An actor with its own `$cancel` op decides what that means for its writes.
    pub fn cancel(&self, user: &UserId, id: &RequestId, reads_only: bool) -> Result<bool> {
        let mut withdrawn = Withdrawn::default();
        let mut mailbox = self.mailbox.lock();
        let theirs = |slot: &Slot| slot.request_id.as_ref() == Some(id) && slot.caller.user == *user;
        let keys = mailbox.keys(theirs);
        let key = match keys[..] {
            _ if keys.iter().all(|&key| reads_only && mailbox.slots[key].op.effect() != Effect::Read) => {
                return Ok(false);
            }
            [key] => key,
            _ => {
                return Err(Error::new(
                    Code::Ambiguous,
                    format_args!("several of your calls to {} have the id {id}", self.mount),
                ));
            }
        };
        mailbox.cancel(key, &mut withdrawn);
        Ok(true)
    }

    /// As `$cancel`, for a caller that holds the call itself.
    pub fn cancel_ticket(&self, ticket: Ticket) {
        let mut withdrawn = Withdrawn::default();
        let mut mailbox = self.mailbox.lock();
        if mailbox.holds(ticket) {
            mailbox.cancel(ticket.key, &mut withdrawn);
        }
    }

    /// The alarm has rung.
    pub fn expire(self: &Arc<Self>) {
        let now = Instant::now();
        let mut withdrawn = Withdrawn::default();
        let mut mailbox = self.mailbox.lock();
        if mailbox.alarm.is_none_or(|alarm| alarm > now) {
            return;
        }
        for key in mailbox.keys(|slot| slot.deadline.is_some_and(|deadline| deadline <= now)) {
            let slot = &mailbox.slots[key];
            let what =
                format!("{} did not answer `{}` within {:.1?}", self.mount, slot.op.name(), now - slot.sent);
            let error = slot.error(Code::Timeout, &what);
            mailbox.errors += u64::from(slot.is_queued());
            mailbox.withdraw(key, Some(error), &mut withdrawn);
        }
        let upcoming = mailbox.slots.iter().flat_map(|(_, slot)| {
            let limit = match &slot.stage {
                Stage::Running(Some(signals)) if signals.limit > now => Some(signals.limit),
                Stage::Running(Some(signals)) => {
                    signals.abort();
                    None
                }
                _ => None,
            };
            slot.deadline.into_iter().chain(limit)
        });
        let earliest = upcoming.min();
        mailbox.alarm = None;
        self.set_alarm(&mut mailbox, earliest);
    }
}
