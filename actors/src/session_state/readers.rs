//! A read holds all that it reads, so each user's take turns. Otherwise a burst of them would fill the memory.

use std::{collections::HashMap, sync::Arc};

use mountbus_protocol::UserId;
use parking_lot::Mutex;
use tokio::sync::Semaphore;

use crate::off_thread;

const AT_ONCE: usize = 4;

#[derive(Default)]
pub struct Readers(Mutex<HashMap<UserId, Arc<Semaphore>>>);

impl Readers {
    /// Runs it away from the system actors' thread.
    pub async fn run<T: Send + 'static>(
        &self,
        user: &UserId,
        read: impl FnOnce() -> T + Send + 'static,
    ) -> T {
        let turn = self.of(user).acquire_owned().await;
        // The turn goes with the work, which runs on if its caller leaves.
        off_thread(move || (read(), turn)).await.0
    }

    fn of(&self, user: &UserId) -> Arc<Semaphore> {
        let mut users = self.0.lock();
        users.retain(|_, turns| Arc::strong_count(turns) > 1);
        users.entry(user.clone()).or_insert_with(|| Semaphore::new(AT_ONCE).into()).clone()
    }
}
