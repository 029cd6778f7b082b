//! Signing in with what the settings hold, and no browser.

use oauth2::{ClientSecret, basic::BasicTokenType};
use rmcp::transport::auth::{
    AuthorizationManager, AuthorizationMetadata, ClientCredentialsConfig, JwtSigningAlgorithm,
    OAuthTokenResponse, StoredCredentials, default_oauth_http_client,
    enterprise::{EmaAuthorizationServer, EmaClientAuthentication, EmaExchangeRequest},
};

use super::OAuth;
use crate::{
    config::mcp::{Grant, expand},
    mcp::trouble::Trouble,
};

impl OAuth {
    pub async fn sign_in_unattended(&self) -> Result<AuthorizationManager, Trouble> {
        let client_id = self.settings.oauth.client_id.as_deref().ok_or_else(|| needs("`oauth.client_id`"))?;
        let (mut manager, metadata) = self.discover().await?;
        if self.settings.oauth.grant == Grant::IdentityAssertion {
            manager.configure_client_id(client_id)?;
            self.assert_identity(client_id, metadata).await?;
        } else {
            let credentials = self.client_credentials(client_id.into())?;
            manager.configure_client_credentials(&credentials)?;
            manager.exchange_client_credentials(&credentials).await?;
        }
        Ok(manager)
    }

    fn client_credentials(&self, client_id: String) -> Result<ClientCredentialsConfig, Trouble> {
        let settings = &self.settings.oauth;
        let (scopes, resource) = (settings.scopes.clone(), Some(self.url.to_string()));
        if let Some(client_secret) = self.client_secret()? {
            return Ok(ClientCredentialsConfig::ClientSecret { client_id, client_secret, scopes, resource });
        }
        let key = settings
            .private_key
            .as_ref()
            .ok_or_else(|| needs("`oauth.client_secret` or `oauth.private_key`"))?;
        let signing_algorithm =
            match &*settings.signing_algorithm.as_deref().unwrap_or("RS256").to_uppercase() {
                "RS256" => JwtSigningAlgorithm::RS256,
                "RS384" => JwtSigningAlgorithm::RS384,
                "RS512" => JwtSigningAlgorithm::RS512,
                "ES256" => JwtSigningAlgorithm::ES256,
                "ES384" => JwtSigningAlgorithm::ES384,
                _ => {
                    return Err(needs("an `oauth.signing_algorithm` of RS256, RS384, RS512, ES256 or ES384"));
                }
            };
        Ok(ClientCredentialsConfig::PrivateKeyJwt {
            client_id,
            signing_key: expand(key.expose())?.into(),
            signing_algorithm,
            token_endpoint_audience: None,
            scopes,
            resource,
        })
    }

    /// Trades the user's ID token, by way of the identity provider, for a token of the server's.
    async fn assert_identity(&self, client_id: &str, metadata: AuthorizationMetadata) -> Result<(), Trouble> {
        let identity =
            self.settings.oauth.identity.as_ref().ok_or_else(|| needs("the table `oauth.identity`"))?;
        let provider =
            EmaAuthorizationServer::new(&identity.issuer, &identity.token_endpoint, &identity.client_id);
        let proof =
            self.client_secret()?.map(ClientSecret::new).map(EmaClientAuthentication::ClientSecretBasic);
        let issuer = metadata.issuer.clone().unwrap_or_default();
        let server = EmaAuthorizationServer::new(issuer, metadata.token_endpoint, client_id)
            .with_client_authentication(proof.unwrap_or(EmaClientAuthentication::None));
        let (id_token, http) = (expand(identity.id_token.expose())?, default_oauth_http_client()?);
        let request = EmaExchangeRequest::new_with_id_token(provider, server, self.url.as_str(), &id_token);
        let granted = request
            .with_scopes(&self.settings.oauth.scopes)
            .exchange(&http, &http)
            .await
            .map_err(Trouble::other)?;
        let token = OAuthTokenResponse::new(granted.access_token, BasicTokenType::Bearer, <_>::default());
        let credentials = StoredCredentials::new(client_id.into(), Some(token), Vec::new(), None);
        Ok(self.tokens.change(|kept| kept.credentials = Some(credentials.with_issuer(metadata.issuer)))?)
    }
}

fn needs(setting: &str) -> Trouble {
    Trouble::Other(format!("its `oauth.grant` needs {setting}"))
}
