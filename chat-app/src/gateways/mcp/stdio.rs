//! MCP on standard input and output. The messages are passed to a server's `/mcp`, so both transports behave alike.

use std::time::Duration;

use futures::{FutureExt, StreamExt, future::BoxFuture, stream::FuturesUnordered};
use mountbus_actors::is_loopback;
use mountbus_protocol::MAX_FRAME_BYTES;
use mountbus_runtime::{Code, Error, Mount, Result};
use rmcp::{
    ErrorData, RoleServer,
    model::{JsonRpcMessage, RequestId},
    transport::{
        StreamableHttpClientTransport, Transport, async_rw::AsyncRwTransport, stdio_pipes,
        streamable_http_client::StreamableHttpClientTransportConfig,
    },
};
use tokio::time::sleep;
use url::Url;

use crate::Announcement;

const MAX_OPEN_REQUESTS: usize = 1024;
/// How long an answer is waited for once the input has ended.
const FAREWELL: Duration = Duration::from_secs(5);

/// A message on its way to the server, with its id if it is a request.
type Sending = BoxFuture<'static, (Option<RequestId>, Result<(), String>)>;

/// Serves until the input ends. With `under`, the lists hold only that mount and those beneath it.
pub async fn mcp_on_stdio(server: &Announcement, under: Option<&Mount>) -> Result<()> {
    let unreachable = |cause: &dyn std::fmt::Display| {
        Error::new(Code::Unavailable, format_args!("cannot use {}/mcp: {cause}", server.url))
    };
    let mut url = Url::parse(&format!("{}/mcp", server.url)).map_err(|cause| unreachable(&cause))?;
    url.set_query(under.map(|mount| format!("mount={mount}")).as_deref());
    let http = reqwest::Client::builder();
    let http = if is_loopback(&url) { http.no_proxy() } else { http }
        .build()
        .map_err(|cause| unreachable(&cause))?;
    let config = StreamableHttpClientTransportConfig::with_uri(url.as_str())
        .auth_header(&server.token)
        .max_concurrent_requests(MAX_OPEN_REQUESTS)
        .max_json_response_size(usize::MAX)
        .max_sse_event_size(usize::MAX);
    let (mut server, (input, output)) =
        (StreamableHttpClientTransport::with_client(http, config), stdio_pipes());
    let mut client =
        AsyncRwTransport::<RoleServer, _, _>::new(input, output).with_max_line_length(MAX_FRAME_BYTES);

    let (mut sending, mut unanswered, mut has_input) = (FuturesUnordered::<Sending>::new(), 0usize, true);
    while has_input || unanswered > 0 {
        let for_client = tokio::select! {
            biased;
            Some((id, sent)) = sending.next() => match (id, sent) {
                (Some(id), Err(cause)) => {
                    JsonRpcMessage::error(ErrorData::internal_error(unreachable(&cause).message, None), Some(id))
                }
                _ => continue,
            },
            message = server.receive() => message.ok_or_else(|| unreachable(&"the connection has ended"))?,
            message = client.receive(), if has_input => {
                has_input = message.is_some();
                if let Some(message) = message {
                    let id = if let JsonRpcMessage::Request(request) = &message { Some(request.id.clone()) } else { None };
                    unanswered += usize::from(id.is_some());
                    sending.push(server.send(message).map(move |sent| (id, sent.map_err(|cause| cause.to_string()))).boxed());
                }
                continue;
            }
            () = sleep(FAREWELL), if !has_input => break,
        };
        if matches!(for_client, JsonRpcMessage::Response(_) | JsonRpcMessage::Error(_)) {
            unanswered = unanswered.saturating_sub(1);
        }
        if client.send(for_client).await.is_err() {
            break;
        }
    }
    _ = server.close().await;
    Ok(())
}
