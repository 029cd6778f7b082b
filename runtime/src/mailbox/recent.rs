//! The latest calls that a mount has answered, without their payloads.

use std::{
    collections::VecDeque,
    sync::Arc,
    time::{Duration, Instant, SystemTime, UNIX_EPOCH},
};

use mountbus_protocol::{Code, RequestId, UserId, mounts::RecentFrame};

use crate::{Caller, cell::Cell, declared::DeclaredOp};

const KEPT: usize = 32;
const QUIET: Duration = Duration::from_secs(1);

#[derive(Default)]
pub(super) struct Recent(VecDeque<Answered>);

pub(super) struct Answered {
    pub sent: Instant,
    pub caller: Arc<Caller>,
    pub request_id: Option<RequestId>,
    /// The op, in less room than a `Resolved` takes.
    pub index: u16,
    pub declared: Option<Arc<DeclaredOp>>,
    pub micros: u32,
    pub error: Option<Code>,
}

impl Recent {
    pub fn note(&mut self, answered: Answered) {
        match self.0.len() {
            0 => self.0.reserve_exact(1),
            KEPT => _ = self.0.pop_back(),
            _ => {}
        }
        self.0.push_front(answered);
    }

    pub fn was_quiet_before(&self, sent: Instant) -> bool {
        self.0.front().is_none_or(|last| last.sent + QUIET < sent)
    }
}

impl Cell {
    pub fn recent_frames(&self, viewer: &UserId) -> Vec<RecentFrame> {
        let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
        let show = |answered: &Answered| RecentFrame {
            at: now.saturating_sub(answered.sent.elapsed()).as_millis() as u64,
            op: match &answered.declared {
                Some(op) => op.described.name.clone(),
                None => self.class.ops[usize::from(answered.index)].name.into(),
            },
            id: answered.request_id.clone().filter(|_| answered.caller.user == *viewer),
            user: answered.caller.user.clone(),
            micros: answered.micros,
            error: answered.error,
        };
        self.mailbox.lock().recent.0.iter().map(show).collect()
    }
}
