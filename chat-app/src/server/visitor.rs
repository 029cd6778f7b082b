//! The host's own sign-in.

use std::sync::Arc;

use futures::{
    FutureExt,
    future::{BoxFuture, Shared},
};
use http::request::Parts;
use mountbus_protocol::{Effect, Pattern, access::Rights};
use mountbus_runtime::{Caller, Code, Error, Result};
use serde_json::Value;

use crate::tokens::user_named;

pub type SignIn = Arc<dyn Fn(Parts) -> BoxFuture<'static, Option<Visitor>> + Send + Sync>;

/// Someone whom the host's sign-in has recognised. They reach no mount until they are given some.
///
/// Return one from [`Builder::sign_in`](crate::Builder::sign_in), or have a middleware of actix-web or axum put one in
/// the request's extensions.
///
/// ```no_run
/// use mountbus::{App, Visitor, http::request::Parts, protocol::Effect};
///
/// # struct Account { name: String, tenant: String }
/// # async fn account_of(_cookies: &str) -> Option<Account> { None }
/// # async fn host() -> mountbus::Result<()> {
/// let sign_in = async |request: Parts| {
///     let account = account_of(request.headers.get("cookie")?.to_str().ok()?).await?;
///     Some(Visitor::new(&account.name).reaching(["shop.*"], Effect::Write).claim("tenant", account.tenant))
/// };
/// let app = App::builder().sign_in(sign_in).start().await?;
/// # Ok(()) }
/// ```
#[derive(Clone)]
#[must_use]
pub struct Visitor {
    /// Absent for the owner.
    user: Option<String>,
    mounts: Option<Vec<String>>,
    effect: Effect,
    claims: serde_json::Map<String, Value>,
    signed_out: Option<Shared<BoxFuture<'static, ()>>>,
}

impl Visitor {
    /// The name keeps their chats apart from others'. Its letter case does not count.
    pub fn new(user: &str) -> Self {
        Self { user: Some(user.into()), ..Self::owner() }
    }

    /// The owner, who may do anything, such as change the settings.
    pub fn owner() -> Self {
        Self { user: None, mounts: None, effect: Effect::Read, claims: <_>::default(), signed_out: None }
    }

    /// The patterns of what they may see, call and chat with, and the highest effect of an op that they may call.
    pub fn reaching(self, patterns: impl IntoIterator<Item: Into<String>>, effect: Effect) -> Self {
        Self { mounts: Some(patterns.into_iter().map(Into::into).collect()), effect, ..self }
    }

    /// Ops and snapshots read it with [`Caller::claim`].
    pub fn claim(mut self, name: &str, value: impl Into<Value>) -> Self {
        self.claims.insert(name.into(), value.into());
        self
    }

    /// Closes the link when this completes, such as when they sign out. Otherwise a socket stays until they leave.
    pub fn until(self, signed_out: impl Future<Output = ()> + Send + 'static) -> Self {
        Self { signed_out: Some(signed_out.boxed().shared()), ..self }
    }

    pub(super) fn into_caller(self) -> Result<(Caller, Vec<BoxFuture<'static, ()>>)> {
        let caller = match &self.user {
            Some(user) => self.limited(user),
            None if self.mounts.is_some() => {
                Err(Error::failed("the owner has no limits; use `reaching` with `Visitor::new`"))
            }
            None => Ok(Caller::default()),
        };
        let caller = caller.map_err(|fault| {
            tracing::error!(%fault, "the host's sign-in gave a visitor who cannot be admitted");
            Error::new(Code::BadConfig, format_args!("the host's sign-in is faulty: {fault}"))
        })?;
        let claims = (!self.claims.is_empty()).then(|| Arc::new(self.claims.into()));
        // Like a browser, they can hand out no token or code that would outlive their sign-in.
        Ok((
            Caller { claims, in_browser: true, ..caller },
            self.signed_out.into_iter().map(FutureExt::boxed).collect(),
        ))
    }

    fn limited(&self, user: &str) -> Result<Caller> {
        let user = user_named(user)?;
        if user == Caller::default().user {
            return Err(Error::failed(format_args!(
                "`{user}` is the owner's name; put a prefix before users' names"
            )));
        }
        let mounts =
            self.mounts.iter().flatten().map(|typed| typed.parse::<Pattern>()).collect::<Result<_>>()?;
        Ok(Caller::user(&user.0).limited_to(Rights { mounts, effect: self.effect, may_mount: Vec::new() }))
    }
}
