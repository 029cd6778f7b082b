//! The site in axum.

use std::{convert::Infallible, future::ready};

use axum::{
    Router,
    extract::{
        FromRequestParts, OriginalUri,
        ws::{CloseFrame, Message, WebSocket, WebSocketUpgrade},
    },
    response::{IntoResponse, Response},
    routing::any,
};

use futures::{StreamExt, TryStreamExt, future::join, stream};
use tokio::{sync::mpsc, task::JoinSet};

use super::{
    Site,
    guard::Admission,
    message::{Body, MAX_READ_BYTES, Request},
    socket::{self, Framework, Outgoing, PROTOCOL, Received, UNSENT_FRAMES},
};

/// tungstenite clears its whole buffer before every read.
const READ_BYTES: usize = 16 << 10;

impl Site {
    /// The site under a path, to merge into an axum app.
    ///
    /// ```no_run
    /// # async fn host() -> Result<(), Box<dyn std::error::Error>> {
    /// use axum::serve::ListenerExt;
    ///
    /// let chat = mountbus::App::builder().start().await?;
    /// let routes = axum::Router::new().merge(chat.site().router("/chat"));
    /// let listener = tokio::net::TcpListener::bind("127.0.0.1:8080").await?;
    /// axum::serve(listener.tap_io(|connection| _ = connection.set_nodelay(true)), routes).await?;
    /// # Ok(()) }
    /// ```
    pub fn router<S: Clone + Send + Sync + 'static>(&self, path: &str) -> Router<S> {
        let site = self.clone();
        let service = any(move |request: axum::extract::Request| answer(site.clone(), request));
        match path.trim_matches('/') {
            "" => Router::new().fallback_service(service),
            path => Router::new().nest_service(&format!("/{path}"), service),
        }
    }
}

async fn answer(site: Site, request: axum::extract::Request) -> Response {
    let (nested, (mut head, body)) = (request.uri().clone(), request.into_parts());
    if let Some(OriginalUri(whole)) = head.extensions.get() {
        head.uri = whole.clone();
    }
    let mut request = Request { head, path: nested.path().trim_start_matches('/'), port: None };
    let body = body.into_data_stream().map_err(|cause| cause.to_string());
    let (head, content) = site.0.answer(&request, body).await.into_parts();
    match content {
        Body::Whole(bytes) => Response::from_parts(head, bytes.into()),
        Body::Stream(pieces) => {
            Response::from_parts(head, axum::body::Body::from_stream(pieces.map(Ok::<_, Infallible>)))
        }
        Body::Socket(link) => match WebSocketUpgrade::from_request_parts(&mut request.head, &()).await {
            Ok(upgrade) => upgrade
                .protocols([PROTOCOL])
                .read_buffer_size(READ_BYTES)
                .max_frame_size(MAX_READ_BYTES)
                .max_message_size(MAX_READ_BYTES)
                .on_upgrade(move |socket| converse(site, link, socket)),
            Err(rejection) => rejection.into_response(),
        },
    }
}

async fn converse(site: Site, link: Admission, socket: WebSocket) {
    let ((sink, messages), (peer, mut unsent)) = (socket.split(), mpsc::channel(UNSENT_FRAMES));
    let unsent = stream::poll_fn(move |cx| unsent.poll_recv(cx));
    let writing = unsent.filter_map(|outgoing| ready(message(outgoing))).map(Ok).forward(sink);
    let serving =
        socket::serve::<Axum>(&site.0, link, peer, messages.filter_map(|next| ready(received(next))));
    _ = join(serving, async { _ = writing.await }).await;
}

fn message(outgoing: Outgoing) -> Option<Message> {
    match outgoing {
        Outgoing::Frame(frame) => Some(Message::Text(frame.try_into().expect("a frame is UTF-8"))),
        // axum answers a ping by itself.
        Outgoing::Pong(_) => None,
        Outgoing::Close(code) => Some(Message::Close(Some(CloseFrame { code, reason: "".into() }))),
    }
}

fn received(message: Result<Message, axum::Error>) -> Option<Received> {
    Some(match message {
        Ok(frame @ (Message::Text(_) | Message::Binary(_))) => Received::Frame(frame.into_data()),
        Ok(Message::Ping(bytes)) => Received::Ping(bytes),
        Ok(Message::Pong(_)) => return None,
        Ok(Message::Close(_)) => Received::Close,
        Err(_) => Received::Broken,
    })
}

struct Axum;

impl Framework for Axum {
    fn spawn(tasks: &mut JoinSet<()>, task: impl Future<Output = ()> + Send + 'static) {
        tasks.spawn(task);
    }
}
