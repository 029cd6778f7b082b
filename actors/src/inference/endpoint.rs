//! One provider, ready to be called.

use std::{fmt, sync::Arc, time::Duration};

use mountbus_runtime::{Code, Error, Result};
use reqwest::{Method, RequestBuilder};
use url::Url;

use super::{
    Shared,
    clients::is_loopback,
    request::{Concession, Request},
    standing::Standing,
    wire::Format,
};
use crate::{
    config::{Preset, Provider, Secret},
    redaction::{MARK, Redactor},
};

const MAX_QUOTE_CHARS: usize = 600;

pub struct Endpoint {
    pub name: String,
    pub provider: Arc<Provider>,
    key: Option<Secret>,
    is_on_trial: bool,
    shared: Arc<Shared>,
}

impl Endpoint {
    pub async fn open(name: &str, provider: &Arc<Provider>, shared: &Arc<Shared>) -> Result<Self> {
        let key = match provider.key_store {
            Some(store) => Some(shared.keys.get(name, &provider.base_url, store).await?),
            None => {
                let from_variable =
                    provider.api_key_env.as_ref().and_then(|variable| std::env::var(variable).ok());
                let mut keys =
                    from_variable.map(|key| Secret::new(&key)).into_iter().chain(provider.api_key.clone());
                keys.find(|key| !key.expose().is_empty())
            }
        };
        Self {
            name: name.into(),
            provider: provider.clone(),
            key,
            is_on_trial: false,
            shared: shared.clone(),
        }
        .checked()
    }

    /// With a key that has just been typed.
    pub fn on_trial(
        name: &str,
        provider: &Arc<Provider>,
        shared: &Arc<Shared>,
        key: &Secret,
    ) -> Result<Self> {
        let key = Some(key.clone());
        Self { name: name.into(), provider: provider.clone(), key, is_on_trial: true, shared: shared.clone() }
            .checked()
    }

    fn checked(self) -> Result<Self> {
        match &self.key {
            Some(key) if !key.expose().bytes().all(|byte| byte.is_ascii_graphic()) => Err(self.error(
                Code::KeyRefused,
                format_args!("has a key with spaces or odd characters in it; {}", self.key_advice()),
            )),
            _ => Ok(self),
        }
    }

    pub fn request(&self, method: Method, url: impl FnOnce(Url) -> Url) -> Result<RequestBuilder> {
        let base = &self.provider.base_url;
        let request = self.shared.clients.get(base)?.request(method, url(base.clone()));
        Ok((self.format().add_headers)(request, base, self.key.as_ref().map(Secret::expose)))
    }

    pub fn preset(&self) -> Option<&'static Preset> {
        Preset::of(&self.name, &self.provider)
    }

    pub fn host_elsewhere(&self) -> Option<String> {
        Some(&self.provider.base_url).filter(|url| !is_loopback(url))?.host_str().map(Into::into)
    }

    pub fn format(&self) -> &'static Format {
        Format::of(self.provider.kind)
    }

    fn standing<T>(&self, visit: impl FnOnce(&mut Standing) -> T) -> T {
        self.shared.standings.with(&self.name, &self.provider, visit)
    }

    pub fn note_key_refused(&self) {
        self.standing(|standing| standing.accepted = Some(false));
    }

    /// What a request gave up is remembered only once that is known to have helped.
    pub fn note_accepted(&self, request: &Request) {
        self.standing(|standing| {
            standing.accepted = Some(true);
            let lasting: Vec<_> =
                request.conceded.iter().filter(|concession| concession.lasts()).cloned().collect();
            if !lasting.is_empty() {
                standing.concessions.insert(request.model.clone(), lasting);
            }
        });
    }

    pub fn concessions(&self, model: &str) -> Vec<Concession> {
        self.standing(|standing| standing.concessions.get(model).cloned().unwrap_or_default())
    }

    /// It took the last request, or else it has had none and is not known to need a key.
    pub fn is_in_good_standing(&self) -> bool {
        let is_hosted = self.preset().is_some_and(|preset| preset.account.is_some());
        let needs_no_key = self.key.is_none() && self.provider.api_key_env.is_none() && !is_hosted;
        self.standing(|standing| standing.accepted).unwrap_or(needs_no_key)
    }

    pub fn idle_timeout(&self) -> Duration {
        Duration::from_secs(self.provider.idle_timeout_secs.get().into())
    }

    /// An error whose message goes on from the provider's name.
    pub fn error(&self, code: Code, what: impl fmt::Display) -> Error {
        Error::new(code, format_args!("the provider `{}` {what}", self.name))
    }

    /// The provider's own words, which sometimes repeat the key.
    pub fn quote(&self, words: &str) -> String {
        let words = Redactor(Vec::from_iter(self.key.clone())).held(words).replace(MARK, Secret::HIDDEN);
        format!("\"{:.MAX_QUOTE_CHARS$}\"", words.trim())
    }

    pub fn key_advice(&self) -> String {
        let connect = format!("mountbus model connect {}", self.name);
        let vendor = self.preset().filter(|preset| preset.is_at(self.provider.base_url.as_str()));
        match (&self.provider.api_key_env, &self.key) {
            _ if self.is_on_trial => "it was not stored; check it, and enter it again".into(),
            _ if self.provider.key_store.is_some() => format!("enter another with `{connect}`"),
            (Some(variable), None) => {
                format!("{variable} is not set where mountbus runs; set it, and start mountbus again")
            }
            (Some(variable), Some(_)) => format!("check the key in {variable}"),
            (None, Some(_)) => format!("check `providers.{}.api_key`", self.name),
            (None, None) if let Some(account) = vendor.and_then(|preset| preset.account.as_ref()) => format!(
                "make a key at {}, and enter it with `{connect}`, or put it in {}",
                account.key_page, account.key_variable
            ),
            (None, None) => format!(
                "enter its key with `{connect}`, or name a variable that holds it in `providers.{}.api_key_env`",
                self.name
            ),
        }
    }
}
