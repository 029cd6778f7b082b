//! Reaches the process that owns the home, starts one if there is none, and reconnects.

use std::{
    process::Stdio,
    time::{Duration, Instant},
};

use mountbus::{Announcement, Client, Code, Error, Home, Result, SharedClient};
use tokio::{
    process::Command,
    time::{sleep, timeout},
};

use super::ui::Ui;
use crate::cli::attach::{PATIENCE, RETRY_EVERY, reach};

const RECONNECT_EVERY: Duration = Duration::from_millis(500);

pub async fn connect(home: &Home) -> Result<(Client, Announcement)> {
    let began = Instant::now();
    loop {
        if let Some(reached) = reach(home).await {
            return Ok(reached);
        }
        match start_server(home).await {
            // Another owner is on its way in, or out.
            Err(error) if error.code == Code::Busy && began.elapsed() < PATIENCE => {
                sleep(10 * RETRY_EVERY).await
            }
            started => return started,
        }
    }
}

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
        ui.reconnected(client.share());
        ui.with(|state| state.is_offline = false);
    }
}

/// The wait before a request is tried again. It is over when the connection is, which then sets the pace.
pub async fn pause(client: &SharedClient) {
    _ = timeout(Duration::from_secs(1), client.lost()).await;
}

async fn start_server(home: &Home) -> Result<(Client, Announcement)> {
    let cannot = |cause: &dyn std::fmt::Display| {
        Error::new(Code::Unavailable, format_args!("cannot start a server: {cause}; try `mountbus serve`"))
    };
    let mut server = Command::new(std::env::current_exe().map_err(|cause| cannot(&cause))?);
    server.arg("--home").arg(home.path()).arg("serve-on-demand");
    // In a group of its own, it outlives the terminal.
    server.process_group(0).stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());
    let server = server.spawn().map_err(|cause| cannot(&cause))?;
    let failed = async {
        let said = server.wait_with_output().await.map(|output| output.stdout).unwrap_or_default();
        serde_json::from_slice::<Error>(&said).unwrap_or_else(|_| cannot(&"it stopped at once"))
    };
    let reached = async {
        loop {
            match reach(home).await {
                Some(reached) => return reached,
                None => sleep(RETRY_EVERY).await,
            }
        }
    };
    tokio::select! { error = failed => Err(error), reached = reached => Ok(reached) }
}
