//! Who may open a link: the holder of the token, and never a page from another site.

use std::net::IpAddr;

use actix_web::{
    HttpRequest, HttpResponse,
    http::{StatusCode, header, uri::Authority},
};
use mountbus_protocol::Answer;
use mountbus_runtime::{Code, Error};
use subtle::ConstantTimeEq;
use tokio_util::task::task_tracker::TaskTrackerToken;
use uuid::Uuid;

use super::Shared;

pub struct Guard {
    pub token: String,
    /// The host that the server was told to listen on.
    name: String,
}

impl Guard {
    pub fn new(address: &str) -> Self {
        let name = address.rsplit_once(':').map_or(address, |(host, _)| host).to_owned();
        Self { token: format!("{}{}", Uuid::new_v4().simple(), Uuid::new_v4().simple()), name }
    }

    fn check(&self, request: &HttpRequest) -> Result<(), Error> {
        let value = |name| request.headers().get(name).map(|value| value.to_str().unwrap_or_default());
        let host = value(header::HOST).unwrap_or_default();
        if !self.is_ours(host, request) {
            return Err(Error::new(
                Code::Forbidden,
                "the Host header names another site; use the address that the server listens on",
            ));
        }
        let is_same_site = |origin: &str| {
            origin.strip_prefix("http://").is_some_and(|origin| origin.eq_ignore_ascii_case(host))
        };
        if !value(header::ORIGIN).is_none_or(is_same_site) {
            return Err(Error::new(Code::Forbidden, "the Origin header names another site"));
        }
        match value(header::AUTHORIZATION).and_then(|value| value.split_once(' ')) {
            Some((scheme, token))
                if scheme.eq_ignore_ascii_case("bearer")
                    && token.trim().as_bytes().ct_eq(self.token.as_bytes()).into() =>
            {
                Ok(())
            }
            _ => Err(Error::new(
                Code::Unauthorized,
                "send `Authorization: Bearer TOKEN`, with the token in the home's server.json",
            )),
        }
    }

    /// Another site can point its own name at this server, but it cannot make a browser send an IP address or ours.
    fn is_ours(&self, host: &str, request: &HttpRequest) -> bool {
        let Ok(authority) = host.parse::<Authority>() else { return false };
        let name = authority.host();
        match name.trim_matches(['[', ']']).parse::<IpAddr>() {
            Ok(address) => address.is_loopback() || !request.app_config().local_addr().ip().is_loopback(),
            Err(_) => name.eq_ignore_ascii_case("localhost") || name.eq_ignore_ascii_case(&self.name),
        }
    }
}

impl Shared {
    /// The link counts as attached for as long as the token is held.
    pub(super) fn admit(&self, request: &HttpRequest) -> Result<TaskTrackerToken, Error> {
        self.guard.check(request)?;
        let attached = self.links.token();
        if self.turning_away.is_cancelled() {
            return Err(Error::new(Code::Unavailable, "the server is stopping").retryable());
        }
        Ok(attached)
    }
}

pub fn refuse(error: Error) -> HttpResponse {
    let mut response = HttpResponse::build(match error.code {
        Code::Unauthorized => StatusCode::UNAUTHORIZED,
        Code::Forbidden => StatusCode::FORBIDDEN,
        Code::Unavailable => StatusCode::SERVICE_UNAVAILABLE,
        _ => StatusCode::BAD_REQUEST,
    });
    if error.code == Code::Unauthorized {
        response.insert_header((header::WWW_AUTHENTICATE, "Bearer"));
    }
    response.content_type("application/json").body(Answer::Error(error).to_json(None) + "\n")
}
