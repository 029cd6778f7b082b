//! What has to be running for each way in.

use anyhow::Result;
use mountbus::App;
use nix::sys::signal::Signal;

use crate::{
    host::{BenchHome, endpoint},
    link::{Door, Endpoint},
    process::{Daemon, Meter, ended_children_cpu_us},
};

pub const SOCKET: &str = "/ws";
pub const FRAMES: &str = "/frames";
pub const ATTACHED: &str = "CLI, attached";
pub const STANDALONE: &str = "CLI, standalone";
pub const EMBEDDED: &str = "embedded";

pub struct Stage {
    pub door: Door,
    owner: Owner,
}

/// Who owns the home.
enum Owner {
    Server(Daemon),
    ThisProcess(App),
    EachCommand,
}

impl Stage {
    pub async fn set(way: &str, home: &BenchHome) -> Result<Self> {
        match way {
            EMBEDDED => Self::in_host(way, home, home.embed().await?),
            STANDALONE => Ok(Self { door: Door::Command(home.path().into()), owner: Owner::EachCommand }),
            _ => {
                let (daemon, endpoint) = home.serve().await?;
                Ok(Self { door: door_to_server(way, home, endpoint), owner: Owner::Server(daemon) })
            }
        }
    }

    /// With this process as the host program.
    pub fn in_host(way: &str, home: &BenchHome, mut app: App) -> Result<Self> {
        let door = match way {
            EMBEDDED => Door::Embedded(app.bus()),
            _ => door_to_server(way, home, endpoint(app.serve("127.0.0.1:0")?)?),
        };
        Ok(Self { door, owner: Owner::ThisProcess(app) })
    }

    pub fn starts_processes(&self) -> bool {
        matches!(self.door, Door::Command(_))
    }

    /// The owner's CPU time, and that of the commands that have run.
    pub fn cpu_us(&self) -> Result<f64> {
        let owner = match &self.owner {
            Owner::Server(daemon) => daemon.meter.cpu_us()?,
            Owner::ThisProcess(_) => Meter::own().cpu_us()?,
            Owner::EachCommand => 0.0,
        };
        Ok(owner + ended_children_cpu_us()?)
    }

    pub async fn clear(self) -> Result<()> {
        match self.owner {
            Owner::Server(daemon) => daemon.stop(Signal::SIGTERM).await?,
            Owner::ThisProcess(app) => app.shutdown().await,
            Owner::EachCommand => {}
        }
        Ok(())
    }
}

fn door_to_server(way: &str, home: &BenchHome, endpoint: Endpoint) -> Door {
    match way {
        SOCKET => Door::Socket(endpoint),
        FRAMES => Door::Frames(endpoint),
        _ => Door::Command(home.path().into()),
    }
}
