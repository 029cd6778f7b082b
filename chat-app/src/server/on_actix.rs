//! The site in actix-web, which has an older version of the `http` crate's types.

use std::{convert::Infallible, iter, sync::Arc};

use actix_web::{
    HttpMessage, HttpRequest, HttpResponse, Scope, error::ErrorBadRequest, http::StatusCode,
    middleware::Compress, web,
};
use bytes::Bytes;
use futures::{StreamExt, TryStreamExt, stream};
use http::{header::SEC_WEBSOCKET_PROTOCOL, request::Parts};

use super::{
    Site, Visitor,
    actix_socket::{self, PIECE_BYTES},
    message::{Body, Port, Request},
    socket::PROTOCOL,
};

/// Compression would hold their streams back.
const STREAMING: [&str; 4] = ["/frames", "/ws", "/mcp", "/v1/chat/completions"];

impl Site {
    /// The site under a path of an actix-web app. Keep it out of a `Compress` middleware, which holds streams back.
    ///
    /// ```no_run
    /// # async fn host() -> Result<(), Box<dyn std::error::Error>> {
    /// let chat = mountbus::App::builder().start().await?;
    /// let site = chat.site();
    /// let routes = move || actix_web::App::new().service(site.scope("/chat"));
    /// actix_web::HttpServer::new(routes).tcp_nodelay(true).bind("127.0.0.1:8080")?.run().await?;
    /// # Ok(()) }
    /// ```
    pub fn scope(&self, path: &str) -> Scope {
        self.actix_routes(path, None)
    }

    pub(super) fn actix_routes(&self, path: &str, own_name: Option<Arc<str>>) -> Scope {
        let resource = |pattern: &'static str| {
            let (site, own_name) = (self.clone(), own_name.clone());
            web::resource(pattern).to(move |request: HttpRequest, body: web::Payload| {
                answer(site.clone(), own_name.clone(), pattern, request, body)
            })
        };
        let scope = web::scope(path.trim_end_matches('/'));
        let scope = STREAMING.into_iter().fold(scope, |scope, pattern| scope.service(resource(pattern)));
        scope.service(resource("")).service(resource("/{beneath_mountbus:.*}").wrap(Compress::default()))
    }
}

async fn answer(
    site: Site,
    own_name: Option<Arc<str>>,
    pattern: &'static str,
    request: HttpRequest,
    mut body: web::Payload,
) -> actix_web::Result<HttpResponse> {
    let is_loopback = request.app_config().local_addr().ip().is_loopback();
    let ours = Request {
        head: head(&request).map_err(ErrorBadRequest)?,
        path: request.match_info().get("beneath_mountbus").unwrap_or(pattern.trim_start_matches('/')),
        port: own_name.as_deref().map(|name| Port { name, is_loopback, connection: request.conn_data() }),
    };
    let (head, content) =
        site.0.answer(&ours, (&mut body).map_err(|cause| cause.to_string())).await.into_parts();
    let mut response =
        HttpResponse::build(StatusCode::from_u16(head.status.as_u16()).expect("it is a status"));
    for (name, value) in &head.headers {
        response.append_header((name.as_str(), value.as_bytes()));
    }
    match content {
        Body::Whole(bytes) => Ok(response.body(bytes)),
        Body::Stream(pieces) => {
            Ok(response.streaming(pieces.flat_map(|piece| stream::iter(cut(piece))).map(Ok::<_, Infallible>)))
        }
        Body::Socket(link) => {
            let names_protocol = ours.listed(SEC_WEBSOCKET_PROTOCOL, ',').any(|offered| offered == PROTOCOL);
            actix_socket::open(site, link, &request, body, names_protocol)
        }
    }
}

fn cut(mut rest: Bytes) -> impl Iterator<Item = Bytes> {
    iter::from_fn(move || (!rest.is_empty()).then(|| rest.split_to(rest.len().min(PIECE_BYTES))))
}

fn head(request: &HttpRequest) -> http::Result<Parts> {
    let mut head = http::Request::builder().method(request.method().as_str()).uri(request.uri().to_string());
    for (name, value) in request.headers() {
        head = head.header(name.as_str(), value.as_bytes());
    }
    if let Some(visitor) = request.extensions().get::<Visitor>() {
        head = head.extension(visitor.clone());
    }
    Ok(head.body(())?.into_parts().0)
}
