//! Joins the cluster that the settings name, and shares sessions with its nodes.

mod events;
mod gathered;
mod owned;
mod roster;
mod sharing;
pub mod trial;

use std::{path::Path, sync::Arc, time::Duration};

use mountbus_protocol::cluster::{Forget, MOUNT, Status};
use mountbus_runtime::{
    Bus, Result, actor,
    nats::{Node, Options, Server, Sharing},
};

use self::{roster::Roster, sharing::Sessions};
use crate::config::{Secret, Settings, settings_in_force};

#[derive(Clone)]
struct Cluster {
    node: Node,
    roster: Arc<Roster>,
}

/// If it is `tolerant`, settings that cannot be used leave the node alone, so that a command can mend them.
pub async fn mount(bus: &Bus, home: Option<&Path>, tolerant: bool) -> Result<()> {
    let settings = settings_in_force(bus).await?;
    let cluster = &settings.cluster;
    let Some(name) = cluster.node.as_ref().filter(|_| !cluster.url.is_empty()) else { return Ok(()) };
    let roster = Arc::new(Roster::load(home.map(|home| home.join("nodes"))));
    let options = Options {
        server: server(&settings),
        cluster: cluster.name.0.clone(),
        node: name.0.clone(),
        export: cluster.export.clone(),
        stateless: cluster.stateless.clone(),
        lost_after: Duration::from_secs(cluster.lost_after_secs.into()),
        sharing: cluster.sessions.then(|| Arc::new(Sessions::new(roster.clone())) as Arc<dyn Sharing>),
    };
    let cluster = match bus.join(options).await {
        Ok(node) => Cluster { node, roster },
        Err(error) if tolerant => {
            tracing::warn!("{error}");
            return Ok(());
        }
        Err(error) => return Err(error),
    };
    let start = move || {
        tokio::spawn(cluster.roster.clone().follow(cluster.node.clone()));
        cluster.clone()
    };
    bus.mount(MOUNT, start).system().await
}

fn server(Settings { cluster, .. }: &Settings) -> Server {
    let exposed = |secret: &Option<Secret>| secret.as_ref().map(|secret| secret.expose().to_owned());
    Server {
        urls: cluster.url.clone(),
        credentials_file: cluster.credentials_file.clone(),
        token: exposed(&cluster.token),
        user_and_password: cluster.user.clone().zip(exposed(&cluster.password)),
        ca_file: cluster.ca_file.clone(),
        cert_and_key_files: cluster.cert_file.clone().zip(cluster.key_file.clone()),
    }
}

/// This node, and the others of its cluster.
#[actor]
impl Cluster {
    /// Which nodes are up and which are down, and whether NATS is in reach.
    #[op(read)]
    fn status(&self) -> Status {
        let mut up: Vec<_> =
            self.node.members().borrow().values().map(|member| member.name.clone()).collect();
        up.sort();
        Status {
            node: self.node.name().into(),
            problem: self.node.problem(),
            up,
            down: self.roster.down(&self.node),
        }
    }

    /// Stops waiting for a node that is gone for good. Its sessions then count as unknown.
    #[op(write, admin, people_only)]
    async fn forget(&self, Forget { node }: Forget) -> Result<Status> {
        self.roster.forget(&self.node, &node.trim().to_lowercase()).await?;
        Ok(self.status())
    }

    #[snapshot]
    fn overview(&self) -> Status {
        self.status()
    }
}
