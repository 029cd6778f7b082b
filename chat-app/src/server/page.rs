//! The chat page and its files, and signing in to it. Every address is relative, so a proxy may serve it anywhere.

use std::borrow::Cow;

use actix_web::{
    HttpRequest, HttpResponse, HttpResponseBuilder,
    cookie::{Cookie, SameSite, time::Duration},
    http::{StatusCode, header},
    web,
};
use bytes::Bytes;
use rust_embed::Embed;
use url::form_urlencoded;
use uuid::Uuid;

use super::{Shared, guard::refuse};
use crate::tokens::Pass;

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data: blob:; \
    connect-src 'self'; font-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";
/// The longest that browsers allow.
const COOKIE_LIFETIME: Duration = Duration::days(400);

#[derive(Embed)]
#[folder = "web"]
struct Files;

pub async fn index(request: HttpRequest, shared: web::Data<Shared>) -> HttpResponse {
    if let Err(error) = shared.check_site(&request).await {
        return refuse(error);
    }
    let (credentials, rest): (Vec<_>, Vec<_>) = form_urlencoded::parse(request.query_string().as_bytes())
        .partition(|(name, _)| name == "token" || name == "code");
    let signed_in = shared.browser(&request).map(|(pass, _)| pass.token_hash);
    let is_signed_in = signed_in.is_some();
    if credentials.is_empty() {
        return file(
            if is_signed_in { StatusCode::OK } else { StatusCode::UNAUTHORIZED },
            if is_signed_in { "index.html" } else { SIGNED_OUT },
            &request,
        );
    }

    let holder = |(name, value): &(Cow<str>, Cow<str>)| {
        if name == "token" {
            shared.holder_of(value)
        } else {
            shared.sign_ins.redeem(value).then(Pass::owner)
        }
    };
    let mut response = guarded(StatusCode::SEE_OTHER);
    match (credentials.iter().find_map(holder).map(|pass| pass.token_hash), signed_in) {
        (None, None) => return file(StatusCode::UNAUTHORIZED, SIGNED_OUT, &request),
        (None, Some(_)) => {}
        (Some(token_hash), Some(already)) if token_hash == already => {}
        (Some(token_hash), _) => match shared.sign_ins.sign_in(token_hash).await {
            Ok(secret) => _ = response.cookie(cookie(&shared, &request, secret, COOKIE_LIFETIME).await),
            Err(error) => return refuse(error),
        },
    }
    let query = form_urlencoded::Serializer::new(String::new()).extend_pairs(rest).finish();
    let location = if query.is_empty() { "./".into() } else { format!("./?{query}") };
    response
        .insert_header((header::LOCATION, location))
        .insert_header((header::CACHE_CONTROL, "no-store"))
        .finish()
}

const SIGNED_OUT: &str = "signed-out.html";

/// The page's own files hold nothing private, so they need no sign-in.
pub async fn asset(request: HttpRequest, path: web::Path<String>, shared: web::Data<Shared>) -> HttpResponse {
    match shared.check_site(&request).await {
        Ok(()) => file(StatusCode::OK, &path, &request),
        Err(error) => refuse(error),
    }
}

pub async fn sign_out(request: HttpRequest, shared: web::Data<Shared>) -> HttpResponse {
    let signed_out = async {
        shared.check_site(&request).await?;
        match request.cookie(&shared.sign_ins.cookie_name) {
            Some(cookie) if shared.browser(&request).is_some() => {
                shared.sign_ins.sign_out(cookie.value()).await
            }
            _ => Ok(0),
        }
    };
    match signed_out.await {
        Ok(_) => HttpResponse::NoContent()
            .cookie(cookie(&shared, &request, String::new(), Duration::ZERO).await)
            .finish(),
        Err(error) => refuse(error),
    }
}

/// With no path of its own, it takes the page's, wherever a proxy has put that.
async fn cookie(
    shared: &Shared,
    request: &HttpRequest,
    secret: String,
    lifetime: Duration,
) -> Cookie<'static> {
    let is_public_host =
        |public: &url::Url| request.connection_info().host().split(':').next() == public.host_str();
    let is_encrypted = request.connection_info().scheme() == "https"
        || shared
            .public_url()
            .await
            .is_some_and(|public| public.scheme() == "https" && is_public_host(&public));
    // Lax, so that a deep link from another site opens signed in. Frames from another site fail the Origin check.
    let cookie = Cookie::build(shared.sign_ins.cookie_name.clone(), secret).same_site(SameSite::Lax);
    cookie.http_only(true).secure(is_encrypted).max_age(lifetime).finish()
}

fn file(status: StatusCode, path: &str, request: &HttpRequest) -> HttpResponse {
    let Some(file) = Files::get(path) else {
        return guarded(StatusCode::NOT_FOUND).body("There is no such page.\n");
    };
    let tag =
        format!("W/\"{}\"", Uuid::from_slice(&file.metadata.sha256_hash()[..16]).expect("16 bytes").simple());
    if status == StatusCode::OK
        && request.headers().get(header::IF_NONE_MATCH).is_some_and(|cached| *cached == tag)
    {
        return guarded(StatusCode::NOT_MODIFIED).finish();
    }
    let mut response = guarded(status);
    // Only a document has a policy, and the page has many small files.
    if matches!(file.metadata.mimetype(), "text/html" | "image/svg+xml") {
        response.insert_header((header::CONTENT_SECURITY_POLICY, POLICY));
        response.insert_header((header::REFERRER_POLICY, "same-origin"));
    }
    response.content_type(file.metadata.mimetype()).insert_header((header::ETAG, tag));
    response.insert_header((header::CACHE_CONTROL, "no-cache")).body(Bytes::from_owner(file.data))
}

fn guarded(status: StatusCode) -> HttpResponseBuilder {
    let mut response = HttpResponse::build(status);
    response.insert_header((header::X_CONTENT_TYPE_OPTIONS, "nosniff"));
    response
}
