//! The chat page and its files, and signing in to it. Every address is relative, so a proxy may serve it anywhere.

use std::borrow::Cow;

use actix_web::cookie::{Cookie, SameSite, time::Duration};
use bytes::Bytes;
use http::{HeaderName, HeaderValue, StatusCode, header};
use mountbus_runtime::Result;
use rust_embed::Embed;
use url::form_urlencoded;
use uuid::Uuid;

use super::{
    Settings, Shared,
    message::{Body, Request, Response, json, respond},
};
use crate::tokens::Pass;

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data: blob:; \
    connect-src 'self'; font-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'self'";
/// The longest that browsers allow.
const COOKIE_LIFETIME: Duration = Duration::days(400);

#[derive(Embed)]
#[folder = "web"]
struct Files;

pub async fn index(shared: &Shared, request: &Request<'_>) -> Result<Response> {
    let (path, query) = (request.head.uri.path(), request.head.uri.query().unwrap_or_default());
    let (credentials, rest): (Vec<_>, Vec<_>) =
        form_urlencoded::parse(query.as_bytes()).partition(|(name, _)| name == "token" || name == "code");
    // Relative addresses, and the cookie's path, need the slash.
    if let Some((_, folder)) = path.rsplit_once('/').filter(|(_, folder)| !folder.is_empty()) {
        return Ok(redirect(&format!("./{folder}/"), [credentials, rest].concat()));
    }
    let holder = |(name, value): &(Cow<str>, Cow<str>)| {
        if name == "token" {
            shared.holder_of(value)
        } else {
            shared.sign_ins.redeem(value).then(Pass::owner)
        }
    };
    let Some(Pass { token_hash, .. }) = credentials.iter().find_map(holder) else {
        let is_hosted = request.port.is_none() || shared.sign_in.is_some();
        let signed_out = if is_hosted { "signed-out-of-host.html" } else { "signed-out.html" };
        return Ok(match shared.identify(request).await?.is_some() {
            false => file(StatusCode::UNAUTHORIZED, signed_out, shared, request).await,
            true if credentials.is_empty() => file(StatusCode::OK, "index.html", shared, request).await,
            true => redirect("./", rest),
        });
    };
    let mut response = redirect("./", rest);
    if shared.browser(request).is_none_or(|(already, _)| already.token_hash != token_hash) {
        let secret = shared.sign_ins.sign_in(token_hash).await?;
        set(&mut response, header::SET_COOKIE, cookie(shared, request, secret, COOKIE_LIFETIME).await);
    }
    Ok(response)
}

fn redirect(path: &str, query: Vec<(Cow<str>, Cow<str>)>) -> Response {
    let query = form_urlencoded::Serializer::new(String::new()).extend_pairs(query).finish();
    let mut response = respond(StatusCode::SEE_OTHER, [(header::CACHE_CONTROL, "no-store")], Body::empty());
    set(
        &mut response,
        header::LOCATION,
        if query.is_empty() { path.into() } else { format!("{path}?{query}") },
    );
    response
}

/// The page's own files hold nothing private, so they need no sign-in.
pub async fn asset(shared: &Shared, request: &Request<'_>) -> Response {
    file(StatusCode::OK, request.path, shared, request).await
}

/// A page cannot see its own cookie, and a visitor whom the host has signed in has none to give up.
pub fn browser(shared: &Shared, request: &Request<'_>) -> Response {
    json(StatusCode::OK, format!(r#"{{"canSignOut":{}}}"#, shared.browser(request).is_some()))
}

pub async fn sign_out(shared: &Shared, request: &Request<'_>) -> Result<Response> {
    if let Some(secret) = shared.cookie(request).filter(|_| shared.browser(request).is_some()) {
        shared.sign_ins.sign_out(secret).await?;
    }
    let mut response = respond(StatusCode::NO_CONTENT, [], Body::empty());
    set(&mut response, header::SET_COOKIE, cookie(shared, request, String::new(), Duration::ZERO).await);
    Ok(response)
}

/// With no path of its own, it takes the page's, wherever a proxy has put that.
async fn cookie(shared: &Shared, request: &Request<'_>, secret: String, lifetime: Duration) -> String {
    let host = request.header("x-forwarded-host").unwrap_or(request.host()).split(':').next();
    let public = Settings::read(&shared.bus).await.public_url;
    let is_encrypted = request.header("x-forwarded-proto").or(request.head.uri.scheme_str()) == Some("https")
        || public.is_some_and(|public| public.scheme() == "https" && public.host_str() == host);
    // Lax, so that a deep link from another site opens signed in. Frames from another site fail the Origin check.
    let cookie = Cookie::build(shared.sign_ins.cookie_name.clone(), secret).same_site(SameSite::Lax);
    cookie.http_only(true).secure(is_encrypted).max_age(lifetime).finish().to_string()
}

async fn file(status: StatusCode, path: &str, shared: &Shared, request: &Request<'_>) -> Response {
    let headers = [(header::X_CONTENT_TYPE_OPTIONS, "nosniff"), (header::CACHE_CONTROL, "no-cache")];
    let Some(file) = Files::get(path) else {
        return respond(StatusCode::NOT_FOUND, headers, Body::Whole("There is no such page.\n".into()));
    };
    let media_type = file.metadata.mimetype().to_owned();
    let tag =
        format!("W/\"{}\"", Uuid::from_slice(&file.metadata.sha256_hash()[..16]).expect("16 bytes").simple());
    let mut response = match status {
        StatusCode::OK if request.header(header::IF_NONE_MATCH) == Some(&tag) => {
            respond(StatusCode::NOT_MODIFIED, headers, Body::empty())
        }
        _ => respond(status, headers, Body::Whole(Bytes::from_owner(file.data))),
    };
    // Only a document has a policy, and the page has many small files. A cached one learns of a new policy too.
    if matches!(&*media_type, "text/html" | "image/svg+xml") {
        let ancestors = Settings::read(&shared.bus).await.allowed_origins.join(" ");
        set(
            &mut response,
            header::CONTENT_SECURITY_POLICY,
            format!("{POLICY} {ancestors}").trim_end().into(),
        );
        set(&mut response, header::REFERRER_POLICY, "same-origin".into());
    }
    set(&mut response, header::CONTENT_TYPE, media_type);
    set(&mut response, header::ETAG, tag);
    response
}

fn set(response: &mut Response, name: HeaderName, value: String) {
    response.headers_mut().insert(name, HeaderValue::try_from(value).expect("it holds no control character"));
}
