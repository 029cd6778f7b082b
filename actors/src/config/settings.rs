//! Every setting, with its type, its default and its checks.

use std::{collections::BTreeMap, fmt, num::NonZeroU32, str::FromStr, sync::Arc};

use secrecy::{ExposeSecret, SecretString};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use serde_json::Value;
use url::Url;

#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    pub default_model: Option<ModelName>,
    pub providers: BTreeMap<String, Arc<Provider>>,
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
    #[serde(default = "five_minutes", deserialize_with = "spelled")]
    pub idle_timeout_secs: NonZeroU32,
    #[serde(default = "two", deserialize_with = "spelled")]
    pub max_retries: u8,
}

/// A local model can be silent for minutes while it loads, or reads a long prompt.
fn five_minutes() -> NonZeroU32 {
    NonZeroU32::new(300).expect("not zero")
}

fn two() -> u8 {
    2
}

#[derive(Default, Serialize, Deserialize)]
#[serde(try_from = "String", rename_all = "lowercase")]
pub enum Kind {
    #[default]
    OpenAi,
}

impl TryFrom<String> for Kind {
    type Error = String;

    fn try_from(kind: String) -> Result<Self, String> {
        match kind.trim().to_ascii_lowercase().as_str() {
            "openai" => Ok(Self::OpenAi),
            _ => Err(format!(
                "{kind:?} is not a kind of provider; \"openai\" stands for any Chat Completions server"
            )),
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

    pub fn expose(&self) -> &str {
        self.0.expose_secret()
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

/// A number or a boolean, or text that spells one, as every environment variable does.
fn spelled<'de, D: Deserializer<'de>, T: FromStr<Err: fmt::Display>>(deserializer: D) -> Result<T, D::Error> {
    let value = Value::deserialize(deserializer)?;
    let text = value.as_str().map_or_else(|| value.to_string(), |text| text.trim().to_lowercase());
    text.parse().map_err(|cause| de::Error::custom(format_args!("{value} does not fit: {cause}")))
}

/// The address of the API, however much of an endpoint's path was pasted with it.
fn base_url<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Url, D::Error> {
    let url = Url::parse(String::deserialize(deserializer)?.trim())
        .ok()
        .filter(|url| matches!(url.scheme(), "http" | "https"));
    let mut url = url
        .ok_or_else(|| de::Error::custom("it must be a whole address, such as http://127.0.0.1:11434/v1"))?;
    let is_secret = |name: &str| {
        ["key", "token", "secret", "password"].iter().any(|word| name.to_lowercase().contains(word))
    };
    if !url.username().is_empty()
        || url.password().is_some()
        || url.query_pairs().any(|(name, _)| is_secret(&name))
    {
        return Err(de::Error::custom(
            "an address is shown in errors, so it may hold no credentials; use `api_key_env` or `api_key`",
        ));
    }
    let path = url.path().trim_end_matches('/').trim_end_matches("/chat/completions").to_owned();
    url.set_path(&path);
    Ok(url)
}

fn variable_name<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<String>, D::Error> {
    let name = String::deserialize(deserializer)?.trim().trim_start_matches('$').to_owned();
    let has = |class: fn(&u8) -> bool| name.as_bytes().iter().any(class);
    let looks_like_a_key = name.len() > 24 && has(u8::is_ascii_lowercase) && has(u8::is_ascii_digit);
    if name.is_empty() || looks_like_a_key || has(|byte| !byte.is_ascii_alphanumeric() && *byte != b'_') {
        return Err(de::Error::custom(
            "it takes the name of an environment variable, such as WORK_KEY; a key itself goes in `api_key`",
        ));
    }
    Ok(Some(name))
}
