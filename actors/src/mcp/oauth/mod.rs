//! Signing in to an HTTP server.

mod login;
mod tokens;
mod unattended;

use std::{cell::RefCell, path::PathBuf, sync::Arc};

use mountbus_runtime::{Bus, Mount};
use rmcp::transport::auth::{
    AuthError, AuthorizationManager, AuthorizationMetadata, OAuthClientConfig, WWWAuthenticateParams,
};
use url::Url;

use self::{login::Login, tokens::Tokens};
use super::{http, trouble::Trouble};
use crate::{
    config::mcp::{Grant, Server, expand},
    inference::read_up_to,
};

const METADATA_BYTES: usize = 1 << 20;

pub struct OAuth {
    pub url: Url,
    pub tokens: Tokens,
    settings: Arc<Server>,
    /// The latest `WWW-Authenticate` header.
    challenge: RefCell<Option<String>>,
    login: RefCell<Option<Login>>,
}

impl OAuth {
    pub fn new(bus: &Bus, settings: Arc<Server>, url: Url, file: Option<PathBuf>) -> Self {
        Self {
            tokens: Tokens::load(bus, &url, file),
            url,
            settings,
            challenge: <_>::default(),
            login: <_>::default(),
        }
    }

    /// What adds a token to each request and refreshes it, if there is a token to be had.
    pub async fn signed_in(&self) -> Result<Option<AuthorizationManager>, Trouble> {
        if self.is_unattended() {
            return self.sign_in_unattended().await.map(Some);
        }
        let kept = self.tokens.kept();
        let Some(credentials) = kept.credentials.filter(|_| !self.has_own_header()) else { return Ok(None) };
        let (mut manager, _) = self.discover().await?;
        let mut client = OAuthClientConfig::new(credentials.client_id, self.url.as_str());
        client.client_secret = self.client_secret()?.or(kept.client_secret);
        // The manager refreshes a token only where it was issued.
        manager.configure_client(client)?;
        Ok(Some(manager))
    }

    /// A call that was refused for want of a token never ran. Returns whether there now is a new one to try.
    pub async fn renews_after(&self, trouble: &Trouble) -> Result<bool, Trouble> {
        match trouble {
            Trouble::Unauthorized(_) if self.is_unattended() => self.sign_in_unattended().await.map(|_| true),
            _ => Ok(false),
        }
    }

    /// Notes what the server asks for, and says what to do about it.
    pub fn refused(&self, mount: &Mount, challenge: Option<&str>) -> String {
        let asked = challenge.map(|challenge| WWWAuthenticateParams::parse(challenge, &self.url));
        self.challenge.replace(challenge.map(Into::into));
        let login = format!("run `mountbus mcp login {}`", mount.trim_start_matches("mcp."));
        match asked.filter(WWWAuthenticateParams::is_insufficient_scope).and_then(|asked| asked.scope) {
            _ if self.has_own_header() => "it refused the `Authorization` header in its settings".into(),
            _ if self.is_unattended() => "it refused the token; check `oauth.scopes` in its settings".into(),
            Some(scopes) => {
                _ = self
                    .tokens
                    .change(|kept| kept.wanted_scopes = scopes.split_whitespace().map(Into::into).collect());
                format!("it wants further consent, for {scopes:.200}; {login}")
            }
            None => format!("it wants a login; {login}"),
        }
    }

    async fn discover(&self) -> Result<(AuthorizationManager, AuthorizationMetadata), Trouble> {
        let mut manager = match self.settings.oauth.private_network {
            true => AuthorizationManager::new_allowing_private_addresses(self.url.clone()).await?,
            false => AuthorizationManager::new(self.url.clone()).await?,
        };
        manager.set_credential_store(self.tokens.clone());
        let challenge = self.challenge.borrow().clone();
        let metadata = match manager.resolve_metadata_from_challenge(challenge.as_deref()).await {
            Err(mismatch @ AuthError::AuthorizationServerMismatch { .. }) => {
                self.own_metadata().await.ok_or(mismatch)?
            }
            resolved => resolved?.metadata,
        };
        manager.set_metadata(metadata.clone());
        Ok((manager, metadata))
    }

    /// In the revision of March 2025, a server publishes the metadata at its own root, and may name a path as the
    /// issuer. That is safe to accept so long as all of it stays on that server.
    async fn own_metadata(&self) -> Option<AuthorizationMetadata> {
        let address = self.url.join("/.well-known/oauth-authorization-server").ok()?;
        let mut response = http::client(&self.url).ok()?.get(address).send().await.ok()?;
        let mut body = Vec::new();
        read_up_to(&mut response, &mut body, METADATA_BYTES).await.ok()?;
        let metadata: AuthorizationMetadata = serde_json::from_slice(&body).ok()?;
        let named = [metadata.issuer.as_ref()?, &metadata.authorization_endpoint, &metadata.token_endpoint];
        let is_own =
            |named: &String| Url::parse(named).is_ok_and(|named| named.origin() == self.url.origin());
        let stays = named.into_iter().chain(&metadata.registration_endpoint).all(is_own);
        stays.then_some(metadata)
    }

    fn client_secret(&self) -> Result<Option<String>, Trouble> {
        Ok(self.settings.oauth.client_secret.as_ref().map(|secret| expand(secret.expose())).transpose()?)
    }

    fn is_unattended(&self) -> bool {
        self.settings.oauth.grant != Grant::AuthorizationCode
    }

    fn has_own_header(&self) -> bool {
        self.settings.headers.contains_key("authorization")
    }
}
