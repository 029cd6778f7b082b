//! Deadlines. A call starts no timer: each mailbox keeps one alarm, set for its earliest deadline.

use std::{
    cmp::Ordering,
    collections::BinaryHeap,
    sync::{Arc, Weak},
    time::Instant,
};

use tokio::{sync::mpsc, time::sleep_until};

use crate::{cell::Cell, lanes::Lane};

#[derive(Clone)]
pub(crate) struct Alarms(mpsc::UnboundedSender<Alarm>);

struct Alarm {
    at: Instant,
    cell: Weak<Cell>,
}

impl Alarms {
    pub fn start(lane: &Lane) -> Self {
        let (sender, requests) = mpsc::unbounded_channel();
        lane.arbiter.spawn(ring(requests));
        Self(sender)
    }

    pub fn set(&self, at: Instant, cell: &Arc<Cell>) {
        _ = self.0.send(Alarm { at, cell: Arc::downgrade(cell) });
    }
}

async fn ring(mut requests: mpsc::UnboundedReceiver<Alarm>) {
    let mut alarms = BinaryHeap::<Alarm>::new();
    loop {
        let earliest = alarms.peek().map(|alarm| alarm.at);
        tokio::select! {
            request = requests.recv() => match request {
                Some(alarm) => alarms.push(alarm),
                None => return,
            },
            () = sleep_until(earliest.unwrap_or_else(Instant::now).into()), if earliest.is_some() => {
                if let Some(cell) = alarms.pop().and_then(|alarm| alarm.cell.upgrade()) {
                    cell.expire();
                }
            }
        }
    }
}

/// The earliest is the greatest, and so the top of the heap.
impl Ord for Alarm {
    fn cmp(&self, other: &Self) -> Ordering {
        other.at.cmp(&self.at)
    }
}

impl PartialOrd for Alarm {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Alarm {
    fn eq(&self, other: &Self) -> bool {
        self.at == other.at
    }
}

impl Eq for Alarm {}
