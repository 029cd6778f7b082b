//! Taking actors down, one or all.

use std::{sync::Arc, time::Duration};

use mountbus_protocol::{Code, Error, Mount, Result, mounts::ChangeKind};
use tokio::time::{Instant, timeout, timeout_at};

use crate::{Bus, cell::Cell, runtime::Core};

/// How long a mailbox may make no progress before the wait for it ends.
const GRACE: Duration = Duration::from_secs(2);
/// How long a shutdown waits for an actor's `on_stop`.
pub(crate) const LAST_WORDS: Duration = Duration::from_secs(5);

pub(crate) enum Patience {
    /// What is still running can finish in the background.
    Brief,
    /// The threads are about to stop, so a write that has started is waited for until its deadline.
    Final,
}

impl Bus {
    /// Unmounts an actor and all beneath it, children first. Each answers the calls it already has; one that
    /// makes no progress for two seconds is left behind, and its callers are told.
    pub async fn unmount(&self, mount: &str) -> Result<()> {
        let (core, mount) = (self.core.clone(), Mount::parse(mount)?);
        if mount.is_within("system") {
            return Err(Error::new(
                Code::Forbidden,
                format_args!("{mount} is part of the system; it can be replaced, but not unmounted"),
            ));
        }
        let had_factory = core.factories.remove_beneath(&mount);
        let cells = core.registry.list(Some(&mount), None, usize::MAX, |_| true);
        if cells.is_empty() && !had_factory {
            return Err(self.unknown(&mount));
        }
        self.core
            .run(async move {
                for cell in cells.iter().rev() {
                    core.take_down(cell, Patience::Brief).await;
                }
                Ok(())
            })
            .await
    }
}

impl Core {
    pub async fn take_down(&self, cell: &Arc<Cell>, patience: Patience) {
        if self.registry.remove(cell) {
            self.see_off(cell, patience).await;
        }
    }

    pub async fn see_off(&self, removed: &Cell, patience: Patience) {
        stop(removed, patience).await;
        self.registry.announce(removed, ChangeKind::Unmounted);
    }
}

/// Drains and drops an actor that has left the registry.
pub(crate) async fn stop(cell: &Cell, patience: Patience) {
    let mut gone = cell.close();
    loop {
        let answered = cell.counters().calls;
        if timeout(GRACE, &mut gone).await.is_ok() {
            break;
        }
        if cell.counters().calls == answered {
            tracing::warn!(mount = %cell.mount, "it is not draining; its callers are told that it has stopped");
            let last_limit = cell.abandon();
            let end = match patience {
                Patience::Brief => Instant::now() + GRACE / 4,
                Patience::Final => last_limit.map_or_else(Instant::now, Instant::from) + LAST_WORDS,
            };
            _ = timeout_at(end, gone).await;
            break;
        }
    }
    cell.gone();
    cell.events.close();
}
