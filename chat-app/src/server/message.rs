//! A request and its response, in no framework's terms.

use std::pin::pin;

use bytes::Bytes;
use futures::{Stream, StreamExt, stream::BoxStream};
use http::{
    HeaderName, HeaderValue, StatusCode,
    header::{self, AsHeaderName},
    request::Parts,
};
use mountbus_protocol::{Answer, MAX_FRAME_BYTES};
use mountbus_runtime::{Code, Error, Result};

use super::{guard::Admission, share::Held, strangers::Connection};

/// A frame up to this size is read, so that its refusal can carry its id. A larger one is discarded as it arrives.
pub const MAX_READ_BYTES: usize = 2 * MAX_FRAME_BYTES;
/// A body that is too large is read on this far, so that its sender gets to see the refusal.
const MAX_DISCARDED_BYTES: usize = 512 << 20;

pub struct Request<'a> {
    /// Its address is whole, wherever the site is nested.
    pub head: Parts,
    /// Beneath the site, with no slash in front.
    pub path: &'a str,
    /// Absent in a host's server.
    pub port: Option<Port<'a>>,
}

pub struct Port<'a> {
    /// The host that the server was told to listen on.
    pub name: &'a str,
    pub is_loopback: bool,
    pub connection: Option<&'a Connection>,
}

pub type Response = http::Response<Body>;

pub enum Body {
    Whole(Bytes),
    Stream(BoxStream<'static, Bytes>),
    /// The framework makes the handshake.
    Socket(Admission),
}

impl Body {
    pub fn empty() -> Self {
        Self::Whole(Bytes::new())
    }
}

impl Request<'_> {
    pub fn header(&self, name: impl AsHeaderName) -> Option<&str> {
        self.head.headers.get(name).map(|value| value.to_str().unwrap_or_default())
    }

    /// The items of a header that is a list, however many lines it takes.
    pub fn listed(&self, name: HeaderName, separator: char) -> impl Iterator<Item = &str> {
        // Another program's cookie on this host may be any bytes.
        let lines = self.head.headers.get_all(name).into_iter();
        let items =
            lines.flat_map(move |line| line.as_bytes().split(move |&byte| char::from(byte) == separator));
        items.filter_map(|item| str::from_utf8(item).ok()).map(str::trim)
    }

    /// HTTP/2 has it in the address.
    pub fn host(&self) -> &str {
        self.header(header::HOST).or_else(|| Some(self.head.uri.authority()?.as_str())).unwrap_or_default()
    }
}

pub fn respond<const N: usize>(
    status: StatusCode,
    headers: [(HeaderName, &'static str); N],
    body: Body,
) -> Response {
    let mut response = Response::new(body);
    *response.status_mut() = status;
    response.headers_mut().extend(headers.map(|(name, value)| (name, HeaderValue::from_static(value))));
    response
}

pub fn status_of(code: Code) -> StatusCode {
    match code {
        Code::BadFrame | Code::BadPayload | Code::ContextTooLong => StatusCode::BAD_REQUEST,
        Code::Unauthorized => StatusCode::UNAUTHORIZED,
        Code::Forbidden => StatusCode::FORBIDDEN,
        Code::BadMount | Code::NoSuchMount | Code::NoSuchOp => StatusCode::NOT_FOUND,
        Code::TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
        Code::Overloaded | Code::RateLimited | Code::CapReached => StatusCode::TOO_MANY_REQUESTS,
        Code::ProviderUnreachable | Code::ProviderFailed | Code::KeyRefused | Code::OutOfCredit => {
            StatusCode::BAD_GATEWAY
        }
        Code::Unavailable | Code::NoModel => StatusCode::SERVICE_UNAVAILABLE,
        _ => StatusCode::INTERNAL_SERVER_ERROR,
    }
}

pub fn json(status: StatusCode, text: String) -> Response {
    let headers = [(header::CONTENT_TYPE, "application/json"), (header::CACHE_CONTROL, "no-store")];
    let mut response = respond(status, headers, Body::Whole((text + "\n").into()));
    if status == StatusCode::UNAUTHORIZED {
        response.headers_mut().insert(header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
    }
    response
}

pub fn streamed(media_type: &'static str, pieces: impl Stream<Item = Bytes> + Send + 'static) -> Response {
    // nginx holds a stream back unless it is told not to.
    let unbuffered = (const { HeaderName::from_static("x-accel-buffering") }, "no");
    let headers = [(header::CONTENT_TYPE, media_type), (header::CACHE_CONTROL, "no-store"), unbuffered];
    respond(StatusCode::OK, headers, Body::Stream(pieces.boxed()))
}

pub fn refuse(error: Error) -> Response {
    json(status_of(error.code), Answer::Error(error).to_json(None))
}

/// The body counts against the user's share for as long as `held` lives.
pub async fn read(body: impl Stream<Item = Result<Bytes, String>>, held: &mut Held) -> Result<Vec<u8>> {
    let (mut body, mut whole, mut size) = (pin!(body), Ok(Vec::new()), 0);
    while size <= MAX_DISCARDED_BYTES
        && let Some(chunk) = body.next().await
    {
        let chunk = chunk.map_err(|cause| {
            Error::new(Code::BadFrame, format_args!("the frame did not arrive whole: {cause}"))
        })?;
        size += chunk.len();
        whole = whole.and_then(|mut whole| {
            if size > MAX_READ_BYTES {
                return Err(mountbus_protocol::Request::too_large());
            }
            held.resize(size)?;
            whole.extend_from_slice(&chunk);
            Ok(whole)
        });
        if whole.is_err() {
            held.shrink_to(0);
        }
    }
    whole
}
