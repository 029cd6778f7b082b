//! Which names the site answers to, and which other sites' pages may use it.

use std::net::IpAddr;

use http::{HeaderMap, HeaderValue, Method, header, uri::Authority};
use mountbus_runtime::{Code, Error, Result};

use super::{Settings, Shared, message::Request};

impl Shared {
    /// Returns the request's origin if that is another site's, which `server.allowed_origins` names.
    pub(super) async fn check_site(&self, request: &Request<'_>) -> Result<Option<HeaderValue>> {
        let (host, origin) = (request.host(), request.header(header::ORIGIN));
        let name = host.parse::<Authority>().map(|host| host.host().to_ascii_lowercase()).unwrap_or_default();
        let is_our_host = is_ours(&name, request);
        let is_same_origin = origin.is_none_or(|origin| {
            origin.split_once("://").is_some_and(|(_, origin)| origin.eq_ignore_ascii_case(host))
        });
        if is_our_host && is_same_origin {
            return Ok(None);
        }
        if self.stopping.is_cancelled() {
            return Err(stopping());
        }
        let Settings { public_url: public, allowed_origins, .. } = Settings::read(&self.bus).await;
        let forbidden = |message| Err(Error::new(Code::Forbidden, message));
        if !is_our_host && public.as_ref().is_none_or(|public| public.host_str() != Some(&name)) {
            return forbidden(
                "the Host header names another site; to serve under that name, set `server.public_url`",
            );
        }
        match origin {
            Some(origin) if allowed_origins.iter().any(|allowed| allowed == origin) => {
                Ok(request.head.headers.get(header::ORIGIN).cloned())
            }
            Some(origin) if public.is_none_or(|public| public.origin().ascii_serialization() != origin) => {
                forbidden(
                    "the Origin header names another site; behind a proxy, set `server.public_url`, and for a page \
                elsewhere, `server.allowed_origins`",
                )
            }
            _ => Ok(None),
        }
    }
}

pub fn stopping() -> Error {
    Error::new(Code::Unavailable, "the server is stopping").retryable()
}

/// Another site can point its own name at this server, but it cannot make a browser send an IP address or ours.
fn is_ours(name: &str, Request { port, .. }: &Request) -> bool {
    match name.trim_matches(['[', ']']).parse::<IpAddr>() {
        Ok(address) => address.is_loopback() || port.as_ref().is_none_or(|port| !port.is_loopback),
        Err(_) => {
            name == "localhost" || port.as_ref().is_some_and(|port| name.eq_ignore_ascii_case(port.name))
        }
    }
}

/// Lets the other site's page read the response.
pub fn allow(other_origin: Option<HeaderValue>, request: &Request, headers: &mut HeaderMap) {
    let Some(origin) = other_origin else { return };
    let fixed = HeaderValue::from_static;
    headers.insert(header::ACCESS_CONTROL_ALLOW_ORIGIN, origin);
    headers.insert(header::ACCESS_CONTROL_ALLOW_CREDENTIALS, fixed("true"));
    headers.insert(header::ACCESS_CONTROL_EXPOSE_HEADERS, fixed("mcp-session-id"));
    headers.insert(header::VARY, fixed("Origin"));
    if request.head.method == Method::OPTIONS {
        let asked = request.head.headers.get(header::ACCESS_CONTROL_REQUEST_HEADERS).cloned();
        headers.extend(asked.map(|asked| (header::ACCESS_CONTROL_ALLOW_HEADERS, asked)));
        headers.insert(header::ACCESS_CONTROL_ALLOW_METHODS, fixed("GET, POST, DELETE"));
        headers.insert(header::ACCESS_CONTROL_MAX_AGE, fixed("600"));
    }
}
