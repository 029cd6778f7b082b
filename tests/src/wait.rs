use std::time::Duration;

use tokio::{
    sync::watch,
    time::{sleep, timeout},
};

/// Only a test that is failing waits this long.
pub const PATIENCE: Duration = Duration::from_secs(60);

/// Turns a wait that would never end into a failure.
pub async fn soon<T>(what: &str, future: impl IntoFuture<Output = T>) -> T {
    timeout(PATIENCE, future).await.unwrap_or_else(|_| panic!("gave up waiting for {what}"))
}

/// Asks again and again until `holds` is true.
pub async fn eventually(what: &str, mut holds: impl AsyncFnMut() -> bool) {
    soon(what, async {
        while !holds().await {
            sleep(Duration::from_millis(10)).await;
        }
    })
    .await;
}

/// Holds up a script or a handler until the test opens it.
#[derive(Clone, Default)]
pub struct Gate(watch::Sender<bool>);

impl Gate {
    pub fn open(&self) {
        self.0.send_replace(true);
    }

    pub async fn opened(&self) {
        _ = self.0.subscribe().wait_for(|open| *open).await;
    }
}
