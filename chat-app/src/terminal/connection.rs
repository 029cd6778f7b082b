//! Reconnects to the process that owns the home.

use std::time::Duration;

use mountbus::{Announcement, Client, Home, Result};
use tokio::time::{sleep, timeout};

use super::ui::Ui;
use crate::cli::{attach::reach, on_demand::start_server};

const RECONNECT_EVERY: Duration = Duration::from_millis(500);

/// A host or a `mountbus serve` that has gone is waited for, since a server of ours would take its home.
pub async fn keep(ui: Ui, home: Home, mut owner: Announcement) -> Result<()> {
    loop {
        ui.client().lost().await;
        ui.with(|state| state.is_offline = true);
        let client = loop {
            sleep(RECONNECT_EVERY).await;
            let mut reached = reach(&home).await;
            if reached.is_none() && (owner.standalone || owner.on_demand) {
                reached = start_server(&home).await.ok();
            }
            if let Some((client, new_owner)) = reached {
                owner = new_owner;
                break client;
            }
        };
        ui.reconnected(client);
        ui.with(|state| state.is_offline = false);
    }
}

/// The wait before a request is tried again. It is over when the connection is, which then sets the pace.
pub async fn pause(client: &Client) {
    _ = timeout(Duration::from_secs(1), client.lost()).await;
}
