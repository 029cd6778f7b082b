//! A nats-server on loopback.

use anyhow::{Context, Result};
use tokio::{net::TcpStream, process::Command};

use crate::{
    plan::Plan,
    process::{Daemon, isolated, output_of, repository},
};

pub struct Nats {
    pub url: String,
    _server: Daemon,
}

impl Nats {
    /// A quick run installs nothing, and so may have none.
    pub async fn start(plan: &Plan) -> Result<Option<Self>> {
        let mut install = Command::new(repository().join("scripts/install-nats"));
        let program = match output_of(install.args(plan.quick.then_some("--installed"))).await {
            Err(_) if plan.quick => return Ok(None),
            program => program.context("cannot install nats-server")?,
        };
        let address = std::net::TcpListener::bind("127.0.0.1:0")?.local_addr()?;
        let mut command = isolated(program.trim());
        command.args(["--addr", "127.0.0.1", "--port", &address.port().to_string(), "--log", "/dev/null"]);
        let (server, _) =
            Daemon::start(&mut command, async || Ok(TcpStream::connect(address).await?)).await?;
        Ok(Some(Self { url: format!("nats://{address}"), _server: server }))
    }
}
