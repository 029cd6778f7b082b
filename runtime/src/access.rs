//! The one access check: who a caller is, what it sees, and what it may call.

use std::sync::Arc;

use mountbus_protocol::{Code, Effect, Error, Mount, Result, UserId, access::Rights};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{cell::Cell, declared::Resolved};

/// Who sent a frame. A link or the host stamps it; a payload never does.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Caller {
    pub user: UserId,
    /// The agent that acts for the user, if one does.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agent: Option<Mount>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub project: Option<String>,
    /// The frame came from a signed-in browser, and not from the holder of a token.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub in_browser: bool,
    /// Without them it may do anything, as the owner may.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rights: Option<Arc<Rights>>,
    /// What the host's sign-in knows of the user, such as a tenant.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub claims: Option<Arc<Value>>,
}

/// Which callers with [`Rights`] may call an op.
#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    /// All: a chat cannot do without it.
    Open,
    /// Those with the effect, or at least `write`: it touches only the caller's own things.
    Personal,
    /// Those with the effect and a pattern.
    Granted,
    /// None.
    Admin,
}

impl Caller {
    /// A user with no limits. See [`limited_to`](Self::limited_to).
    pub fn user(name: &str) -> Self {
        let user = UserId(Arc::from(name));
        Self { user, agent: None, project: None, in_browser: false, rights: None, claims: None }
    }

    #[must_use]
    pub fn limited_to(self, rights: Rights) -> Self {
        Self { rights: Some(Arc::new(rights)), ..self }
    }

    pub fn is_owner(&self) -> bool {
        self.rights.is_none()
    }

    /// Whether its patterns cover the mount, so that it may chat with it.
    pub fn reaches(&self, mount: &Mount) -> bool {
        self.rights
            .as_ref()
            .is_none_or(|rights| rights.mounts.iter().any(|pattern| pattern.matches_mount(mount)))
    }

    /// Whether its patterns and its highest effect cover the op.
    pub fn may(&self, mount: &Mount, op: &str, effect: Effect) -> bool {
        self.rights.as_ref().is_none_or(|rights| {
            effect <= rights.effect && rights.mounts.iter().any(|pattern| pattern.matches(mount, op))
        })
    }

    /// A mount that it does not see is, to it, not there.
    #[inline]
    pub(crate) fn sees(&self, cell: &Cell) -> bool {
        let is_for_all =
            || cell.class.ops.iter().any(|op| matches!(op.access, Access::Open | Access::Personal));
        cell.private_to.as_ref().is_none_or(|user| **user == self.user)
            && (self.reaches(&cell.mount) || is_for_all())
    }

    pub(crate) fn may_call(&self, cell: &Cell, op: &Resolved) -> bool {
        self.rights.as_ref().is_none_or(|rights| match op.spec.access {
            Access::Open => true,
            Access::Personal => op.effect().min(Effect::Write) <= rights.effect,
            Access::Granted => op.is_internal() || self.may(&cell.mount, op.name(), op.effect()),
            Access::Admin => false,
        })
    }

    #[inline]
    pub(crate) fn check_call(&self, cell: &Cell, op: &Resolved) -> Result<()> {
        let who = match () {
            () if op.is_people_only() && self.agent.is_some() => "a person",
            () if self.may_call(cell, op) => return Ok(()),
            () if op.spec.access == Access::Admin => "the owner",
            () => "a caller with wider rights",
        };
        Err(Error::new(
            Code::Forbidden,
            format_args!("only {who} may call `{}` on {}", op.name(), cell.mount),
        ))
    }
}

impl Default for Caller {
    /// `local`, the owner: the host program, and whoever holds its token.
    fn default() -> Self {
        Self::user("local")
    }
}
