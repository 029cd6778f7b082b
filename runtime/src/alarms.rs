//! Deadlines. A call starts no timer: each mailbox keeps one alarm, set for its earliest deadline.

use std::{
    collections::BTreeMap,
    sync::{Arc, Weak},
    time::Instant,
};

use tokio::sync::mpsc;

use crate::{cell::Cell, lanes::Lane};

#[derive(Clone)]
pub(crate) struct Alarms(mpsc::UnboundedSender<(Instant, Weak<Cell>)>);

impl Alarms {
    pub fn start(lane: &Lane) -> Self {
        let (sender, mut requests) = mpsc::unbounded_channel::<(Instant, Weak<Cell>)>();
        lane.arbiter.spawn(async move {
            let mut due = BTreeMap::new();
            for serial in 0u64.. {
                let earliest = due.keys().next().map(|&(at, _)| at);
                tokio::select! {
                    request = requests.recv() => match request {
                        Some((at, cell)) => _ = due.insert((at, serial), cell),
                        None => return,
                    },
                    () = tokio::time::sleep_until(earliest.unwrap_or_else(Instant::now).into()), if earliest.is_some() => {
                        if let Some(cell) = due.pop_first().and_then(|(_, cell)| cell.upgrade()) {
                            cell.expire();
                        }
                    }
                }
            }
        });
        Self(sender)
    }

    pub fn set(&self, at: Instant, cell: &Arc<Cell>) {
        _ = self.0.send((at, Arc::downgrade(cell)));
    }
}
