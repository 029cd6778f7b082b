//! Bare `mountbus`: opens the chat page, and serves it unless another process does.

use clap::Args;
use mountbus::{Client, Home, Mount, Result, protocol::browsers};

use super::{output::note, serve::Serve};

#[derive(Args, Default, PartialEq)]
pub struct Open {
    /// The mount to aim the chat at
    #[arg(long = "mount", short = 'm', value_name = "M")]
    target: Option<Mount>,
    #[command(flatten)]
    serve: Serve,
}

impl Open {
    pub async fn run(self, home: &Home) -> Result<()> {
        let aim = self.target.map_or_else(String::new, |mount| format!("&mount={mount}"));
        if let Some(server) = home.running_server()
            && let Ok(client) = Client::connect(&server).await
        {
            let code = client.ask(browsers::MOUNT, browsers::INVITE, ()).await?.code;
            open(&format!("{}/?code={code}{aim}", server.url));
            return Ok(());
        }
        self.serve
            .run(home, |app| {
                let link = app.chat_link()? + &aim;
                // A browser in the terminal would hold this thread.
                std::thread::spawn(move || open(&link));
                Ok(())
            })
            .await
    }
}

/// The link holds a single-use code and not the token, because other users can see a command's arguments.
fn open(link: &str) {
    note(format_args!("Opening {link}"));
    if webbrowser::open(link).is_err() {
        note("No browser could be started. Open that link yourself; it works once.");
    }
}
