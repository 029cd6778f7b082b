//! Who may open a link: the holder of a token or a signed-in browser, and never a page from another site.

use std::{future::poll_fn, net::IpAddr, task::Poll};

use actix_web::{
    HttpRequest, HttpResponse,
    http::{StatusCode, header, uri::Authority},
};
use mountbus_protocol::{Answer, config};
use mountbus_runtime::{Bus, Code, Error, Result};
use subtle::ConstantTimeEq;
use tokio_util::{sync::CancellationToken, task::task_tracker::TaskTrackerToken};
use url::Url;

use super::Shared;
use crate::{browsers::hash, tokens::Pass};

pub struct Admission {
    /// Acts as whoever opened the link.
    pub bus: Bus,
    /// Either ends it: its token is revoked, or its browser is signed out.
    endings: Vec<CancellationToken>,
    attached: TaskTrackerToken,
}

impl Admission {
    /// Completes if the link loses its right to be open. It counts as attached until this is dropped.
    pub fn into_revocation(self) -> impl Future<Output = ()> + Unpin {
        let mut endings: Vec<_> =
            self.endings.into_iter().map(|end| Box::pin(end.cancelled_owned())).collect();
        poll_fn(move |cx| {
            let _held = &self.attached;
            let has_ended = endings.iter_mut().any(|ending| ending.as_mut().poll(cx).is_ready());
            if has_ended { Poll::Ready(()) } else { Poll::Pending }
        })
    }
}

fn header_text(request: &HttpRequest, name: header::HeaderName) -> Option<&str> {
    request.headers().get(name).map(|value| value.to_str().unwrap_or_default())
}

impl Shared {
    pub(super) async fn admit(&self, request: &HttpRequest) -> Result<Admission> {
        self.check_site(request).await?;
        let bearer = header_text(request, header::AUTHORIZATION).and_then(|value| value.split_once(' '));
        let (pass, signed_out) = match bearer {
            Some((scheme, token))
                if scheme.eq_ignore_ascii_case("bearer")
                    && let Some(pass) = self.holder_of(token) =>
            {
                (pass, None)
            }
            _ if let Some((pass, signed_out)) = self.browser(request) => (pass, Some(signed_out)),
            _ => {
                let message = "send `Authorization: Bearer TOKEN`, with the token in the home's server.json or one from `mountbus token create`";
                return Err(Error::new(Code::Unauthorized, message));
            }
        };
        let endings = pass.token_hash.map(|_| pass.revoked).into_iter().chain(signed_out).collect();
        self.arrivals.fetch_add(1, std::sync::atomic::Ordering::Relaxed);
        let admission =
            Admission { bus: self.bus.with_caller(pass.caller), endings, attached: self.links.token() };
        if self.turning_away.is_cancelled() {
            return Err(Error::new(Code::Unavailable, "the server is stopping").retryable());
        }
        Ok(admission)
    }

    pub(super) fn holder_of(&self, token: &str) -> Option<Pass> {
        let is_the_owners = token.trim().as_bytes().ct_eq(self.token.as_bytes()).into();
        if is_the_owners { Some(Pass::owner()) } else { self.sign_ins.tokens.recognise(&hash(token.trim())) }
    }

    pub(super) fn browser(&self, request: &HttpRequest) -> Option<(Pass, CancellationToken)> {
        self.sign_ins.recognise(request.cookie(&self.sign_ins.cookie_name)?.value())
    }

    pub(super) async fn check_site(&self, request: &HttpRequest) -> Result<()> {
        let (host, origin) =
            (header_text(request, header::HOST).unwrap_or_default(), header_text(request, header::ORIGIN));
        let name = host
            .parse::<Authority>()
            .map(|authority| authority.host().to_ascii_lowercase())
            .unwrap_or_default();
        let is_our_host = self.is_ours(&name, request);
        let is_same_origin = origin.is_none_or(|origin| {
            origin.strip_prefix("http://").is_some_and(|origin| origin.eq_ignore_ascii_case(host))
        });
        if is_our_host && is_same_origin {
            return Ok(());
        }
        let public = self.public_url().await;
        let is_public_host = public.as_ref().is_some_and(|public| public.host_str() == Some(&name));
        let is_public_origin = origin.is_none_or(|origin| {
            public.is_some_and(|public| public.origin().ascii_serialization() == origin)
        });
        let foreign = match (is_our_host || is_public_host, is_public_origin) {
            (true, true) => return Ok(()),
            (false, _) => "Host",
            (true, false) => "Origin",
        };
        Err(Error::new(
            Code::Forbidden,
            format_args!("the {foreign} header names another site; behind a proxy, set `server.public_url`"),
        ))
    }

    /// Another site can point its own name at this server, but it cannot make a browser send an IP address or ours.
    fn is_ours(&self, name: &str, request: &HttpRequest) -> bool {
        match name.trim_matches(['[', ']']).parse::<IpAddr>() {
            Ok(address) => address.is_loopback() || !request.app_config().local_addr().ip().is_loopback(),
            Err(_) => name == "localhost" || name.eq_ignore_ascii_case(&self.name),
        }
    }

    pub(super) async fn public_url(&self) -> Option<Url> {
        let setting =
            self.bus.ask(config::MOUNT, config::GET, config::Get { key: Some("server.public_url".into()) });
        setting.await.ok()?.as_str()?.parse().ok()
    }
}

pub fn refuse(error: Error) -> HttpResponse {
    let mut response = HttpResponse::build(match error.code {
        Code::Unauthorized => StatusCode::UNAUTHORIZED,
        Code::Forbidden => StatusCode::FORBIDDEN,
        Code::Unavailable => StatusCode::SERVICE_UNAVAILABLE,
        _ => StatusCode::INTERNAL_SERVER_ERROR,
    });
    if error.code == Code::Unauthorized {
        response.insert_header((header::WWW_AUTHENTICATE, "Bearer"));
    }
    response.content_type("application/json").body(Answer::Error(error).to_json(None) + "\n")
}
