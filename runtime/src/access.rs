//! The one access check: who a caller is, what it sees, and what it may call.

use std::sync::Arc;

use mountbus_protocol::{Code, Effect, Error, Mount, Result, TurnId, UserId, access::Rights};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use serde_json::Value;

use crate::{cell::Cell, class::Class, declared::Resolved};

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
    /// It is gone for good once this process is, as a gateway's caller is.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub cannot_resume: bool,
    /// Without them it may do anything, as the owner may.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rights: Option<Arc<Rights>>,
    /// The id of the token that gave it those rights, if one did.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub token_id: Option<Arc<str>>,
    /// What the host's sign-in knows of the user, such as a tenant.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub claims: Option<Arc<Value>>,
    /// The model's call that this call is, or follows from.
    #[serde(skip)]
    pub origin: Option<Arc<Origin>>,
    /// The id of the run that is acting, if one is.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub run: Option<Arc<str>>,
}

/// A model's call of a tool.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Origin {
    pub turn_id: TurnId,
    pub mount: Mount,
    pub op: String,
    /// The card on which a person allowed it, if it had one.
    pub approval_id: Option<String>,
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
        Self {
            user,
            agent: None,
            project: None,
            in_browser: false,
            cannot_resume: false,
            rights: None,
            token_id: None,
            claims: None,
            origin: None,
            run: None,
        }
    }

    #[must_use]
    pub fn limited_to(self, rights: Rights) -> Self {
        Self { rights: Some(Arc::new(rights)), ..self }
    }

    /// One of the claims of the host's sign-in, if it is there and is a `T`.
    ///
    /// ```
    /// # use mountbus_runtime::{Call, actor};
    /// struct Invoices(Vec<(String, u32)>);
    ///
    /// #[actor]
    /// impl Invoices {
    ///     /// The amounts that the caller's tenant owes.
    ///     #[op(read)]
    ///     fn owed(&self, call: &Call) -> Vec<u32> {
    ///         let tenant: Option<String> = call.caller().claim("tenant");
    ///         let is_theirs = |owner| call.caller().is_owner() || Some(owner) == tenant.as_ref();
    ///         self.0.iter().filter(|(owner, _)| is_theirs(owner)).map(|(_, amount)| *amount).collect()
    ///     }
    ///
    ///     #[snapshot]
    ///     fn overview(&self, call: &Call) -> Vec<u32> {
    ///         self.owed(call)
    ///     }
    /// }
    /// ```
    pub fn claim<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        T::deserialize(self.claims.as_ref()?.get(name)?).ok()
    }

    pub fn is_owner(&self) -> bool {
        self.rights.is_none()
    }

    /// Whether what `other` has left behind is this caller's too. One token of a user must not gain what another may do.
    pub fn stands_for(&self, other: &Self) -> bool {
        self.user == other.user && (self.is_owner() || self.rights == other.rights)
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
        cell.private_to.as_ref().is_none_or(|user| **user == self.user)
            && self.would_see(&cell.mount, cell.class)
    }

    #[inline]
    pub(crate) fn would_see(&self, mount: &Mount, class: &Class) -> bool {
        self.reaches(mount) || class.ops.iter().any(|op| matches!(op.access, Access::Open | Access::Personal))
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
