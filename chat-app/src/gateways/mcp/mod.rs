//! `/mcp`: MCP over Streamable HTTP, in every revision that rmcp knows.

mod chats;
mod handler;
mod progress;
mod stdio;
mod tools;

use std::{sync::Arc, time::Duration};

use bytes::Bytes;
use futures::{FutureExt, StreamExt, future::ready};
use http::{HeaderValue, header};
use http_body_util::{BodyExt, Full};
use mountbus_protocol::MAX_FRAME_BYTES;
use mountbus_runtime::{Bus, Caller, Mount, Result};
use parking_lot::Mutex;
use rmcp::transport::{
    StreamableHttpServerConfig, StreamableHttpService,
    streamable_http_server::session::local::LocalSessionManager,
};
use serde::Deserialize;
use tokio_util::{sync::CancellationToken, task::AbortOnDropHandle};
use url::form_urlencoded;

use self::handler::Handler;
pub use self::stdio::mcp_on_stdio;
use crate::server::{
    guard::Ending,
    message::{Body, Request, Response},
};

/// Of one caller. A client beyond them is served without a session.
const MAX_SESSIONS: usize = 64;
const SESSION_IDLE: Duration = Duration::from_secs(30 * 60);

pub struct Endpoint {
    /// Kept apart by caller, so that a session's id is of no use to anyone else.
    sessions: Mutex<Vec<(Caller, Arc<LocalSessionManager>)>>,
    config: StreamableHttpServerConfig,
}

impl Endpoint {
    pub fn until(stopping: &CancellationToken) -> Self {
        // The site has checked `Host` and `Origin`, against its own settings.
        let config = StreamableHttpServerConfig::default().disable_allowed_hosts().with_json_response(true);
        let config = config
            .with_cancellation_token(stopping.child_token())
            .with_max_request_body_bytes(MAX_FRAME_BYTES);
        Self { sessions: Mutex::default(), config }
    }

    pub async fn answer(
        &self,
        bus: Bus,
        revoked: Ending,
        request: &Request<'_>,
        body: Vec<u8>,
    ) -> Result<Response> {
        let query = request.head.uri.query().unwrap_or_default().as_bytes();
        let under = form_urlencoded::parse(query).find(|(name, _)| name == "mount");
        let under = under.map(|(_, mount)| Mount::parse(&mount)).transpose()?;
        let sessions = self.sessions_of(bus.caller());
        let has_session = request.header("mcp-session-id").is_some();
        let opens_session =
            !has_session && is_initialize(&body) && sessions.sessions.read().await.len() < MAX_SESSIONS;
        let mut config = self.config.clone().with_legacy_session_mode(has_session || opens_session);
        // A session's calls run on when their connections close, so revoking has to end the session itself.
        let watching = opens_session.then(|| {
            config.cancellation_token = config.cancellation_token.child_token();
            let session = config.cancellation_token.clone();
            Arc::new(AbortOnDropHandle::new(tokio::spawn(revoked.map(move |()| session.cancel()))))
        });
        let handler = move || Ok(Handler::new(bus.clone(), under.clone(), watching.clone()));
        let service = StreamableHttpService::new(handler, sessions, config);
        let request = http::Request::from_parts(request.head.clone(), Full::new(Bytes::from(body)));
        let (mut head, body) = service.handle(request).await.into_parts();
        let body = if head.headers.get(header::CONTENT_TYPE).is_some_and(|kind| kind == "text/event-stream") {
            head.headers.insert("x-accel-buffering", HeaderValue::from_static("no"));
            Body::Stream(body.into_data_stream().filter_map(|piece| ready(piece.ok())).boxed())
        } else {
            let Ok(whole) = body.collect().await;
            Body::Whole(whole.to_bytes())
        };
        Ok(Response::from_parts(head, body))
    }

    fn sessions_of(&self, caller: &Caller) -> Arc<LocalSessionManager> {
        let mut all = self.sessions.lock();
        if let Some((_, theirs)) = all.iter().find(|(known, _)| known == caller) {
            return theirs.clone();
        }
        // Each live session holds its manager.
        all.retain(|(_, theirs)| Arc::strong_count(theirs) > 1);
        let mut theirs = LocalSessionManager::default();
        theirs.session_config.keep_alive = Some(SESSION_IDLE);
        let theirs = Arc::new(theirs);
        all.push((caller.clone(), theirs.clone()));
        theirs
    }
}

fn is_initialize(body: &[u8]) -> bool {
    #[derive(Deserialize)]
    struct Message {
        method: String,
    }
    serde_json::from_slice(body).is_ok_and(|Message { method }| method == "initialize")
}
