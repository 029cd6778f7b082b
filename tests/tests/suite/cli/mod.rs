//! The `mountbus` program.

mod commands;
mod owning;
mod send;

use mountbus_tests::{Folder, Provider};

/// Runs `check` in a home that nobody owns, and again in one that a server owns.
async fn standalone_and_attached(check: impl AsyncFn(&Folder, &Provider)) {
    for attached in [false, true] {
        println!("attached: {attached}");
        let provider = Provider::start().await;
        let folder = Folder::using(&provider);
        let server = if attached { Some(folder.serve().await) } else { None };
        check(&folder, &provider).await;
        if let Some(server) = server {
            server.stop().await;
        }
        assert!(!folder.path("server.json").exists());
    }
}
