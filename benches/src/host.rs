//! A mountbus with default settings: as a server, or in this process.

use std::{
    fs::{self, File},
    path::Path,
};

use anyhow::{Context, Result};
use mountbus::{Announcement, App, Home};
use tempfile::TempDir;
use tokio::process::Command;

use crate::{
    http,
    link::Endpoint,
    process::{Daemon, isolated, mountbus_binary, scratch_folder},
    provider::Provider,
};

pub const MODEL: &str = "bench/scripted";

/// A home whose one setting is the scripted provider.
pub struct BenchHome(pub TempDir);

impl BenchHome {
    pub fn new(provider: &Provider) -> Result<Self> {
        let home = Self(scratch_folder()?);
        let base_url = format!("http://{}/v1", provider.address);
        let settings = format!(
            "default_model = {MODEL:?}\n[providers.bench]\nkind = \"openai\"\nbase_url = {base_url:?}\n"
        );
        fs::write(Home::at(home.path()).config_file(), settings)?;
        Ok(home)
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub async fn serve(&self) -> Result<(Daemon, Endpoint)> {
        // A killed server leaves its announcement behind.
        _ = fs::remove_file(self.path().join("server.json"));
        let log = self.path().join("stderr.log");
        let mut command = command(self.path())?;
        command.args(["serve", "--listen", "127.0.0.1:0"]).stderr(File::create(&log)?);
        let answering = async || {
            let endpoint = endpoint(Home::at(self.path()).announcement().context("no server.json")?)?;
            http::probe(endpoint.address).await.map(|()| endpoint)
        };
        Daemon::start(&mut command, answering)
            .await
            .with_context(|| fs::read_to_string(log).unwrap_or_default())
    }

    pub async fn embed(&self) -> Result<App> {
        Ok(App::builder().home(Home::at(self.path())).start().await?)
    }
}

pub fn command(home: &Path) -> Result<Command> {
    let mut command = isolated(mountbus_binary()?);
    command.env("MOUNTBUS_HOME", home);
    Ok(command)
}

pub fn endpoint(Announcement { url, token, .. }: Announcement) -> Result<Endpoint> {
    Ok(Endpoint { address: url.trim_start_matches("http://").parse()?, token })
}
