//! What a person or a model is told about a server. None of it holds the server's secrets.

use std::time::Duration;

use mountbus_protocol::mcp::Overview;
use mountbus_runtime::{Code, Error};
use tokio::time::timeout;

use super::{State, Supervisor};
use crate::{
    config::Secret,
    mcp::{
        MESSAGE_BYTES,
        session::Session,
        trouble::{Trouble, with_origin_only},
    },
    redaction::Redactor,
};

/// How long a call waits to hear why its connection has closed.
const INQUEST: Duration = Duration::from_secs(3);
/// A shorter path or query, such as `/api/v1/mcp`, holds no key.
const TELLING_BYTES: usize = 16;

impl Supervisor {
    pub fn overview(&self) -> Overview {
        let problem = self.problem.borrow().as_ref().map(ToString::to_string);
        let known = Overview { problem, stderr: self.stderr(), ..Overview::default() };
        let State::Up(session) = &*self.state.borrow() else { return known };
        let (offers, Some(server)) = (session.offers.borrow(), session.client.peer_info()) else {
            return known;
        };
        Overview {
            connected: true,
            server: server.server_info.as_ref().map(|info| format!("{} {}", info.name, info.version)),
            protocol_version: Some(server.protocol_version.to_string()),
            instructions: server.instructions.as_deref().map(|text| self.redacted(text)),
            tools: offers.tools.iter().map(|tool| tool.name.clone()).collect(),
            resources: offers.resources.clone(),
            prompts: offers.prompts.clone(),
            ..known
        }
    }

    pub async fn call_failed(&self, session: &Session, trouble: Trouble) -> Error {
        let error = match trouble {
            Trouble::Refused(refusal) => return Error::failed(self.redacted(&refusal)),
            Trouble::Unauthorized(_) => return self.error(&trouble),
            // The transport ends an event stream that is too large, and does not say that this was why.
            Trouble::Closed if self.oauth.is_some() && session.ended.get().is_none() => {
                self.error(&Trouble::Other(format!(
                    "its answer broke off, or was larger than {} MiB",
                    MESSAGE_BYTES >> 20
                )))
            }
            Trouble::Closed => self.error(timeout(INQUEST, session.ended.wait()).await.unwrap_or(&trouble)),
            Trouble::Other(_) => self.error(&trouble),
        };
        Error::new(error.code, format_args!("the call's outcome is unknown; {error}"))
    }

    pub fn error(&self, trouble: &Trouble) -> Error {
        let mount = self.scope.mount();
        let (code, cause) = match (trouble, &self.oauth) {
            (Trouble::Unauthorized(challenge), Some(oauth)) => {
                (Code::KeyRefused, oauth.refused(mount, challenge.as_deref()))
            }
            (Trouble::Refused(cause) | Trouble::Other(cause), _) => (Code::Unavailable, self.redacted(cause)),
            _ => (Code::Unavailable, "it closed the connection".into()),
        };
        match self.stderr() {
            stderr if stderr.is_empty() => Error::new(code, format_args!("{mount}: {cause:.2000}")),
            stderr => Error::new(code, format_args!("{mount}: {cause:.2000}. It printed:\n{stderr}")),
        }
    }

    fn stderr(&self) -> String {
        self.redacted(self.printed.borrow().to_string().trim())
    }

    pub fn redacted(&self, text: &str) -> String {
        let mut secrets = self.settings.possible_secrets();
        let Some(oauth) = &self.oauth else { return Redactor(secrets).text(text).into() };
        // A server's error page may repeat these.
        let parts = [oauth.url.path(), oauth.url.query().unwrap_or_default()];
        secrets.splice(..0, parts.into_iter().filter(|part| part.len() >= TELLING_BYTES).map(Secret::new));
        secrets.extend(oauth.tokens.secrets());
        Redactor(secrets).text(&with_origin_only(text, &oauth.url)).into()
    }
}
