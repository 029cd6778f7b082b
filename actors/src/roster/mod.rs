//! `system.roster` keeps a mount for each agent that the settings name.

mod agent;

use std::collections::{BTreeMap, BTreeSet};

use mountbus_protocol::{
    Op,
    roster::{self, MOUNT, Member, Team},
};
use mountbus_runtime::{Bus, Call, Mount, Result, Scope, actor};
use tokio_util::task::AbortOnDropHandle;

use self::agent::Agent;
use crate::config::{self, settings_in_force};

/// Returns once the mounts match the settings. They come to do so by themselves, a moment after a change.
pub const REFRESH: Op<(), ()> = Op::new("refresh");

struct Roster {
    bus: Bus,
    _following: AbortOnDropHandle<()>,
    /// A host may have mounted an actor of its own at an agent's address. That one is left alone.
    mounted: BTreeSet<Mount>,
}

pub async fn mount(bus: &Bus) -> Result<()> {
    bus.mount_with(MOUNT, Roster::start).system().await
}

/// The named agents and their teams.
#[actor]
impl Roster {
    async fn start(scope: Scope) -> Result<Self> {
        let bus = scope.bus().clone();
        let following = config::follow(bus.clone(), MOUNT, REFRESH.name);
        let mut roster = Self { bus, _following: following, mounted: BTreeSet::new() };
        roster.refresh().await?;
        Ok(roster)
    }

    /// Who does what: the named agents, with their roles, teams and the mounts that they may use.
    #[op(read, personal)]
    async fn list(&self, call: &Call) -> Result<roster::Roster> {
        let settings = settings_in_force(&self.bus).await?;
        let agents: Vec<_> = settings.members(call.caller()).collect();
        let mut members = BTreeMap::<_, Vec<_>>::new();
        for Member { name, team, .. } in &agents {
            team.iter().for_each(|team| members.entry(team.clone()).or_default().push(name.clone()));
        }
        let team = |(name, members)| {
            let description =
                settings.teams.get(&name).map(|team| team.description.clone()).unwrap_or_default();
            Team { name, description, members }
        };
        Ok(roster::Roster { agents, teams: members.into_iter().map(team).collect() })
    }

    #[op(write, internal)]
    async fn refresh(&mut self) -> Result<()> {
        let settings = settings_in_force(&self.bus).await?;
        let wanted =
            settings.agents.keys().map(|name| roster::mount_of(name)).collect::<Result<BTreeSet<_>>>()?;
        for gone in &self.mounted - &wanted {
            self.mounted.remove(&gone);
            _ = self.bus.unmount(&gone).await;
        }
        for new in &wanted - &self.mounted {
            let at = new.clone();
            if self.bus.mount(&new, move || Agent(at.clone())).system().await.is_ok() {
                self.mounted.insert(new);
            }
        }
        Ok(())
    }

    #[snapshot]
    async fn overview(&self, call: &Call) -> Result<roster::Roster> {
        self.list(call).await
    }
}
