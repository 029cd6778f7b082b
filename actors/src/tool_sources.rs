//! `system.tools` keeps the MCP servers and the host tools mounted as the settings say.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    sync::Arc,
};

use futures::future::join_all;
use mountbus_protocol::mcp::{self, REFRESH, SOURCES as MOUNT};
use mountbus_runtime::{Bus, Code, Mount, Result, Scope, actor};
use tokio_util::task::AbortOnDropHandle;

use crate::{
    config::{self, Settings, settings_in_force},
    host,
};

struct ToolSources {
    bus: Bus,
    home: Option<PathBuf>,
    mounted: BTreeMap<Mount, Source>,
    #[cfg_attr(not(feature = "mcp"), expect(dead_code))]
    brief: bool,
    _following: AbortOnDropHandle<()>,
}

#[derive(PartialEq)]
enum Source {
    Mcp(Arc<config::mcp::Server>),
    Files(config::host::Files),
    Shell(config::host::Shell),
}

pub async fn mount(bus: &Bus, home: Option<&Path>, brief: bool) -> Result<()> {
    let home = home.map(Path::to_owned);
    bus.mount_with(MOUNT, move |scope| ToolSources::start(scope, home.clone(), brief)).system().await
}

/// Mounts the MCP servers and host tools that the settings name.
#[actor]
impl ToolSources {
    async fn start(scope: Scope, home: Option<PathBuf>, brief: bool) -> Result<Self> {
        let bus = scope.bus().clone();
        let following = config::follow(bus.clone(), MOUNT, REFRESH.name);
        let mut sources = Self { bus, home, brief, mounted: BTreeMap::new(), _following: following };
        sources.refresh().await?;
        Ok(sources)
    }

    /// Returns once the mounts match the settings. They come to do so by themselves, a moment after a change.
    #[op(write, admin, people_only)]
    async fn refresh(&mut self) -> Result<()> {
        let settings = settings_in_force(&self.bus).await?;
        let wanted = wanted(&settings);
        let changed = wanted.iter().filter(|(mount, source)| self.mounted.get(*mount) != Some(source));
        join_all(changed.map(async |(mount, source)| {
            if let Err(error) = self.mount(mount, source).await {
                // A runtime that is shutting down takes no mounts, and needs none.
                if error.code != Code::Unavailable {
                    tracing::warn!(%mount, %error, "it could not be mounted");
                }
                // What the earlier settings allowed must not stay.
                _ = self.bus.unmount(mount).await;
            }
        }))
        .await;
        let gone = self.mounted.keys().filter(|mount| !wanted.contains_key(*mount));
        join_all(gone.map(|mount| self.bus.unmount(mount))).await;
        self.mounted = wanted;
        Ok(())
    }

    async fn mount(&self, mount: &Mount, source: &Source) -> Result<()> {
        match source {
            #[cfg(feature = "mcp")]
            Source::Mcp(settings) => {
                crate::mcp::mount(&self.bus, mount, settings, self.home.as_deref(), self.brief).await
            }
            #[cfg(not(feature = "mcp"))]
            Source::Mcp(_) => {
                Err(mountbus_runtime::Error::failed("this program was built without the feature `mcp`"))
            }
            Source::Files(settings) => {
                host::files::mount(&self.bus, mount, settings, self.home.as_deref()).await
            }
            Source::Shell(settings) => host::shell::mount(&self.bus, mount, settings).await,
        }
    }

    #[snapshot]
    fn mounted(&self) -> Vec<&Mount> {
        self.mounted.keys().collect()
    }
}

fn wanted(settings: &Settings) -> BTreeMap<Mount, Source> {
    let config::host::Host { files, shell } = &settings.host;
    let host = [
        files.enabled.then(|| ("host.files".to_owned(), Source::Files(files.clone()))),
        shell.enabled.then(|| ("host.shell".to_owned(), Source::Shell(shell.clone()))),
    ];
    let host = host.into_iter().flatten().filter_map(|(mount, source)| Some((mount.parse().ok()?, source)));
    let servers = settings.mcp.iter().filter(|(_, server)| server.enabled);
    servers.map(|(name, server)| (mcp::mount(name), Source::Mcp(server.clone()))).chain(host).collect()
}
