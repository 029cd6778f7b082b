//! The server that a chat or a gateway starts in the background, if none owns the home.

use std::{
    process::Stdio,
    time::{Duration, Instant},
};

use mountbus::{Announcement, Client, Code, Error, Home, Result};
use tokio::{process::Command, time::sleep};

use super::{
    Interrupts,
    attach::{PATIENCE, RETRY_EVERY, builder, reach},
    output::print_json,
    serve::serve_as_usual,
};

/// Long enough for its first chat to attach, and for a page to reload.
const LINGER: Duration = Duration::from_secs(5);

/// A failure to start is written to standard output, for the chat to show.
pub async fn serve(home: &Home) -> Result<()> {
    let mut interrupts = Interrupts::listen()?;
    let started =
        builder(home).on_demand().start().await.and_then(|mut app| serve_as_usual(&mut app).map(|_| app));
    let app = started.inspect_err(|error| _ = print_json(error))?;
    tokio::select! { () = app.unused_for(LINGER) => {}, () = interrupts.next() => {} }
    app.shutdown().await;
    Ok(())
}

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

pub async fn start_server(home: &Home) -> Result<(Client, Announcement)> {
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
