//! `$ping` and the counters, read without the actor's help.

use mountbus_protocol::builtin::{Counters, Pong, Status};

use super::{Mailbox, Phase, Stage};
use crate::cell::Cell;

impl Cell {
    pub fn ping(&self) -> Pong {
        let mailbox = self.mailbox.lock();
        let (status, detail) = match &mailbox.phase {
            _ if mailbox.closing.is_some() => (Status::Stopping, None),
            _ if let Some(conflict) = mailbox.conflict() => (Status::Failed, Some(conflict.message.clone())),
            Phase::Starting(_) if mailbox.restarts == 0 => (Status::Starting, None),
            Phase::Starting(_) | Phase::BackingOff => (Status::Restarting, None),
            Phase::Failed(error) => (Status::Failed, Some(error.message.clone())),
            Phase::Serving
                if let Some(trouble) =
                    mailbox.declared.as_ref().and_then(|declared| declared.trouble.clone()) =>
            {
                return trouble;
            }
            Phase::Serving if mailbox.is_yet_to_declare() && self.declares_ops() => (Status::Starting, None),
            Phase::Serving => {
                let unanswered =
                    mailbox.slots.iter().filter(|(_, slot)| !matches!(slot.stage, Stage::Streaming(_)));
                match unanswered.min_by_key(|(_, slot)| slot.serial) {
                    Some((_, slot))
                        if slot.sent.elapsed().as_millis() >= self.policy.stuck_after_ms.into() =>
                    {
                        let stage = if slot.is_queued() { "waiting" } else { "running" };
                        let (op, age) = (slot.op.name(), slot.sent.elapsed());
                        (Status::Stuck, Some(format!("`{op}` is still {stage} after {age:.1?}")))
                    }
                    _ => (Status::Ok, None),
                }
            }
        };
        Pong { status, detail }
    }

    /// How many calls it has been sent, unless it is starting or has a call, a stream or a subscriber.
    pub fn posted_if_idle(&self) -> Option<u64> {
        let is_watched = self.events.has_subscribers();
        let mailbox = self.mailbox.lock();
        let is_busy = is_watched || !mailbox.slots.is_empty() || matches!(mailbox.phase, Phase::Starting(_));
        (!is_busy).then_some(mailbox.posted)
    }

    pub fn counters(&self) -> Counters {
        let mailbox = self.mailbox.lock();
        let queued = mailbox.queue.len() as u32;
        let Mailbox { calls, errors, latency_micros, restarts, .. } = *mailbox;
        Counters {
            calls,
            errors,
            latency_micros,
            restarts,
            queued,
            active: mailbox.slots.len() as u32 - queued,
        }
    }
}
