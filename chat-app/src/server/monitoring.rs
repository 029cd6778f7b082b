//! `/healthz`, `/readyz` and `/metrics`. No cookie opens them, so they answer under any name that a prober uses.

use std::time::Duration;

use http::{Method, StatusCode, header};
use mountbus_protocol::health::{METRICS, MOUNT, STATUS, State};
use mountbus_runtime::{Code, Error, Result};
use serde::Serialize;
use serde_json::json;
use tokio::time::timeout;

use super::{
    Shared,
    message::{Body, Request, Response, json, refuse, respond},
};
use crate::health::ALIVE;

/// The runtime's own deadlines are kept by the very thread that is in question.
const PATIENCE: Duration = Duration::from_secs(15);

impl Shared {
    /// `None` for any other request.
    pub(super) async fn monitor(&self, request: &Request<'_>) -> Option<Response> {
        match (&request.head.method, request.path) {
            (&Method::GET | &Method::HEAD, "healthz") => Some(self.liveness().await),
            (&Method::GET | &Method::HEAD, "readyz") => Some(self.readiness().await),
            (&Method::GET | &Method::HEAD, "metrics") => {
                Some(self.metrics(request).await.unwrap_or_else(refuse))
            }
            _ => None,
        }
    }

    async fn liveness(&self) -> Response {
        match timeout(PATIENCE, self.bus.ask(MOUNT, ALIVE, ())).await {
            Ok(Ok(()) | Err(Error { code: Code::Overloaded, .. })) => verdict(true, "alive"),
            Ok(Err(_)) | Err(_) => verdict(false, "unavailable"),
        }
    }

    /// The reason stays out, since it names files.
    async fn readiness(&self) -> Response {
        match timeout(PATIENCE, self.bus.ask(MOUNT, STATUS, ())).await {
            Ok(Ok(readiness)) => verdict(readiness.state == State::Ready, readiness.state),
            Ok(Err(_)) | Err(_) => verdict(false, "unavailable"),
        }
    }

    /// A scrape is no link: it keeps no server running.
    async fn metrics(&self, request: &Request<'_>) -> Result<Response> {
        let pass = request.bearer().and_then(|token| self.holder_of(token)).ok_or_else(|| {
            let advice = "with a token from `mountbus token create --user prometheus --mount system.health`";
            Error::new(Code::Unauthorized, format_args!("send `Authorization: Bearer TOKEN`, {advice}"))
        })?;
        let text = self.bus.with_caller(pass.caller).ask(MOUNT, METRICS, ()).await?;
        let headers = [
            (header::CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8"),
            (header::CACHE_CONTROL, "no-store"),
        ];
        Ok(respond(StatusCode::OK, headers, Body::Whole(text.into())))
    }
}

fn verdict(is_good: bool, state: impl Serialize) -> Response {
    json(
        if is_good { StatusCode::OK } else { StatusCode::SERVICE_UNAVAILABLE },
        json!({"state": state}).to_string(),
    )
}
