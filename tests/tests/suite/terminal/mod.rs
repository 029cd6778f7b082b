//! `mountbus chat`, the real binary, in tmux.

mod agents;
mod cards;
mod commands;
mod dock;
mod drawing;
mod escapes;
mod leaving;
mod memory;
mod plans;
mod runs;
mod shell;
mod turns;

use std::ops::Deref;

use mountbus_tests::{Folder, Link, Provider, SESSIONS, Tmux};
use serde_json::json;

/// The chat, with a scripted provider. It stands for its terminal.
struct Scene {
    tmux: Tmux,
    provider: Provider,
    folder: Folder,
}

impl Scene {
    /// With the shell's prompt on the screen, and nothing started.
    async fn at_shell(settings: &str) -> Self {
        Self::at(Folder::empty(), settings).await
    }

    async fn at(folder: Folder, settings: &str) -> Self {
        let provider = Provider::start().await;
        folder.write("config.toml", provider.settings() + settings);
        Self { tmux: Tmux::start(&folder, 80, 24).await, provider, folder }
    }

    async fn open() -> Self {
        let scene = Self::at_shell("").await;
        scene.chat("").await;
        scene
    }

    async fn chat(&self, arguments: &str) {
        self.enter(&format!("clear; mountbus chat {arguments}"));
        self.until("╰──").await;
    }

    /// Waits for the provider's usual answer, and for the turn's end.
    async fn ask(&self, text: &str) {
        self.enter(text);
        self.until(&format!("re: {text}")).await;
        self.until_gone("Esc stop").await;
    }

    async fn link(&self) -> Link {
        Link::socket(&self.folder.home().announcement().expect("a server")).await
    }

    async fn latest_session(&self) -> String {
        let page = self.link().await.ask(SESSIONS, "list", json!({})).await;
        page["sessions"][0]["sessionId"].as_str().expect("a session").into()
    }
}

impl Deref for Scene {
    type Target = Tmux;

    fn deref(&self) -> &Tmux {
        &self.tmux
    }
}
