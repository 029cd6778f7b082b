use std::time::Instant;

use clap::Args;
use mountbus::{
    App, Code, Home, Result,
    protocol::config::{self, Source},
};

use super::{
    Interrupts,
    attach::{PATIENCE, RETRY_EVERY},
    output::note,
};

#[derive(Args)]
pub struct Serve {
    /// Where to listen. Port 0 picks a free one; the address and the token are written to server.json in the home
    #[arg(long, value_name = "HOST:PORT", default_value = "127.0.0.1:7717")]
    listen: String,
}

impl Serve {
    pub async fn run(self, home: &Home) -> Result<()> {
        let mut interrupts = Interrupts::listen()?;
        let mut app = interrupts.unless(take_over(home)).await?;
        let server = app.serve(&self.listen)?;
        note(format_args!("Serving {} at {}", home.path().display(), server.url));
        let settings = app.bus().ask(config::MOUNT, config::LIST, ()).await?.settings;
        if let Some(model) = settings
            .iter()
            .find(|setting| setting.key == "default_model" && setting.source == Source::Detected)
        {
            note(format_args!(
                "No provider is set up, so {} answers, with the key in {}.",
                model.value,
                model.variable.as_deref().unwrap_or_default()
            ));
        }
        interrupts.next().await;
        app.shutdown().await;
        Ok(())
    }
}

/// Waits for a standalone command, or an owner on its way out, but not for another server.
async fn take_over(home: &Home) -> Result<App> {
    let began = Instant::now();
    loop {
        let will_leave =
            || began.elapsed() < PATIENCE && home.announcement().is_none_or(|owner| owner.standalone);
        match App::builder().home(home.clone()).environment().start().await {
            Err(error) if error.code == Code::Busy && will_leave() => tokio::time::sleep(RETRY_EVERY).await,
            started => return started,
        }
    }
}
