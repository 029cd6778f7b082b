//! The chat page, `/ws`, `/frames` and the gateways. They know no web framework: `on_actix` and `on_axum` translate
//! for them, and `port` runs the first on a port of its own.

mod actix_socket;
mod frames;
pub(crate) mod guard;
pub(crate) mod message;
mod monitoring;
mod on_actix;
#[cfg(feature = "axum")]
mod on_axum;
mod origins;
mod page;
mod port;
mod share;
mod socket;
mod strangers;
pub(crate) mod unsent;
mod visitor;

use std::sync::{
    Arc,
    atomic::{AtomicU64, Ordering::Relaxed},
};

use bytes::Bytes;
use futures::Stream;
use http::{Method, StatusCode, header::ALLOW};
use mountbus_protocol::config;
use mountbus_runtime::{Bus, Result};
use serde::Deserialize;
use tokio_util::{sync::CancellationToken, task::TaskTracker};
use url::Url;

use self::message::{Body, Request, Response, refuse, respond};
pub use self::{
    port::Server,
    visitor::{SignIn, Visitor},
};
use crate::{
    browsers::SignIns,
    health::{self, Vitals},
};

/// All that an [`App`](crate::App) serves, to nest in a host's own server with [`scope`](Self::scope) for actix-web,
/// or with `router` for axum (the feature `axum`). It is cheap to clone, and answers 503 once the app has stopped.
#[derive(Clone)]
pub struct Site(Arc<Shared>);

struct Shared {
    bus: Bus,
    token: String,
    sign_ins: Arc<SignIns>,
    sign_in: Option<SignIn>,
    /// Each open socket, and each request that is being answered for a caller.
    links: TaskTracker,
    shares: share::Shares,
    #[cfg(feature = "gateways")]
    gateways: crate::gateways::Gateways,
    arrivals: AtomicU64,
    vitals: Arc<Vitals>,
    turning_away: CancellationToken,
    stopping: CancellationToken,
}

/// The table `server` of the settings.
#[derive(Default, Deserialize)]
pub(crate) struct Settings {
    public_url: Option<Url>,
    allowed_origins: Vec<String>,
    pub drain_secs: u64,
    #[cfg(feature = "gateways")]
    pub card_wait_secs: u64,
}

impl Settings {
    pub async fn read(bus: &Bus) -> Self {
        let table = bus.ask(config::MOUNT, config::GET, config::Get { key: Some("server".into()) }).await;
        table.ok().and_then(|table| Self::deserialize(table).ok()).unwrap_or_default()
    }
}

impl Site {
    pub(crate) fn new(bus: Bus, token: String, sign_ins: Arc<SignIns>, sign_in: Option<SignIn>) -> Self {
        let (links, arrivals, turning_away, stopping): (TaskTracker, _, _, _) = <_>::default();
        // Closing lets `wait` return when it is empty. It still counts new links.
        links.close();
        Self(Arc::new(Shared {
            #[cfg(feature = "gateways")]
            gateways: crate::gateways::Gateways::until(&stopping),
            bus,
            token,
            sign_ins,
            sign_in,
            links,
            shares: <_>::default(),
            arrivals,
            vitals: Arc::default(),
            turning_away,
            stopping,
        }))
    }

    /// The owner's token.
    pub fn token(&self) -> &str {
        &self.0.token
    }

    pub(crate) async fn mount_health(&self) -> Result<()> {
        health::mount(&self.0.bus, self.0.vitals.clone(), self.0.links.clone()).await
    }

    pub(crate) fn report_draining(&self) {
        self.0.vitals.is_draining.store(true, Relaxed);
    }

    pub(crate) fn turn_away(&self) {
        self.0.turning_away.cancel();
    }

    pub(crate) fn stop(&self) {
        self.turn_away();
        self.0.stopping.cancel();
    }

    /// Completes at a moment when no client is attached, with the number that ever were.
    pub(crate) async fn vacant(&self) -> u64 {
        self.0.links.wait().await;
        self.0.arrivals.load(Relaxed)
    }

    pub(crate) async fn unattended(&self) {
        self.0.links.wait().await;
        self.turn_away();
        // One may have slipped in between.
        self.0.links.wait().await;
    }
}

impl Shared {
    async fn answer(
        &self,
        request: &Request<'_>,
        body: impl Stream<Item = Result<Bytes, String>>,
    ) -> Response {
        if let Some(response) = self.monitor(request).await {
            return response;
        }
        let other_origin = match self.check_site(request).await {
            Ok(other_origin) => other_origin,
            Err(error) => return refuse(error),
        };
        let mut response = self.route(request, body).await.unwrap_or_else(refuse);
        origins::allow(other_origin, request, response.headers_mut());
        response
    }

    async fn route(
        &self,
        request: &Request<'_>,
        body: impl Stream<Item = Result<Bytes, String>>,
    ) -> Result<Response> {
        let only = |method| Ok(respond(StatusCode::METHOD_NOT_ALLOWED, [(ALLOW, method)], Body::empty()));
        match (&request.head.method, request.path) {
            (&Method::OPTIONS, _) => Ok(respond(StatusCode::NO_CONTENT, [], Body::empty())),
            (&Method::POST, "frames") => Ok(frames::post(self.admit(request).await?, body).await),
            (&Method::GET, "ws") => {
                Ok(respond(StatusCode::SWITCHING_PROTOCOLS, [], Body::Socket(self.admit(request).await?)))
            }
            #[cfg(feature = "gateways")]
            (_, path) if path == "mcp" || path.starts_with("v1/") => {
                Ok(self.gateways.answer(self.admit(request).await, request, body).await)
            }
            (&Method::GET, "browser") => Ok(page::browser(self, request)),
            (&Method::POST, "signout") => page::sign_out(self, request).await,
            (_, "frames" | "signout") => only("POST"),
            (&Method::GET | &Method::HEAD, "") => page::index(self, request).await,
            (&Method::GET | &Method::HEAD, _) => Ok(page::asset(self, request).await),
            _ => only("GET, HEAD"),
        }
    }
}
