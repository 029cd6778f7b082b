use std::{
    process,
    time::{Duration, Instant},
};

use clap::Args;
use mountbus::{
    Announcement, App, Code, Home, Result,
    protocol::config::{self, Source},
};

use super::{
    INTERRUPTED, Interrupts,
    attach::{PATIENCE, RETRY_EVERY, builder},
    logging::announce,
};

/// Bookmarks and drafts belong to a port, so the same one is used whenever it is free.
const USUAL_ADDRESS: &str = "127.0.0.1:7717";
/// After a second signal, how long running turns have to be stored.
const LAST_CHANCE: Duration = Duration::from_secs(3);

#[derive(Args, Default, PartialEq)]
pub struct Serve {
    /// Where to listen; the address and the token are written to server.json in the home [default: 127.0.0.1:7717,
    /// or a free port if that is taken]
    #[arg(long, value_name = "HOST:PORT")]
    listen: Option<String>,
}

impl Serve {
    pub async fn run(self, home: &Home, when_ready: impl FnOnce(&App) -> Result<()>) -> Result<()> {
        let mut interrupts = Interrupts::listen()?;
        let mut app = interrupts.unless(take_over(home)).await?;
        let server = match &self.listen {
            Some(address) => app.serve(address)?,
            None => serve_as_usual(&mut app)?,
        };
        announce(format_args!("Serving {} at {}. Ctrl-C stops it.", home.path().display(), server.url));
        when_ready(&app)?;
        let settings = app.bus().ask(config::MOUNT, config::LIST, ()).await?.settings;
        if let Some(model) = settings
            .iter()
            .find(|setting| setting.key == "default_model" && setting.source == Source::Detected)
        {
            announce(format_args!(
                "No provider is set up, so {} answers, with the key in {}.",
                model.value,
                model.variable.as_deref().unwrap_or_default()
            ));
        }
        stop_on_signal(app, interrupts).await;
        Ok(())
    }
}

/// SIGTERM lets running turns finish, and Ctrl-C does not. A second signal waits for nothing but the disk.
async fn stop_on_signal(app: App, mut interrupts: Interrupts) {
    let mut is_hurried = false;
    if interrupts.next_is_terminate().await {
        announce(
            "Draining: running turns may finish, and new prompts are refused. Another signal stops at once.",
        );
        tokio::select! {
            has_finished = app.drain() => if !has_finished {
                tracing::warn!("turns are still running after `server.drain_secs`, and are interrupted");
            },
            () = interrupts.next() => is_hurried = true,
        }
    }
    let out_of_patience = async {
        if !is_hurried {
            interrupts.next().await;
        }
        tokio::time::sleep(LAST_CHANCE).await;
        // Dropping the app would wait for it.
        process::exit(INTERRUPTED.into())
    };
    tokio::select! { () = app.shutdown() => {}, () = out_of_patience => {} }
}

pub fn serve_as_usual(app: &mut App) -> Result<Announcement> {
    app.serve(USUAL_ADDRESS).or_else(|_| app.serve("127.0.0.1:0"))
}

/// Waits for a standalone command, a chat's server or an owner on its way out, but not for another server.
async fn take_over(home: &Home) -> Result<App> {
    let began = Instant::now();
    if home.running_server().is_some_and(|owner| owner.on_demand) {
        announce(
            "Waiting for the server that `mountbus chat` or a gateway started. It stops once nothing uses it.",
        );
    }
    loop {
        let will_leave = || {
            began.elapsed() < PATIENCE
                && home.announcement().is_none_or(|owner| owner.standalone || owner.on_demand)
        };
        match builder(home).start().await {
            Err(error) if error.code == Code::Busy && will_leave() => tokio::time::sleep(RETRY_EVERY).await,
            started => return started,
        }
    }
}
