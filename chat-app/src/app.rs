//! A runtime with the system actors, and optionally a server.

use std::{sync::Arc, time::Duration};

use futures::FutureExt;
use mountbus_actors::{AT_REST, HOLD, Sources, mount_system};
use mountbus_protocol::{agents, config};
use mountbus_runtime::{Bus, Code, Error, Result, Runtime};

use crate::{
    Announcement, Home,
    browsers::{self, SignIns},
    home::Ownership,
    server::Server,
    tokens,
};

/// A running mountbus. Dropping it does what [`shutdown`](Self::shutdown) does, and blocks meanwhile.
pub struct App {
    // In the order that they stop: turns end while their watchers can still be told.
    runtime: Runtime,
    server: Option<Server>,
    ownership: Option<Ownership>,
    sign_ins: Arc<SignIns>,
    standalone: bool,
    on_demand: bool,
}

#[derive(Clone, Default)]
#[must_use]
pub struct Builder {
    home: Option<Home>,
    sources: Sources,
    standalone: bool,
    on_demand: bool,
    terminal: bool,
}

impl Builder {
    /// Keeps sessions in this home, and reads its `config.toml`. Without one, nothing is written to disk.
    pub fn home(mut self, home: Home) -> Self {
        self.sources.file = Some(home.config_file());
        self.home = Some(home);
        self
    }

    /// Settings in the form of `config.toml`, which overrides them.
    pub fn settings(mut self, toml: impl Into<String>) -> Self {
        self.sources.host = toml.into();
        self
    }

    /// Reads `MOUNTBUS_…` settings from the environment and, if no provider is named, uses a key that it finds
    /// there. It is off unless asked for, so that a host never sends its state to a provider that it did not choose.
    pub fn environment(mut self) -> Self {
        let text = |(name, value): (std::ffi::OsString, std::ffi::OsString)| {
            Some((name.into_string().ok()?, value.into_string().ok()?))
        };
        self.sources.environment = std::env::vars_os().filter_map(text).collect();
        self
    }

    /// Tells others that this process owns the home only for the length of one command. That command runs even
    /// if `config.toml` is faulty, though with no model.
    pub fn standalone(mut self) -> Self {
        (self.standalone, self.sources.tolerant) = (true, true);
        self
    }

    /// Starts no MCP server in its first second unless asked to, for a command that will be over by then.
    pub fn brief(mut self, brief: bool) -> Self {
        self.sources.brief = brief;
        self
    }

    /// Tells others that this process owns the home only while it is in use.
    pub fn on_demand(mut self) -> Self {
        self.on_demand = true;
        self
    }

    /// Mounts `host.terminal`, through which whoever may chat can read and type into this account's tmux panes.
    pub fn terminal(mut self) -> Self {
        self.terminal = true;
        self
    }

    /// Fails with `busy` if another process owns the home.
    pub async fn start(self) -> Result<App> {
        let ownership = self.home.as_ref().map(Home::own).transpose()?;
        let runtime = Runtime::start()?;
        let in_home = |name| self.home.as_ref().map(|home| home.path().join(name));
        let sign_ins = Arc::new(SignIns::load(in_home("browsers.json")));
        browsers::mount(&runtime.bus(), sign_ins.clone()).await?;
        tokens::mount(&runtime.bus(), sign_ins.tokens.clone(), in_home("tokens")).await?;
        mount_system(&runtime.bus(), self.sources, self.home.as_ref().map(Home::path)).await?;
        if self.terminal {
            mountbus_actors::mount_terminal(&runtime.bus()).await?;
        }
        Ok(App {
            runtime,
            server: None,
            ownership,
            sign_ins,
            standalone: self.standalone,
            on_demand: self.on_demand,
        })
    }
}

impl App {
    pub fn builder() -> Builder {
        Builder::default()
    }

    pub fn bus(&self) -> Bus {
        self.runtime.bus()
    }

    /// Serves the chat page, `/ws` and `/frames` at `address`, such as `127.0.0.1:0`, and announces that in the home.
    pub fn serve(&mut self, address: &str) -> Result<Announcement> {
        if self.server.is_some() {
            return Err(Error::new(Code::Busy, "this app is being served already"));
        }
        let server = self.server.insert(Server::start(self.runtime.bus(), self.sign_ins.clone(), address)?);
        let announcement = Announcement {
            url: server.url(),
            token: server.token(),
            pid: std::process::id(),
            on_demand: self.on_demand,
            standalone: self.standalone,
        };
        self.runtime.bus().tell(config::MOUNT, HOLD.name, announcement.token.clone())?;
        if let Some(ownership) = &self.ownership {
            ownership.announce(&announcement)?;
        }
        Ok(announcement)
    }

    /// The address of the chat page, with a code that signs one browser in within fifteen minutes. Add `&mount=…`
    /// to aim the chat.
    pub fn chat_link(&self) -> Result<String> {
        let server =
            self.server.as_ref().ok_or_else(|| Error::new(Code::Unavailable, "call `serve` first"))?;
        Ok(format!("{}/?code={}", server.url(), self.sign_ins.invite()))
    }

    /// Like [`unattended`](Self::unattended), but a client that is back within `grace` keeps it in use.
    pub async fn unused_for(&self, grace: Duration) {
        while let Some(server) = &self.server {
            let arrivals = server.vacant().await;
            tokio::time::sleep(grace).await;
            self.at_rest().await;
            if server.vacant().now_or_never() == Some(arrivals) {
                break;
            }
        }
        self.unattended().await;
    }

    async fn at_rest(&self) {
        _ = self.bus().within(Duration::MAX).ask(agents::MOUNT, AT_REST, ()).await;
    }

    /// Completes once no turn is at work and no client is attached. From then on, new ones are turned away.
    pub async fn unattended(&self) {
        self.at_rest().await;
        if let Some(server) = &self.server {
            server.unattended().await;
        }
    }

    /// Drains every actor, stores running turns as `interrupted`, and lets go of the home.
    pub async fn shutdown(self) {
        let Self { runtime, server, ownership, .. } = self;
        server.iter().for_each(Server::turn_away);
        ownership.iter().for_each(Ownership::withdraw);
        runtime.shutdown().await;
        drop(server);
    }
}
