//! The server that `mountbus chat` starts in the background.

use std::time::Duration;

use mountbus::{Home, Result};

use super::{Interrupts, attach::builder, output::print_json, serve::serve_as_usual};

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
