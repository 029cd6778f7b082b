//! A command attaches to the process that owns the home, or else becomes that process.

use std::time::{Duration, Instant};

use mountbus::{Announcement, App, Builder, Client, Code, Home, Result};
use tokio::time::{sleep, timeout};

use super::{Interrupts, output::note};

/// How long an owner that is starting or stopping is waited for.
pub const PATIENCE: Duration = Duration::from_secs(60);
pub const RETRY_EVERY: Duration = Duration::from_millis(10);
const HANDSHAKE_PATIENCE: Duration = Duration::from_secs(5);
/// A wait longer than this is explained.
const NOTICEABLE: Duration = Duration::from_secs(1);

pub struct Attachment {
    pub client: Client,
    /// Present if this process owns the home.
    pub standalone: Option<App>,
}

impl Attachment {
    pub async fn open(home: &Home, calls_tools: bool) -> Result<Self> {
        let (began, mut explained) = (Instant::now(), false);
        loop {
            let busy = match builder(home).standalone().brief(!calls_tools).start().await {
                Ok(mut app) => {
                    let client = Client::connect(&app.serve("127.0.0.1:0")?).await?;
                    return Ok(Self { client, standalone: Some(app) });
                }
                Err(error) if error.code == Code::Busy && began.elapsed() < PATIENCE => error,
                Err(error) => return Err(error),
            };
            if let Some((client, _)) = reach(home).await {
                return Ok(Self { client, standalone: None });
            }
            if began.elapsed() > NOTICEABLE && !std::mem::replace(&mut explained, true) {
                note(format_args!("Waiting for the home's owner to answer: {busy}."));
            }
            sleep(RETRY_EVERY).await;
        }
    }
}

/// The app that this program is, whichever command starts it.
pub fn builder(home: &Home) -> Builder {
    App::builder().home(home.clone()).settings("chat.first_run = true").environment().terminal()
}

/// Connects to the owner that the home announces, if it answers.
pub async fn reach(home: &Home) -> Option<(Client, Announcement)> {
    let owner = home.announcement()?;
    Some((timeout(HANDSHAKE_PATIENCE, Client::connect(&owner)).await.ok()?.ok()?, owner))
}

/// Stays until the commands that have attached to this one are finished.
pub async fn see_out(app: App, interrupts: &mut Interrupts) {
    let explain = async {
        sleep(NOTICEABLE).await;
        note("Staying for the turns and commands that rely on this one. Ctrl-C interrupts them.");
        std::future::pending().await
    };
    tokio::select! { () = app.unattended() => {}, () = interrupts.next() => {}, () = explain => {} }
    app.shutdown().await;
}
