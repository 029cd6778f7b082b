//! Hugging Face, or a mirror of it.

use std::{fmt, sync::Arc, time::Duration};

use mountbus_runtime::{Code, Error, Result};
use reqwest::{Response, StatusCode, header};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::Value;
use url::Url;

use crate::{
    config::{Secret, local::Local},
    inference::{
        clients::Clients,
        refusal::{read_up_to, root_cause},
    },
};

const MAX_REDIRECTS: usize = 8;
const MAX_ANSWER_BYTES: usize = 8 << 20;
/// For an answer to start, and then for each further piece of it.
const PATIENCE: Duration = Duration::from_secs(60);

pub struct Hub {
    address: Url,
    token: Option<Secret>,
    clients: Arc<Clients>,
}

pub struct Repository {
    pub licence: Option<String>,
    pub architecture: Option<String>,
    pub files: Vec<HubFile>,
}

#[derive(Clone, Deserialize)]
pub struct HubFile {
    #[serde(rename = "type")]
    kind: String,
    pub path: String,
    #[serde(default)]
    pub size: u64,
    oid: String,
    lfs: Option<Large>,
}

#[derive(Clone, Deserialize)]
struct Large {
    oid: String,
}

impl HubFile {
    /// In hex: the SHA-256 of a large file. Of a small one the hub gives only Git's SHA-1.
    pub fn digest(&self) -> &str {
        self.lfs.as_ref().map_or(&self.oid, |large| &large.oid)
    }

    pub fn is_large(&self) -> bool {
        self.lfs.is_some()
    }

    /// Its name and its digest both become names on disk.
    fn is_plain(&self) -> bool {
        self.kind == "file"
            && !self.path.contains(|letter: char| letter == '/' || letter.is_control())
            && self.digest().bytes().all(|digit| digit.is_ascii_hexdigit())
    }
}

impl Hub {
    pub fn new(settings: &Local, clients: Arc<Clients>) -> Self {
        Self { address: settings.hub.clone(), token: settings.hub_token.clone(), clients }
    }

    pub fn page(&self, repository: &str) -> Url {
        self.url(&[], repository, &[])
    }

    pub async fn describe(&self, repository: &str) -> Result<Repository> {
        let url = |after| self.url(&["api", "models"], repository, after);
        let (about, mut files): (Value, Vec<HubFile>) =
            tokio::try_join!(self.json(repository, url(&[])), self.json(repository, url(&["tree", "main"])))?;
        files.retain(HubFile::is_plain);
        let text = |pointers: [&str; 2]| {
            pointers.iter().find_map(|at| Some(format!("{:.100}", about.pointer(at)?.as_str()?)))
        };
        Ok(Repository {
            licence: text(["/cardData/license_name", "/cardData/license"]),
            architecture: text(["/gguf/architecture", "/config/model_type"]),
            files,
        })
    }

    /// The answer may still start at 0: it is `206 Partial Content` if it starts at `from`.
    pub async fn open(&self, repository: &str, file: &HubFile, from: u64) -> Result<Response> {
        self.get(repository, self.url(&[], repository, &["resolve", "main", &file.path]), from).await
    }

    /// A failure of the network is retryable.
    pub async fn patiently<T>(&self, work: impl Future<Output = reqwest::Result<T>>) -> Result<T> {
        match tokio::time::timeout(PATIENCE, work).await {
            Ok(outcome) => outcome.map_err(|cause| self.lost(root_cause(&cause.without_url()))),
            Err(_) => Err(self.lost(format_args!("nothing came for {PATIENCE:?}"))),
        }
    }

    pub fn lost(&self, why: impl fmt::Display) -> Error {
        let message =
            format!("the connection to {} failed ({why}); check the network, and pull again", self.address);
        Error::new(Code::ProviderUnreachable, message).retryable()
    }

    fn url(&self, before: &[&str], repository: &str, after: &[&str]) -> Url {
        let mut url = self.address.clone();
        let mut path = url.path_segments_mut().expect("a web address has a path");
        path.pop_if_empty().extend(before).extend(repository.split('/')).extend(after);
        drop(path);
        url
    }

    async fn json<T: DeserializeOwned>(&self, repository: &str, url: Url) -> Result<T> {
        let (mut response, mut body) = (self.get(repository, url, 0).await?, Vec::new());
        self.patiently(read_up_to(&mut response, &mut body, MAX_ANSWER_BYTES)).await?;
        serde_json::from_slice(&body).map_err(|_| {
            let message = format!(
                "{} does not answer as a model hub does; check HF_ENDPOINT or `local.hub`",
                self.address
            );
            Error::new(Code::ProviderFailed, message)
        })
    }

    async fn get(&self, repository: &str, mut url: Url, from: u64) -> Result<Response> {
        for _ in 0..MAX_REDIRECTS {
            let mut request = self.clients.get(&url)?.get(url.clone());
            // Large files are served by other hosts, which have no need of the token.
            if let Some(token) = self.token.as_ref().filter(|_| url.origin() == self.address.origin()) {
                request = request.bearer_auth(token.expose());
            }
            if from > 0 {
                request = request.header(header::RANGE, format!("bytes={from}-"));
            }
            let response = self.patiently(request.send()).await?;
            let location =
                response.headers().get(header::LOCATION).and_then(|next| url.join(next.to_str().ok()?).ok());
            match (response.status(), location) {
                (status, _) if status.is_success() => return Ok(response),
                (status, Some(next))
                    if status.is_redirection() && ["https", url.scheme()].contains(&next.scheme()) =>
                {
                    url = next
                }
                (status, _) => return Err(self.refused(repository, status)),
            }
        }
        Err(Error::new(
            Code::ProviderFailed,
            format_args!("{} redirects without end; try again later", self.address),
        ))
    }

    fn refused(&self, repository: &str, status: StatusCode) -> Error {
        let page = self.page(repository);
        match status.as_u16() {
            // The hub does not tell a repository that is missing from one that is private.
            401 | 403 | 404 => Error::new(
                Code::NoModel,
                format_args!(
                    "{page} answers {status}; check the name. For a gated or private model, accept its terms there, \
                    and put a token that may read it in HF_TOKEN"
                ),
            ),
            _ => Error::new(Code::ProviderFailed, format_args!("{page} answers {status}; try again later"))
                .retryable(),
        }
    }
}
