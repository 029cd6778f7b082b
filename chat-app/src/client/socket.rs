//! Opens a server's `/ws`.

use std::time::Duration;

use mountbus_runtime::{Code, Error, Result};
use tokio::{net::TcpStream, time::timeout};
use tokio_tungstenite::{
    MaybeTlsStream, WebSocketStream, connect_async_with_config,
    tungstenite::{self, client::ClientRequestBuilder, protocol::WebSocketConfig},
};

const CONNECT_PATIENCE: Duration = Duration::from_secs(60);

pub type Socket = WebSocketStream<MaybeTlsStream<TcpStream>>;

pub async fn open(url: &str, token: &str) -> Result<Socket> {
    let unreachable = |cause: &dyn std::fmt::Display| {
        Error::new(Code::Unavailable, format_args!("cannot reach {url}: {cause}")).retryable()
    };
    let address = format!("{}/ws", url.trim_end_matches('/').replacen("http", "ws", 1))
        .parse()
        .map_err(|cause| unreachable(&cause))?;
    let request =
        ClientRequestBuilder::new(address).with_header("Authorization", format!("Bearer {}", token.trim()));
    // An export is as large as its session. tungstenite clears its whole buffer before every read.
    let config =
        WebSocketConfig::default().max_message_size(None).max_frame_size(None).read_buffer_size(16 << 10);
    let connected = timeout(CONNECT_PATIENCE, connect_async_with_config(request, Some(config), true)).await;
    let (socket, _) =
        connected.map_err(|_| unreachable(&"it does not answer"))?.map_err(|cause| match cause {
            tungstenite::Error::Http(refusal) if refusal.status() == 401 => Error::new(
                Code::Unauthorized,
                format_args!("{url} refuses this token; it is wrong, or has been revoked"),
            ),
            tungstenite::Error::Http(refusal) if refusal.status() == 429 => Error::new(
                Code::Overloaded,
                format_args!("{url} takes no more links from this user; close one first"),
            )
            .retryable(),
            cause => unreachable(&cause),
        })?;
    Ok(socket)
}
