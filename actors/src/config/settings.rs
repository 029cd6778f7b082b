//! Every setting, with its type, its default and its checks.

use std::{collections::BTreeMap, fmt, num::NonZeroU32, sync::Arc};

use mountbus_protocol::{Code, Error, Mount, agents, cluster, inference, local, picker::KeyStore};
use secrecy::{ExposeSecret, SecretString};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use serde_json::Value;
use url::Url;

use super::forms::{base_url, list, spelled, variable_name};
use super::tools::{Policy, Tools};

#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    pub default_model: Option<ModelName>,
    pub providers: BTreeMap<String, Arc<Provider>>,
    pub programs: BTreeMap<String, Arc<super::programs::Program>>,
    pub roles: super::programs::Roles,
    /// Providers that the host's own mounts serve.
    pub provider_mounts: BTreeMap<String, Mount>,
    pub chat: Chat,
    pub tools: Tools,
    pub approvals: Policy,
    pub agents: BTreeMap<String, super::roster::Agent>,
    pub teams: BTreeMap<String, super::roster::Team>,
    pub grants: super::roster::Grants,
    pub features: Features,
    pub export: Export,
    pub server: super::server::Server,
    #[serde(deserialize_with = "super::mcp::servers")]
    pub mcp: BTreeMap<String, Arc<super::mcp::Server>>,
    pub host: super::host::Host,
    pub local: super::local::Local,
    pub spend: super::Spend,
    pub picker: Picker,
    pub terminal: super::terminal::Terminal,
    pub topics: super::topics::Topics,
    pub tasks: BTreeMap<String, Arc<super::tasks::Task>>,
    pub cluster: super::cluster::Cluster,
}

impl Settings {
    /// Each provider that a mount serves, and that mount. One in `providers` hides one of the same name.
    pub fn mounted_providers(&self) -> impl Iterator<Item = (String, String)> {
        let built_in = if self.cluster.inference {
            Some(cluster::INFERENCE)
        } else {
            cfg!(feature = "local").then_some(local::MOUNT)
        };
        let built_in = built_in.map(|mount| (local::PROVIDER.to_owned(), mount.to_owned()));
        let programs = self.programs.keys().map(|name| (name.clone(), inference::PROGRAMS.to_owned()));
        let of_host = self.provider_mounts.iter().map(|(name, mount)| (name.clone(), mount.to_string()));
        of_host.chain(programs).chain(built_in).filter(|(provider, _)| !self.providers.contains_key(provider))
    }

    pub fn has_provider(&self, name: &str) -> bool {
        self.providers.contains_key(name) || self.mounted_providers().any(|(provider, _)| provider == name)
    }

    /// Every secret that the settings hold or name, so that none is shown to a model.
    pub fn secrets(&self) -> Vec<Secret> {
        let mut secrets = Vec::from_iter(self.local.hub_token.clone());
        secrets.extend(self.cluster.token.iter().chain(&self.cluster.password).cloned());
        secrets.extend(self.mcp.values().flat_map(|server| server.secrets()));
        secrets.extend(self.programs.values().flat_map(|program| program.secrets()));
        for provider in self.providers.values() {
            let named = provider.api_key_env.as_ref().and_then(|variable| std::env::var(variable).ok());
            secrets.extend(named.map(|key| Secret::new(&key)).into_iter().chain(provider.api_key.clone()));
        }
        secrets
    }

    /// A pin that the page could lift would be no pin.
    pub fn check_page_may_change_to(&self, changed: &Self) -> Result<(), Error> {
        if !self.features.retargeting
            && (changed.features.retargeting || changed.chat.target != self.chat.target)
        {
            let message =
                "the chat is pinned to its target; only config.toml or `mountbus config` can change that";
            return Err(Error::new(Code::Forbidden, message));
        }
        Ok(())
    }
}

#[derive(Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Chat {
    pub target: Mount,
    #[serde(deserialize_with = "list")]
    pub pinned: Vec<Mount>,
    /// Without them, every new session is ephemeral.
    #[serde(deserialize_with = "spelled")]
    pub transcripts: bool,
    /// How full the model's context is, in percent, when older turns become a summary.
    #[serde(deserialize_with = "percentage")]
    pub compact_at: u8,
    /// A new user is asked who they and their agent are. The `mountbus` program turns it on, and a host need not.
    #[serde(deserialize_with = "spelled")]
    pub first_run: bool,
}

impl Default for Chat {
    fn default() -> Self {
        Self {
            target: Mount::parse(agents::MOUNT).expect("a valid mount"),
            pinned: Vec::new(),
            transcripts: true,
            compact_at: 75,
            first_run: false,
        }
    }
}

#[derive(Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Features {
    #[serde(deserialize_with = "spelled")]
    pub retargeting: bool,
}

impl Default for Features {
    fn default() -> Self {
        Self { retargeting: true }
    }
}

#[derive(Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Export {
    #[serde(deserialize_with = "spelled")]
    pub md: bool,
    #[serde(deserialize_with = "spelled")]
    pub json: bool,
    #[serde(deserialize_with = "spelled")]
    pub html: bool,
}

impl Default for Export {
    fn default() -> Self {
        Self { md: true, json: true, html: true }
    }
}

#[derive(Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Picker {
    #[serde(deserialize_with = "spelled")]
    pub keychain: bool,
    #[serde(deserialize_with = "spelled")]
    pub find_ollama: bool,
}

impl Default for Picker {
    fn default() -> Self {
        Self { keychain: true, find_ollama: true }
    }
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Provider {
    #[serde(default)]
    pub kind: Kind,
    #[serde(deserialize_with = "base_url")]
    pub base_url: Url,
    #[serde(default, deserialize_with = "variable_name")]
    pub api_key_env: Option<String>,
    pub api_key: Option<Secret>,
    /// Where the picker has put its key. No other key is then used.
    pub key_store: Option<KeyStore>,
    #[serde(default)]
    pub thinking: Thinking,
    #[serde(default = "five_minutes", deserialize_with = "spelled")]
    pub idle_timeout_secs: NonZeroU32,
    #[serde(default = "two", deserialize_with = "spelled")]
    pub max_retries: u8,
    /// How much its models take at once. Without it, that is learned from a refusal.
    #[serde(default, deserialize_with = "spelled_if_given")]
    pub context_tokens: Option<NonZeroU32>,
}

fn spelled_if_given<'de, D: serde::Deserializer<'de>>(given: D) -> Result<Option<NonZeroU32>, D::Error> {
    spelled(given).map(Some)
}

fn percentage<'de, D: serde::Deserializer<'de>>(given: D) -> Result<u8, D::Error> {
    let percent = Some(spelled(given)?).filter(|percent| (20..=95).contains(percent));
    percent.ok_or_else(|| serde::de::Error::custom("it is a percentage, from 20 to 95"))
}

/// A local model can be silent for minutes while it loads, or reads a long prompt.
fn five_minutes() -> NonZeroU32 {
    NonZeroU32::new(300).expect("not zero")
}

fn two() -> u8 {
    2
}

/// A wire format.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", rename_all = "lowercase")]
pub enum Kind {
    /// Chat Completions.
    #[default]
    OpenAi,
    Responses,
    Anthropic,
    Gemini,
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Self::OpenAi => "openai",
            Self::Responses => "responses",
            Self::Anthropic => "anthropic",
            Self::Gemini => "gemini",
        }
    }
}

impl TryFrom<String> for Kind {
    type Error = String;

    fn try_from(typed: String) -> Result<Self, String> {
        let kinds = [Self::OpenAi, Self::Responses, Self::Anthropic, Self::Gemini];
        kinds.into_iter().find(|kind| kind.name().eq_ignore_ascii_case(typed.trim())).ok_or_else(|| {
            format!("{typed:?} is not a kind of provider; use \"openai\" (any Chat Completions server), \"responses\", \"anthropic\" or \"gemini\"")
        })
    }
}

/// How much a model is asked to think.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", rename_all = "lowercase")]
pub enum Thinking {
    #[default]
    Auto,
    Off,
    Low,
    Medium,
    High,
}

impl TryFrom<String> for Thinking {
    type Error = String;

    fn try_from(typed: String) -> Result<Self, String> {
        match typed.trim().to_ascii_lowercase().as_str() {
            "auto" => Ok(Self::Auto),
            "off" | "none" => Ok(Self::Off),
            "low" => Ok(Self::Low),
            "medium" => Ok(Self::Medium),
            "high" => Ok(Self::High),
            _ => Err(format!("{typed:?} is not an amount of thinking; use auto, off, low, medium or high")),
        }
    }
}

/// `provider/model`. The model's own name may hold more slashes, and keeps its case.
#[derive(Clone, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct ModelName {
    pub provider: String,
    pub model: String,
}

impl TryFrom<String> for ModelName {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        match name.split_once('/').map(|(provider, model)| (provider.trim(), model.trim())) {
            Some((provider, model)) if !provider.is_empty() && !model.is_empty() => {
                Ok(Self { provider: provider.to_lowercase(), model: model.into() })
            }
            _ => Err(format!("\"{name:.100}\" is not a model's full name; write it as provider/model")),
        }
    }
}

impl From<ModelName> for String {
    fn from(name: ModelName) -> Self {
        name.to_string()
    }
}

impl fmt::Display for ModelName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.provider, self.model)
    }
}

/// A value that no serialiser and no error message ever sees.
#[derive(Clone)]
pub struct Secret(SecretString);

impl Secret {
    pub const HIDDEN: &str = "(hidden)";

    pub fn new(text: &str) -> Self {
        Self(text.trim().into())
    }

    /// A short secret counts only as the whole of `text`, where it cannot be there by chance.
    pub fn is_in(&self, text: &str) -> bool {
        let secret = self.expose();
        if secret.len() < 12 { !secret.is_empty() && text.trim() == secret } else { text.contains(secret) }
    }

    pub fn expose(&self) -> &str {
        self.0.expose_secret()
    }
}

impl PartialEq for Secret {
    fn eq(&self, other: &Self) -> bool {
        self.expose() == other.expose()
    }
}

impl Serialize for Secret {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(Self::HIDDEN)
    }
}

impl<'de> Deserialize<'de> for Secret {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match Value::deserialize(deserializer)? {
            Value::String(text) if text == Self::HIDDEN => {
                Err(de::Error::custom("that is how a key is shown, not the key itself"))
            }
            Value::String(text) => Ok(Self::new(&text)),
            _ => Err(de::Error::custom("write the key in quotes")),
        }
    }
}
