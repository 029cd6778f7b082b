//! How each chat server is installed and started.

use std::{
    fs,
    net::{SocketAddr, TcpListener},
    path::{Path, PathBuf},
};

use anyhow::Result;
use tempfile::TempDir;
use tokio::process::Command;

use super::client::{Dialect, Service};
use crate::{
    host::BenchHome,
    http,
    link::Door,
    plan::Plan,
    process::{Daemon, isolated, output_of, repository, scratch_folder},
    provider::Provider,
};

pub const NGINX: &str = "nginx";
pub const AICHAT: &str = "aichat";
pub const AI_SDK: &str = "AI SDK";
pub const LANGGRAPH: &str = "LangGraph";

pub enum Contender {
    Mountbus,
    Peer { name: &'static str, installed: PathBuf },
}

pub struct Running {
    pub daemon: Daemon,
    pub service: Service,
    _data: TempDir,
}

impl Contender {
    pub async fn install(plan: &Plan) -> Result<Vec<Self>> {
        let mut contenders = Vec::from_iter(plan.wants("mountbus").then_some(Self::Mountbus));
        for name in
            [NGINX, AICHAT, AI_SDK, LANGGRAPH].into_iter().filter(|name| !plan.quick && plan.wants(name))
        {
            let mut install = Command::new(repository().join("benches/peers/install"));
            let installed = output_of(install.arg(name.to_lowercase().replace(' ', ""))).await?.trim().into();
            contenders.push(Self::Peer { name, installed });
        }
        Ok(contenders)
    }

    pub fn name(&self) -> &'static str {
        match self {
            Self::Mountbus => "mountbus",
            Self::Peer { name, .. } => name,
        }
    }

    pub fn enters(&self, row: &str) -> bool {
        match (self, row) {
            (Self::Peer { .. }, "crowd-5000") => false,
            // The other peers keep no history.
            (Self::Peer { name, .. }, "long") => *name == LANGGRAPH,
            _ => true,
        }
    }

    pub async fn start(&self, provider: &Provider) -> Result<Running> {
        let Self::Peer { name, installed } = self else {
            let home = BenchHome::new(provider)?;
            let (daemon, endpoint) = home.serve().await?;
            return Ok(Running { daemon, service: Service::Mountbus(Door::Frames(endpoint)), _data: home.0 });
        };
        let (data, listen) = (scratch_folder()?, TcpListener::bind("127.0.0.1:0")?.local_addr()?);
        let (mut command, dialect) = peer_command(name, installed, data.path(), listen, provider.address)?;
        let (daemon, ()) =
            Daemon::start(command.current_dir(&data), async || http::probe(listen).await).await?;
        Ok(Running { daemon, service: Service::Events(listen, dialect), _data: data })
    }
}

fn peer_command(
    name: &str,
    installed: &Path,
    data: &Path,
    listen: SocketAddr,
    provider: SocketAddr,
) -> Result<(Command, Dialect)> {
    let sources = repository().join("benches/peers");
    let configure = |template: &str, file: &str| {
        let text = fs::read_to_string(sources.join(template))?;
        fs::write(
            data.join(file),
            text.replace("$LISTEN", &listen.to_string()).replace("$PROVIDER", &provider.to_string()),
        )
    };
    let port_and_base_url = [listen.port().to_string(), format!("http://{provider}/v1")];
    match name {
        NGINX => {
            configure("nginx.conf", "nginx.conf")?;
            let mut command = isolated(installed.join("usr/sbin/nginx"));
            command.args(["-e", "stderr", "-c", "nginx.conf", "-p"]).arg(data);
            Ok((command, Dialect::Completions))
        }
        AICHAT => {
            configure("aichat.yaml", "config.yaml")?;
            let mut command = isolated(installed.join("conda/bin/aichat"));
            command
                .env("AICHAT_CONFIG_DIR", data)
                .env("AICHAT_LOG_LEVEL", "off")
                .arg(format!("--serve={listen}"));
            Ok((command, Dialect::Aichat))
        }
        AI_SDK => {
            // Node looks for packages beside the script.
            fs::copy(sources.join("aisdk/server.mjs"), installed.join("server.mjs"))?;
            let mut command = isolated(installed.join("conda/bin/node"));
            command.env("NODE_ENV", "production").arg(installed.join("server.mjs")).args(port_and_base_url);
            Ok((command, Dialect::AiSdk))
        }
        _ => {
            let mut command = isolated(installed.join("venv/bin/python"));
            command.arg(sources.join("langgraph/server.py")).args(port_and_base_url);
            Ok((command, Dialect::LangGraph))
        }
    }
}
