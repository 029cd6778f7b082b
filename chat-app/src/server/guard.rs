//! Who may open a link: the holder of a token, a signed-in browser, or a visitor whom the host vouches for.

use std::{
    future::poll_fn,
    sync::atomic::Ordering::Relaxed,
    task::{Context, Poll},
};

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use futures::{FutureExt, future::BoxFuture};
use http::{HeaderValue, header};
use mountbus_runtime::{Bus, Caller, Code, Error, Result};
use subtle::ConstantTimeEq;
use tokio_util::{sync::CancellationToken, task::task_tracker::TaskTrackerToken};

use super::{Shared, Visitor, message::Request, origins::stopping, share::Seat};
use crate::{browsers::hash, tokens::Pass};

/// A browser cannot set a header on a WebSocket, so it offers its token as a subprotocol.
const TOKEN_PROTOCOL: &str = "mountbus.bearer.";

pub type Ending = BoxFuture<'static, ()>;

pub struct Admission {
    /// Acts as whoever opened the link.
    pub bus: Bus,
    pub seat: Seat,
    /// Any ends it: its token is revoked, or its browser or its visitor is signed out.
    endings: Vec<Ending>,
    attached: TaskTrackerToken,
}

impl Admission {
    /// Completes if the link loses its right to be open. It counts as attached until this is dropped.
    pub fn into_revocation(self) -> impl Future<Output = ()> + Unpin {
        let Self { mut endings, attached, .. } = self;
        poll_fn(move |cx| {
            let _held = &attached;
            poll_any(&mut endings, cx)
        })
    }

    /// Completes at the same moment, for what outlives the request. It does not count as attached.
    #[cfg(feature = "gateways")]
    pub fn share_revocation(&mut self) -> Ending {
        let mut endings = std::mem::take(&mut self.endings);
        let ended = poll_fn(move |cx| poll_any(&mut endings, cx)).shared();
        self.endings.push(ended.clone().boxed());
        ended.boxed()
    }
}

fn poll_any(endings: &mut [Ending], cx: &mut Context) -> Poll<()> {
    let has_ended = endings.iter_mut().any(|ending| ending.poll_unpin(cx).is_ready());
    if has_ended { Poll::Ready(()) } else { Poll::Pending }
}

pub fn revoked_meanwhile() -> Error {
    Error::new(Code::Unauthorized, "the token has been revoked, or its holder has signed out")
}

impl Request<'_> {
    pub(super) fn bearer(&self) -> Option<&str> {
        let (scheme, token) = self.header(header::AUTHORIZATION)?.split_once(' ')?;
        scheme.eq_ignore_ascii_case("bearer").then_some(token)
    }
}

impl Shared {
    pub(super) async fn admit(&self, request: &Request<'_>) -> Result<Admission> {
        let Some((caller, endings)) = self.identify(request).await? else {
            let message = "send `Authorization: Bearer TOKEN`, with the token in the home's server.json or one from `mountbus token create`";
            return Err(Error::new(Code::Unauthorized, message));
        };
        let seat = self.shares.seat(&caller)?;
        if let Some(connection) = request.port.as_ref().and_then(|port| port.connection) {
            connection.sign_in(&seat);
        }
        self.arrivals.fetch_add(1, Relaxed);
        let admission =
            Admission { bus: self.bus.with_caller(caller), seat, endings, attached: self.links.token() };
        if self.turning_away.is_cancelled() { Err(stopping()) } else { Ok(admission) }
    }

    pub(super) async fn identify(&self, request: &Request<'_>) -> Result<Option<(Caller, Vec<Ending>)>> {
        let offered = request.listed(header::SEC_WEBSOCKET_PROTOCOL, ',').find_map(|protocol| {
            String::from_utf8(BASE64_URL_SAFE_NO_PAD.decode(protocol.strip_prefix(TOKEN_PROTOCOL)?).ok()?)
                .ok()
        });
        let (pass, signed_out) =
            match offered.as_deref().or(request.bearer()).and_then(|token| self.holder_of(token)) {
                Some(pass) => (pass, None),
                // A page whose token has been revoked must not carry on as whoever else has used that browser.
                None if offered.is_none()
                    && let Some((pass, signed_out)) = self.browser(request) =>
                {
                    (pass, Some(signed_out))
                }
                None => return self.visitor(request, offered).await.map(Visitor::into_caller).transpose(),
            };
        let endings = pass.token_hash.map(|_| pass.revoked).into_iter().chain(signed_out);
        Ok(Some((pass.caller, endings.map(|ending| ending.cancelled_owned().boxed()).collect())))
    }

    async fn visitor(&self, request: &Request<'_>, offered_token: Option<String>) -> Option<Visitor> {
        if let Some(visitor) = request.head.extensions.get::<Visitor>() {
            return Some(visitor.clone());
        }
        let (recognise, mut head) = (self.sign_in.as_ref()?, request.head.clone());
        if let Some(token) = offered_token {
            head.headers
                .insert(header::AUTHORIZATION, HeaderValue::try_from(format!("Bearer {token}")).ok()?);
        }
        recognise(head).await
    }

    pub(super) fn holder_of(&self, token: &str) -> Option<Pass> {
        let is_the_owners = token.trim().as_bytes().ct_eq(self.token.as_bytes()).into();
        if is_the_owners { Some(Pass::owner()) } else { self.sign_ins.tokens.recognise(&hash(token.trim())) }
    }

    pub(super) fn browser(&self, request: &Request) -> Option<(Pass, CancellationToken)> {
        self.sign_ins.recognise(self.cookie(request)?)
    }

    pub(super) fn cookie<'a>(&self, request: &'a Request) -> Option<&'a str> {
        let mut cookies = request.listed(header::COOKIE, ';');
        cookies.find_map(|cookie| cookie.strip_prefix(&self.sign_ins.cookie_name)?.strip_prefix('='))
    }
}
