//! `system.browsers`: which browsers are signed in. Each has a secret of its own, which is stored only as a hash.

use std::{
    collections::VecDeque,
    path::PathBuf,
    sync::Arc,
    time::{Duration, Instant},
};

use mountbus_actors::{read_or_set_aside, write_durably};
use mountbus_protocol::browsers::{Invitation, MOUNT, SignedOut};
use mountbus_runtime::{Bus, Call, Caller, Code, Error, Result, actor};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use tokio_util::sync::CancellationToken;
use uuid::Uuid;

use crate::tokens::{Issued, Pass};

/// Beyond this many for one token, the oldest is signed out, and likewise the oldest unused code lapses.
const MAX_BROWSERS: usize = 256;
const CODE_LIFETIME: Duration = Duration::from_secs(15 * 60);

pub struct SignIns {
    file: Option<PathBuf>,
    /// A cookie is shared by every port of a host, so each home has its own name for it.
    pub cookie_name: String,
    pub tokens: Arc<Issued>,
    browsers: Mutex<VecDeque<Browser>>,
    codes: Mutex<VecDeque<(Hash, Instant)>>,
    /// Held from a change until it is on disk, so that an older list never overwrites a newer.
    saving: tokio::sync::Mutex<()>,
}

pub type Hash = [Uuid; 2];

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Browser {
    hash: Hash,
    /// Of the token that signed it in, unless that was the owner's.
    token_hash: Option<Hash>,
    #[serde(skip)]
    signed_out: CancellationToken,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Stored {
    cookie_name: String,
    browsers: VecDeque<Browser>,
}

pub fn new_secret() -> String {
    format!("{}{}", Uuid::new_v4().simple(), Uuid::new_v4().simple())
}

pub fn hash(secret: &str) -> Hash {
    let hash = Sha256::digest(secret);
    [&hash[..16], &hash[16..]].map(|half| Uuid::from_slice(half).expect("16 bytes"))
}

impl SignIns {
    /// A file that cannot be read signs everyone out.
    pub fn load(file: Option<PathBuf>) -> Self {
        let stored =
            file.as_ref().and_then(|file| read_or_set_aside(file, |text| serde_json::from_str(text).ok()));
        let Stored { cookie_name, browsers } = stored.unwrap_or_else(|| Stored {
            cookie_name: format!("mountbus_{}", &new_secret()[..8]),
            browsers: VecDeque::new(),
        });
        Self {
            file,
            cookie_name,
            tokens: Arc::default(),
            browsers: browsers.into(),
            codes: Mutex::default(),
            saving: <_>::default(),
        }
    }

    /// Who the browser is, and what is cancelled when it is signed out.
    pub fn recognise(&self, secret: &str) -> Option<(Pass, CancellationToken)> {
        let hash = hash(secret);
        let browser = self.browsers.lock().iter().find(|browser| browser.hash == hash)?.clone();
        let pass = match &browser.token_hash {
            Some(token_hash) => self.tokens.recognise(token_hash)?,
            None => Pass::owner(),
        };
        Some((Pass { caller: Caller { in_browser: true, ..pass.caller }, ..pass }, browser.signed_out))
    }

    pub fn invite(&self) -> String {
        let (code, mut codes) = (new_secret(), self.codes.lock());
        codes.push_front((hash(&code), Instant::now()));
        codes.truncate(MAX_BROWSERS);
        code
    }

    /// Whether the code was good. It never is again.
    pub fn redeem(&self, code: &str) -> bool {
        let (hash, mut codes) = (hash(code), self.codes.lock());
        let position = codes.iter().position(|(issued, _)| *issued == hash);
        position
            .and_then(|position| codes.remove(position))
            .is_some_and(|(_, issued)| issued.elapsed() < CODE_LIFETIME)
    }

    /// Returns the new browser's secret.
    pub async fn sign_in(&self, token_hash: Option<Hash>) -> Result<String> {
        let secret = new_secret();
        let browser = Browser { hash: hash(&secret), token_hash, signed_out: CancellationToken::new() };
        // One token's browsers never push out another's.
        let mut same_token = 0;
        let leaves = |other: &Browser| {
            same_token += usize::from(other.token_hash == token_hash);
            (other.token_hash == token_hash && same_token > MAX_BROWSERS)
                || other.token_hash.is_some_and(|hash| self.tokens.recognise(&hash).is_none())
        };
        self.change(Some(browser), leaves).await?;
        Ok(secret)
    }

    pub async fn sign_out(&self, secret: &str) -> Result<usize> {
        self.change(None, |browser| browser.hash == hash(secret)).await
    }

    /// Returns how many were signed out.
    async fn change(&self, newcomer: Option<Browser>, leaves: impl FnMut(&Browser) -> bool) -> Result<usize> {
        let _saving = self.saving.lock().await;
        let all = newcomer.into_iter().chain(self.browsers.lock().clone());
        let (leaving, browsers): (VecDeque<_>, VecDeque<_>) = all.partition(leaves);
        self.browsers.lock().clone_from(&browsers);
        leaving.iter().for_each(|browser| browser.signed_out.cancel());
        if let Some(file) = self.file.clone() {
            let text = serde_json::to_string(&Stored { cookie_name: self.cookie_name.clone(), browsers })
                .map_err(Error::failed)?;
            let write = move || {
                write_durably(&file, &text).map_err(|cause| {
                    Error::new(Code::Storage, format_args!("cannot write {}: {cause}", file.display()))
                })
            };
            tokio::task::spawn_blocking(write).await.map_err(Error::failed)??;
        }
        Ok(leaving.len())
    }
}

struct Browsers(Arc<SignIns>);

pub async fn mount(bus: &Bus, sign_ins: Arc<SignIns>) -> Result<()> {
    bus.mount(MOUNT, move || Browsers(sign_ins.clone())).system().await
}

/// The browsers that are signed in to the chat page.
#[actor]
impl Browsers {
    /// A code that signs one browser in.
    #[op(dangerous, admin, people_only)]
    fn invite(&self, call: &Call) -> Result<Invitation> {
        refuse_page(call)?;
        Ok(Invitation { code: self.0.invite() })
    }

    /// Signs every browser out, at once.
    #[op(dangerous, admin, people_only)]
    async fn sign_out(&self, call: &Call) -> Result<SignedOut> {
        refuse_page(call)?;
        self.0.codes.lock().clear();
        Ok(SignedOut { browsers: self.0.change(None, |_| true).await? })
    }

    #[snapshot]
    fn count(&self) -> serde_json::Value {
        serde_json::json!({"signedIn": self.0.browsers.lock().len()})
    }
}

/// A page that could let others in would outlive its own signing out.
pub fn refuse_page(call: &Call) -> Result<()> {
    if call.caller().in_browser {
        return Err(Error::new(Code::Forbidden, "a page cannot do this; use `mountbus call`"));
    }
    Ok(())
}
