//! A server's tokens, in a file that only the user can read.

use std::{path::PathBuf, sync::Arc};

use async_trait::async_trait;
use mountbus_protocol::config::MOUNT as CONFIG;
use mountbus_runtime::Bus;
use parking_lot::Mutex;
use rmcp::transport::auth::{AuthError, CredentialStore, StoredCredentials};
use serde::{Deserialize, Serialize};
use serde_json::json;
use url::Url;

use crate::{
    config::{HOLD, Secret, telltales},
    create_durably,
    durable::folder_of,
    read_or_set_aside, write_durably,
};

#[derive(Clone)]
pub struct Tokens {
    bus: Bus,
    /// Without one, they last until the mount stops.
    file: Option<PathBuf>,
    url: Url,
    kept: Arc<Mutex<Kept>>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Kept {
    pub credentials: Option<StoredCredentials>,
    /// Given when the client was registered, and needed for each refresh.
    pub client_secret: Option<String>,
    /// Asked for by the server since the last login, which may have been in another process.
    pub wanted_scopes: Vec<String>,
}

/// A token goes only to the address that it was made for, even if the server's name is given to another.
#[derive(Serialize, Deserialize)]
struct File {
    url: Url,
    #[serde(flatten)]
    kept: Kept,
}

impl Tokens {
    pub fn load(bus: &Bus, url: &Url, file: Option<PathBuf>) -> Self {
        let found = file
            .as_ref()
            .and_then(|file| read_or_set_aside(file, |text| serde_json::from_str::<File>(text).ok()));
        let kept = found.filter(|found| found.url == *url).map(|found| found.kept).unwrap_or_default();
        let tokens = Self { bus: bus.clone(), file, url: url.clone(), kept: Arc::new(kept.into()) };
        tokens.keep_from_models();
        tokens
    }

    pub fn kept(&self) -> Kept {
        self.kept.lock().clone()
    }

    pub fn change(&self, change: impl FnOnce(&mut Kept)) -> Result<(), AuthError> {
        change(&mut self.kept.lock());
        self.keep_from_models();
        let Some(file) = &self.file else { return Ok(()) };
        let write = || {
            create_durably(folder_of(file))?;
            write_durably(file, &serde_json::to_string(&File { url: self.url.clone(), kept: self.kept() })?)
        };
        write().map_err(|cause| {
            AuthError::CredentialStoreError(format!("cannot write {}: {cause}", file.display()))
        })
    }

    /// Leaves the file as it is.
    pub fn forget(&self) {
        *self.kept.lock() = Kept::default();
    }

    pub fn secrets(&self) -> Vec<Secret> {
        let Kept { credentials, client_secret, .. } = self.kept();
        let client = credentials.as_ref().zip(client_secret.as_ref());
        let as_sent = client.map(|(credentials, secret)| telltales::basic(&credentials.client_id, secret));
        let granted = json!(credentials.and_then(|credentials| credentials.token_response));
        let tokens = ["access_token", "refresh_token", "id_token"].map(|name| granted[name].as_str());
        tokens
            .into_iter()
            .chain([client_secret.as_deref(), as_sent.as_deref()])
            .flatten()
            .map(Secret::new)
            .collect()
    }

    fn keep_from_models(&self) {
        for secret in self.secrets() {
            _ = self.bus.tell(CONFIG, HOLD.name, secret.expose().to_owned());
        }
    }
}

#[async_trait]
impl CredentialStore for Tokens {
    async fn load(&self) -> Result<Option<StoredCredentials>, AuthError> {
        Ok(self.kept().credentials)
    }

    async fn save(&self, credentials: StoredCredentials) -> Result<(), AuthError> {
        self.change(|kept| kept.credentials = Some(credentials))
    }

    async fn clear(&self) -> Result<(), AuthError> {
        self.change(|kept| kept.credentials = None)
    }
}
