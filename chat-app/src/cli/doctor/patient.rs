//! What is examined: the running server, whose environment is the one that counts, or else a rehearsal.

use std::time::Duration;

use mountbus::{
    Announcement, Client, Code, Error, Home, Result, Runtime,
    protocol::{
        Op,
        config::{self, Listing},
        health::{self, Readiness, State},
    },
};
use serde::{Serialize, de::DeserializeOwned};
use tokio::time::timeout;

use super::finding::{Area, Finding};
use crate::cli::attach::builder;

const PATIENCE: Duration = Duration::from_secs(15);

pub enum Patient {
    Server(Client),
    Rehearsal(Runtime),
}

impl Patient {
    /// Also says how the server is.
    pub async fn find(home: &Home) -> Result<(Self, Finding)> {
        let finding = match home.running_server() {
            None => Area::Server.ok("none is running, so the rest is checked with this shell's environment"),
            Some(owner) => {
                let name = format!("process {} at {}", owner.pid, owner.url);
                match greet(&owner).await {
                    Ok((client, readiness)) => return Ok((Self::Server(client), describe(&name, readiness))),
                    Err(error) => Area::Server.fault(
                        format_args!("{name} owns the home, and cannot be asked: {error}"),
                        format_args!("stop it with `kill -9 {}`, and start it again", owner.pid),
                    ),
                }
            }
        };
        Ok((Self::Rehearsal(builder(home).rehearse().await?), finding))
    }

    pub async fn ask<I, O>(&self, to: &str, op: Op<'_, I, O>, input: I) -> Result<O>
    where
        I: Serialize + Send + 'static,
        O: DeserializeOwned + 'static,
    {
        match self {
            Self::Server(client) => client.ask(to, op, input).await,
            Self::Rehearsal(runtime) => runtime.bus().ask(to, op, input).await,
        }
    }

    /// A server goes on with its last good settings. A rehearsal has none.
    pub async fn settings(&self) -> Result<Listing, Finding> {
        match self.ask(config::MOUNT, config::LIST, ()).await {
            Ok(Listing { problem: Some(problem), .. }) if self.is_rehearsal() => {
                Err(Area::Settings.fault(problem, "correct that; until then no server starts"))
            }
            listing => listing.map_err(|error| Area::Settings.fault(error, "start the server again")),
        }
    }

    pub fn is_rehearsal(&self) -> bool {
        matches!(self, Self::Rehearsal(_))
    }

    /// Stops the MCP servers that a rehearsal has started.
    pub async fn leave(self) {
        if let Self::Rehearsal(runtime) = self {
            runtime.shutdown().await;
        }
    }
}

async fn greet(owner: &Announcement) -> Result<(Client, Readiness)> {
    let greeting = async {
        let client = Client::connect(owner).await?;
        let readiness = client.ask(health::MOUNT, health::STATUS, ()).await?;
        Ok((client, readiness))
    };
    timeout(PATIENCE, greeting).await.unwrap_or_else(|_| Err(Error::new(Code::Timeout, "it does not answer")))
}

fn describe(name: &str, Readiness { state, problem }: Readiness) -> Finding {
    match state {
        State::Ready => Area::Server.ok(format_args!("{name} is ready, and is asked about the rest")),
        State::Draining => {
            Area::Server.warning(format_args!("{name} is stopping"), "start it again once it has")
        }
        State::StoreFailing => Area::Server.fault(
            format_args!("{name} can store no prompt: {}", problem.unwrap_or_default()),
            "make room on the disk, or make it writable; the server then goes on by itself",
        ),
    }
}
