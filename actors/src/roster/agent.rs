//! `agents.NAME`. Its turns are run by `system.agents`, like any other.

use mountbus_protocol::roster::Profile;
use mountbus_runtime::{Call, Code, Error, Mount, Result, actor};

use crate::config::settings_in_force;

pub struct Agent(pub Mount);

/// A named agent. Aim the chat at it to talk to it.
#[actor]
impl Agent {
    /// Its roles, persona, model and team, and the mounts that it may use.
    #[op(read)]
    async fn profile(&self, call: &Call) -> Result<Profile> {
        let settings = settings_in_force(call.bus()).await?;
        let found = settings.member_at(&self.0, call.caller()).zip(settings.agent_at(&self.0));
        let (member, agent) = found.ok_or_else(|| {
            Error::new(Code::NoSuchMount, format_args!("{} is no longer in the settings", self.0))
        })?;
        Ok(Profile { member, persona: agent.persona.clone() })
    }

    #[snapshot]
    async fn overview(&self, call: &Call) -> Result<Profile> {
        self.profile(call).await
    }
}
