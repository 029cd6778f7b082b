//! What can go wrong with a server, in words for a person.

use std::{error::Error, fmt, iter::successors};

use rmcp::{
    ServiceError,
    service::ClientInitializeError,
    transport::{DynamicTransportError, auth::AuthError, streamable_http_client::StreamableHttpError},
};
use url::Url;

use super::MESSAGE_BYTES;

#[derive(Clone)]
pub enum Trouble {
    /// It answered, with an error or with too much.
    Refused(String),
    /// It wants a token, or one with more scopes. This is its `WWW-Authenticate` header.
    Unauthorized(Option<String>),
    Closed,
    Other(String),
}

impl Trouble {
    pub fn other(cause: impl fmt::Display) -> Self {
        Self::Other(cause.to_string())
    }

    /// With its deepest cause, such as "Connection refused", and without the layers between.
    pub fn caused_by(error: &(dyn Error + 'static)) -> Self {
        let causes = || successors(Some(error), |&error| error.source());
        // After a redirect this is not the address in the settings, and it may hold a key all the same.
        let url = causes().find_map(|cause| cause.downcast_ref::<reqwest::Error>()?.url());
        let (said, deepest) = (
            url.map_or_else(|| error.to_string(), |url| with_origin_only(&error.to_string(), url)),
            causes().last(),
        );
        match deepest.map(ToString::to_string).filter(|deepest| !said.contains(deepest)) {
            Some(deepest) => Self::Other(format!("{said}: {deepest}")),
            None => Self::Other(said),
        }
    }

    fn too_large() -> Self {
        Self::Refused(format!("its answer is larger than {} MiB; ask for less", MESSAGE_BYTES >> 20))
    }

    fn in_transport(DynamicTransportError { error, .. }: &DynamicTransportError) -> Self {
        match error.downcast_ref::<StreamableHttpError<reqwest::Error>>() {
            Some(StreamableHttpError::Client(error)) => Self::caused_by(error),
            Some(StreamableHttpError::ResponseBodyTooLarge { .. }) => Self::too_large(),
            Some(error) => Self::caused_by(error),
            None => Self::Closed,
        }
    }
}

/// Any other part of an address may be a key.
pub fn with_origin_only(text: &str, url: &Url) -> String {
    text.replace(url.as_str(), &url.origin().ascii_serialization())
}

impl From<ServiceError> for Trouble {
    fn from(error: ServiceError) -> Self {
        match &error {
            _ if error.is_authorization_required() || error.auth_challenge().is_some() => {
                Self::Unauthorized(error.auth_challenge().map(Into::into))
            }
            ServiceError::McpError(refusal) => Self::Refused(refusal.message.to_string()),
            ServiceError::ResponseTooLarge { .. } => Self::too_large(),
            ServiceError::TransportSend(error) => Self::in_transport(error),
            ServiceError::TransportClosed => Self::Closed,
            _ => Self::Refused(error.to_string()),
        }
    }
}

impl From<ClientInitializeError> for Trouble {
    fn from(error: ClientInitializeError) -> Self {
        match &error {
            _ if error.is_authorization_required() || error.auth_challenge().is_some() => {
                Self::Unauthorized(error.auth_challenge().map(Into::into))
            }
            ClientInitializeError::TransportError { error, .. } => Self::in_transport(error),
            ClientInitializeError::ConnectionClosed(_) => Self::Closed,
            _ => Self::Refused(error.to_string()),
        }
    }
}

impl From<AuthError> for Trouble {
    fn from(error: AuthError) -> Self {
        Self::caused_by(&error)
    }
}

impl From<mountbus_runtime::Error> for Trouble {
    fn from(error: mountbus_runtime::Error) -> Self {
        Self::Other(error.message)
    }
}
