//! `memory setup`, once the model's files are at hand.

use std::{path::PathBuf, time::Duration};

use mountbus::{
    Client, Error, Result,
    protocol::{
        local::{self, EMBEDDING_MODEL},
        memory::{self, MOUNT},
    },
};

use crate::cli::output::note;

const POLL_EVERY: Duration = Duration::from_millis(200);

/// Without a server, nothing else would be left to embed the notes.
pub async fn finish(client: &Client, from: Option<PathBuf>) -> Result<()> {
    if let Some(folder) = from {
        let path = std::path::absolute(folder).map_err(Error::failed)?.display().to_string();
        client.ask(local::MOUNT, local::ADD, local::Add { path, name: Some(EMBEDDING_MODEL.into()) }).await?;
    }
    loop {
        let status = client.ask(MOUNT, memory::STATUS, ()).await?;
        if !status.by_meaning {
            return Err(Error::failed(
                status.problem.unwrap_or_else(|| "the model has been removed meanwhile".into()),
            ));
        }
        if status.unembedded == 0 {
            note("Notes are now recalled by meaning too.");
            return Ok(());
        }
        tokio::time::sleep(POLL_EVERY).await;
    }
}
