//! Setting a model up. The ops are `system.inference`'s.
//!
//! A client opens its picker when [`CHOOSE`] fails. To use a model whose provider is there already, set
//! `default_model`. A built-in one is downloaded with the ops of [`local`](crate::local).

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    Op,
    inference::{CheckModel, Chosen},
    local::Catalogue,
};

/// The model that would answer, or `no_model`. It asks no provider.
pub const CHOOSE: Op<CheckModel, Chosen> = Op::new("model.get");
pub const OFFERS: Op<(), Offers> = Op::new("offers.list");
pub const CONNECT: Op<Connect, Connected> = Op::new("provider.connect");
pub const DISCONNECT: Op<Disconnect, ()> = Op::new("provider.disconnect");

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Offers {
    /// It is empty where models cannot be run in this process.
    pub built_in: Catalogue,
    /// An Ollama that is running, where `OLLAMA_HOST` says or at its usual address.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ollama: Option<Ollama>,
    pub presets: Vec<Preset>,
}

/// Connect it as the provider `ollama`, with this address and one of these models.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Ollama {
    pub base_url: String,
    pub models: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Preset {
    /// The `provider` to connect.
    pub name: String,
    pub title: String,
    /// Where the key and the messages would go.
    pub base_url: String,
    pub needs_key: bool,
    /// Where a key is made.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub key_page: Option<String>,
    /// The model to start with.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
}

/// Tries a provider with one short request. Only if that works are its settings and its key stored.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Connect {
    /// A preset's name, a provider that is there already, or a new name.
    pub provider: String,
    /// Without it, the provider's own, or its preset's.
    pub base_url: Option<String>,
    /// The wire format, as in the setting `providers.NAME.kind`.
    pub kind: Option<String>,
    pub key: Option<Key>,
    /// Without the provider's name. Without it, the default model if that is the provider's, else the preset's, else
    /// the first that the provider lists.
    pub model: Option<String>,
    /// Leaves `default_model` as it is, if there is one.
    #[serde(default)]
    pub keep_default: bool,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[schemars(extend("format" = "password"))]
pub struct Key(pub String);

impl fmt::Debug for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("(hidden)")
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Connected {
    /// `provider/model`.
    pub model: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub key_store: Option<KeyStore>,
    /// Show it: it says why the key is not in the keychain.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub warning: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum KeyStore {
    Keychain,
    File,
    /// There is no home, so it lasts as long as the process.
    Memory,
}

/// Removes a provider from the settings file, with its stored key, and `default_model` if that is one of its models.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Disconnect {
    pub provider: String,
}
