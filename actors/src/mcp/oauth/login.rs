//! A person signs in, in a browser.

use rmcp::transport::auth::{AuthorizationSession, OAuthClientConfig};

use super::OAuth;
use crate::mcp::trouble::Trouble;

/// A login that waits for the browser to come back.
pub struct Login {
    session: AuthorizationSession,
    registered_secret: Option<String>,
}

impl OAuth {
    /// Returns the address of the consent page.
    pub async fn begin(&self, redirect_uri: &str) -> Result<String, Trouble> {
        if self.is_unattended() || self.has_own_header() {
            return Err(Trouble::other("its settings hold its credentials, so it has no login"));
        }
        let (settings, kept) = (&self.settings.oauth, self.tokens.kept());
        let (mut manager, metadata) = self.discover().await?;
        let mut scopes = match settings.scopes.is_empty() {
            true => manager.select_initial_scopes(&[]).await,
            false => settings.scopes.clone(),
        };
        if !kept.wanted_scopes.is_empty() {
            scopes.extend(kept.credentials.into_iter().flat_map(|granted| granted.granted_scopes));
            scopes.extend(kept.wanted_scopes);
            scopes.sort();
            scopes.dedup();
        }
        let scopes: Vec<_> = scopes.iter().map(String::as_str).collect();

        let takes_documents = metadata.additional_fields.get("client_id_metadata_document_supported");
        let document =
            settings.client_metadata_url.as_ref().filter(|_| takes_documents == Some(&true.into()));
        let registered_secret = match settings.client_id.as_ref().or(document) {
            Some(id) => {
                let mut client = OAuthClientConfig::new(id, redirect_uri);
                client.client_secret = self.client_secret()?;
                manager.configure_client(client).map(|()| None)?
            }
            None => {
                let registered = manager.register_client("mountbus", redirect_uri, &scopes).await;
                let advice = "register a client with the service, and set `oauth.client_id`";
                registered.map_err(|cause| Trouble::Other(format!("{cause}; {advice}")))?.client_secret
            }
        };
        let page = manager.get_authorization_url(&scopes).await?;
        let session = AuthorizationSession::for_scope_upgrade(manager, page.clone(), redirect_uri);
        self.login.replace(Some(Login { session, registered_secret }));
        Ok(page)
    }

    pub async fn finish(&self, callback_url: &str) -> Result<(), Trouble> {
        let login = self.login.take().ok_or_else(|| Trouble::other("no login is under way; begin again"))?;
        login.session.handle_callback_url(callback_url).await?;
        Ok(self.tokens.change(|kept| {
            (kept.client_secret, kept.wanted_scopes) = (login.registered_secret, Vec::new())
        })?)
    }
}
