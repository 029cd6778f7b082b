//! A server that speaks Streamable HTTP.

use std::{collections::HashMap, time::Duration};

use reqwest::{
    header::{HeaderName, HeaderValue},
    redirect::Policy,
};
use rmcp::{
    service::{ClientLifecycleMode, ClientServiceExt},
    transport::{
        StreamableHttpClientTransport as Transport, auth::AuthClient,
        streamable_http_client::StreamableHttpClientTransportConfig as Config,
    },
};
use url::Url;

use super::{MESSAGE_BYTES, handler::Handler, oauth::OAuth, session::Client, trouble::Trouble};
use crate::{
    config::mcp::{Server, expand},
    inference::is_loopback,
};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const MAX_REDIRECTS: usize = 3;

pub async fn connect(
    settings: &Server,
    oauth: &OAuth,
    opening: ClientLifecycleMode,
) -> Result<Client, Trouble> {
    let config = Config::with_uri(oauth.url.as_str())
        .custom_headers(headers(settings)?)
        .max_json_response_size(MESSAGE_BYTES)
        .max_sse_event_size(MESSAGE_BYTES);
    let (http, handler) = (client(&oauth.url)?, Handler::new(settings.accept_defaults));
    let connected = match oauth.signed_in().await? {
        Some(manager) => {
            handler
                .serve_with_lifecycle(Transport::with_client(AuthClient::new(http, manager), config), opening)
                .await
        }
        None => handler.serve_with_lifecycle(Transport::with_client(http, config), opening).await,
    };
    Ok(connected?)
}

fn headers(settings: &Server) -> Result<HashMap<HeaderName, HeaderValue>, Trouble> {
    let mut headers = HashMap::new();
    for (name, value) in &settings.headers {
        let (Ok(name), Ok(mut value)) = (name.parse(), HeaderValue::try_from(expand(value.expose())?)) else {
            return Err(Trouble::Other(format!(
                "the header `{name}` holds a character that HTTP does not allow"
            )));
        };
        value.set_sensitive(true);
        headers.insert(name, value);
    }
    Ok(headers)
}

pub fn client(url: &Url) -> Result<reqwest::Client, Trouble> {
    // Many servers redirect `/mcp` to `/mcp/`. The headers must not follow to any other server.
    let origin = url.origin();
    let redirects = Policy::custom(move |attempt| match attempt.url().origin() == origin {
        true if attempt.previous().len() <= MAX_REDIRECTS => attempt.follow(),
        _ => attempt.stop(),
    });
    let client = reqwest::Client::builder()
        .user_agent(concat!("mountbus/", env!("CARGO_PKG_VERSION")))
        .connect_timeout(CONNECT_TIMEOUT)
        .redirect(redirects);
    if is_loopback(url) { client.no_proxy() } else { client }
        .build()
        .map_err(|cause| Trouble::caused_by(&cause))
}
