//! The latest calls that a mount has answered, without their payloads.

use std::{
    collections::VecDeque,
    sync::Arc,
    time::{Duration, Instant, SystemTime, UNIX_EPOCH},
};

use mountbus_protocol::{Code, RequestId, UserId, mounts::RecentFrame};

use super::Slot;
use crate::{Caller, cell::Cell};

const KEPT: usize = 32;

#[derive(Default)]
pub(super) struct Recent(VecDeque<Answered>);

struct Answered {
    sent: Instant,
    caller: Arc<Caller>,
    request_id: Option<RequestId>,
    micros: u32,
    op: u16,
    error: Option<Code>,
}

impl Recent {
    pub fn note(&mut self, slot: &Slot, latency: Duration, error: Option<Code>) {
        match self.0.len() {
            // Of a million mounts, most are called once or not at all.
            0 => self.0.reserve_exact(1),
            KEPT => _ = self.0.pop_back(),
            _ => {}
        }
        let (micros, op) = (latency.as_micros().try_into().unwrap_or(u32::MAX), slot.op as u16);
        let (caller, request_id) = (slot.caller.clone(), slot.request_id.clone());
        self.0.push_front(Answered { sent: slot.sent, caller, request_id, micros, op, error });
    }
}

impl Cell {
    pub fn recent_frames(&self, viewer: &UserId) -> Vec<RecentFrame> {
        let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
        let show = |answered: &Answered| RecentFrame {
            at: now.saturating_sub(answered.sent.elapsed()).as_millis() as u64,
            op: self.class.ops[usize::from(answered.op)].name.into(),
            id: answered.request_id.clone().filter(|_| answered.caller.user == *viewer),
            user: answered.caller.user.clone(),
            micros: answered.micros,
            error: answered.error,
        };
        self.mailbox.lock().recent.0.iter().map(show).collect()
    }
}
