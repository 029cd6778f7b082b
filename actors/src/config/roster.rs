//! Named agents, their teams, and the mounts that are granted to them.

use std::collections::{BTreeMap, BTreeSet};

use mountbus_protocol::{
    Mount, Pattern,
    inference::ModelRole,
    roster::{self, Member},
};
use mountbus_runtime::Caller;
use serde::{Deserialize, Deserializer, Serialize};

use super::{ModelName, Settings, forms::list};

const MAX_PERSONA_BYTES: usize = 32 << 10;

#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Agent {
    /// One or several.
    #[serde(deserialize_with = "list")]
    pub role: Vec<String>,
    pub persona: String,
    pub model: Option<ModelName>,
    pub team: Option<String>,
    #[serde(deserialize_with = "list")]
    pub mounts: Vec<Pattern>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Team {
    pub description: String,
    #[serde(deserialize_with = "list")]
    pub mounts: Vec<Pattern>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Grants {
    /// The default agent is one of them.
    #[serde(deserialize_with = "list")]
    pub everyone: Vec<Pattern>,
    #[serde(deserialize_with = "lists")]
    pub roles: BTreeMap<String, Vec<Pattern>>,
}

fn lists<'de, D: Deserializer<'de>>(deserializer: D) -> Result<BTreeMap<String, Vec<Pattern>>, D::Error> {
    #[derive(Deserialize)]
    struct Patterns(#[serde(deserialize_with = "list")] Vec<Pattern>);
    let lists = BTreeMap::<String, Patterns>::deserialize(deserializer)?;
    Ok(lists.into_iter().map(|(name, Patterns(patterns))| (name, patterns)).collect())
}

impl Agent {
    fn roles(&self) -> impl Iterator<Item = &str> {
        self.role.iter().map(|role| role.trim()).filter(|role| !role.is_empty())
    }

    /// In lower case, as the key of its table is.
    fn team(&self) -> Option<String> {
        self.team.as_ref().map(|team| team.trim().to_lowercase()).filter(|team| !team.is_empty())
    }
}

impl Settings {
    pub fn agent_at(&self, agent: &Mount) -> Option<&Agent> {
        self.agents.get(roster::name_of(agent)?)
    }

    /// What an agent may use. One that the settings do not name, or no longer name, has only what everyone has.
    pub fn granted_to(&self, agent: &Mount) -> impl Iterator<Item = &Pattern> + use<'_> {
        let of_default = roster::name_of(agent).is_none().then_some(&self.tools.mounts);
        let of_named = self.agent_at(agent).into_iter().flat_map(move |agent| {
            let of_roles = agent.roles().filter_map(move |role| self.grants.roles.get(&role.to_lowercase()));
            let of_team = agent.team().and_then(|team| self.teams.get(&team)).map(|team| &team.mounts);
            [&agent.mounts].into_iter().chain(of_roles).chain(of_team)
        });
        of_default.into_iter().chain(of_named).chain([&self.grants.everyone]).flatten()
    }

    /// With only the grants that tell the viewer of no mount beyond its reach.
    pub fn member_at(&self, mount: &Mount, viewer: &Caller) -> Option<Member> {
        let (name, agent) = self.agents.get_key_value(roster::name_of(mount)?)?;
        let is_known = |pattern: &&Pattern| {
            pattern.root().is_none_or(|root| viewer.reaches(&root))
                || viewer.rights.iter().any(|rights| rights.mounts.contains(pattern))
        };
        Some(Member {
            name: name.clone(),
            mount: mount.clone(),
            roles: agent.roles().map(String::from).collect(),
            team: agent.team(),
            model: agent.model.as_ref().map(ModelName::to_string),
            may_use: self
                .granted_to(mount)
                .filter(is_known)
                .cloned()
                .collect::<BTreeSet<_>>()
                .into_iter()
                .collect(),
        })
    }

    pub fn members(&self, viewer: &Caller) -> impl Iterator<Item = Member> {
        let mounts = self.agents.keys().filter_map(|name| roster::mount_of(name).ok());
        mounts.filter(|mount| viewer.reaches(mount)).filter_map(|mount| self.member_at(&mount, viewer))
    }

    /// Fails with the key that is at fault, and why.
    pub(super) fn check_agents(&self) -> Result<(), (String, String)> {
        for (name, agent) in &self.agents {
            let fault = |key: &str, why: String| (format!("agents.{name}{key}"), why);
            if !roster::mount_of(name).is_ok_and(|mount| roster::name_of(&mount) == Some(name)) {
                return Err(fault("", "an agent's name has only letters a-z, digits, _ and -".into()));
            }
            if agent.persona.len() > MAX_PERSONA_BYTES {
                return Err(fault(".persona", format!("it is longer than {} KiB", MAX_PERSONA_BYTES >> 10)));
            }
            if let Some(model) = &agent.model {
                self.check_fit(model, ModelRole::Chat).map_err(|why| fault(".model", why))?;
            }
        }
        Ok(())
    }
}
