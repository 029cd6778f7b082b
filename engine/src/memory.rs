//! Memory is asked for before it is used, because a system that runs out kills the whole process.

use std::sync::{
    Arc,
    atomic::{AtomicU64, Ordering::Relaxed},
};

use sysinfo::System;

use crate::{Error, Result};

/// Left for the work of one step, and for everything else on the machine.
const MARGIN_BYTES: u64 = 128 << 20;

pub struct Budget {
    limit: Option<u64>,
    claimed: Arc<AtomicU64>,
}

/// Dropping it gives the bytes back.
pub struct Claim {
    bytes: u64,
    claimed: Arc<AtomicU64>,
}

impl Budget {
    pub fn new(limit: Option<u64>) -> Self {
        Self { limit, claimed: Arc::default() }
    }

    pub fn claim(&self, bytes: u64) -> Result<Claim> {
        let allowed = self.limit.map(|limit| limit.saturating_sub(self.claimed.load(Relaxed)));
        if let Some(free_bytes) =
            allowed.into_iter().chain(free_in_system()).min().filter(|&free| free < bytes)
        {
            return Err(Error::OutOfMemory { needed_bytes: bytes, free_bytes });
        }
        self.claimed.fetch_add(bytes, Relaxed);
        Ok(Claim { bytes, claimed: self.claimed.clone() })
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        self.claimed.fetch_sub(self.bytes, Relaxed);
    }
}

fn free_in_system() -> Option<u64> {
    let mut system = System::new().ok()?;
    system.refresh_memory();
    // A container's own figure for free memory counts the file cache as used.
    let in_container =
        system.cgroup_limits().map_or(u64::MAX, |limits| limits.total_memory.saturating_sub(limits.rss));
    Some(system.available_memory().min(in_container).saturating_sub(MARGIN_BYTES))
}
