//! A runtime with the system actors, and optionally a server.

use mountbus_actors::{Sources, mount_system};
use mountbus_runtime::{Bus, Code, Error, Result, Runtime};

use crate::{Announcement, Home, home::Ownership, server::Server};

/// A running mountbus. Dropping it does what [`shutdown`](Self::shutdown) does, and blocks meanwhile.
pub struct App {
    // In the order that they stop: turns end while their watchers can still be told.
    runtime: Runtime,
    server: Option<Server>,
    ownership: Option<Ownership>,
    standalone: bool,
}

#[derive(Clone, Default)]
#[must_use]
pub struct Builder {
    home: Option<Home>,
    sources: Sources,
    standalone: bool,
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

    /// Tells others that this process owns the home only for the length of one command.
    pub fn standalone(mut self) -> Self {
        self.standalone = true;
        self
    }

    /// Fails with `busy` if another process owns the home.
    pub async fn start(self) -> Result<App> {
        let ownership = self.home.as_ref().map(Home::own).transpose()?;
        let runtime = Runtime::start()?;
        mount_system(&runtime.bus(), self.sources, self.home.map(|home| home.path().join("store"))).await?;
        Ok(App { runtime, server: None, ownership, standalone: self.standalone })
    }
}

impl App {
    pub fn builder() -> Builder {
        Builder::default()
    }

    pub fn bus(&self) -> Bus {
        self.runtime.bus()
    }

    /// Serves `/ws` and `/frames` at `address`, such as `127.0.0.1:0`, and announces that in the home.
    pub fn serve(&mut self, address: &str) -> Result<Announcement> {
        if self.server.is_some() {
            return Err(Error::new(Code::Busy, "this app is being served already"));
        }
        let server = self.server.insert(Server::start(self.runtime.bus(), address)?);
        let announcement = Announcement {
            url: server.url(),
            token: server.token(),
            pid: std::process::id(),
            standalone: self.standalone,
        };
        if let Some(ownership) = &self.ownership {
            ownership.announce(&announcement)?;
        }
        Ok(announcement)
    }

    /// Completes once no client is attached. From then on, new ones are turned away.
    pub async fn unattended(&self) {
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
