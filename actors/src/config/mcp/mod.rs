//! The MCP servers.

mod secrets;

use std::{
    collections::BTreeMap,
    env,
    num::NonZeroU32,
    path::PathBuf,
    sync::{Arc, LazyLock},
};

use mountbus_protocol::mcp::segment;
use mountbus_runtime::Result;
use regex::{Captures, Regex};

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use serde_json::Value;
use url::Url;

use super::{
    Secret, bad_config,
    forms::{full_path, spelled},
    telltales,
};

#[derive(PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Server {
    #[serde(deserialize_with = "spelled")]
    pub enabled: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub command: Option<String>,
    #[serde(with = "telltales::arguments")]
    pub args: Vec<String>,
    #[serde(deserialize_with = "values")]
    pub env: BTreeMap<String, Secret>,
    #[serde(deserialize_with = "folder", skip_serializing_if = "Option::is_none")]
    pub cwd: Option<PathBuf>,
    #[serde(serialize_with = "without_credentials", skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    #[serde(deserialize_with = "values")]
    pub headers: BTreeMap<String, Secret>,
    #[serde(skip_serializing_if = "OAuth::is_unset")]
    pub oauth: OAuth,
    #[serde(deserialize_with = "spelled")]
    pub timeout_secs: NonZeroU32,
    #[serde(deserialize_with = "spelled")]
    pub startup_timeout_secs: NonZeroU32,
    /// Answers the server's forms with their default values.
    #[serde(deserialize_with = "spelled")]
    pub accept_defaults: bool,
}

#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct OAuth {
    pub grant: Grant,
    pub client_id: Option<String>,
    pub client_secret: Option<Secret>,
    pub client_metadata_url: Option<String>,
    pub private_key: Option<Secret>,
    pub signing_algorithm: Option<String>,
    pub identity: Option<Identity>,
    pub scopes: Vec<String>,
    #[serde(deserialize_with = "spelled")]
    pub redirect_port: u16,
    /// The authorization server may have a private address, though the MCP server is named by a domain.
    #[serde(deserialize_with = "spelled")]
    pub private_network: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Grant {
    #[default]
    AuthorizationCode,
    ClientCredentials,
    IdentityAssertion,
}

/// A company's identity provider, which vouches for the user.
#[derive(PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Identity {
    pub issuer: String,
    pub token_endpoint: String,
    pub client_id: String,
    pub id_token: Secret,
}

impl Default for Server {
    fn default() -> Self {
        let seconds = |seconds| NonZeroU32::new(seconds).expect("not zero");
        Self {
            enabled: true,
            command: None,
            args: Vec::new(),
            env: BTreeMap::new(),
            cwd: None,
            url: None,
            headers: BTreeMap::new(),
            oauth: OAuth::default(),
            timeout_secs: seconds(300),
            // The first `npx` or `uvx` downloads the server.
            startup_timeout_secs: seconds(60),
            accept_defaults: false,
        }
    }
}

impl OAuth {
    fn is_unset(&self) -> bool {
        *self == Self::default()
    }
}

impl Server {
    #[cfg(feature = "mcp")]
    pub fn folder(&self) -> Result<Option<PathBuf>> {
        let whole = |folder: &PathBuf| {
            full_path(&expand(&folder.to_string_lossy())?)
                .map_err(|why| bad_config(format_args!("`cwd`: {why}")))
        };
        self.cwd.as_ref().map(whole).transpose()
    }

    pub fn address(&self) -> Option<Result<Url>> {
        let parse = |url: String| {
            let url = Url::parse(url.trim()).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
            url.ok_or_else(|| bad_config("`url` must be a whole address, such as https://example.com/mcp"))
        };
        self.url.as_deref().map(|url| expand(url).and_then(parse))
    }

    fn check(&self) -> Result<()> {
        let for_command = !self.args.is_empty() || !self.env.is_empty() || self.cwd.is_some();
        let for_url = !self.headers.is_empty() || !self.oauth.is_unset();
        let problem = match (&self.command, &self.url) {
            (None, None) => "it needs a `command` or a `url`",
            (Some(_), Some(_)) => "it has both a `command` and a `url`; keep one",
            (Some(_), None) if for_url => "`headers` and `oauth` are for a `url`, not a `command`",
            (None, Some(_)) if for_command => "`args`, `env` and `cwd` are for a `command`, not a `url`",
            (None, Some(url)) if url == Secret::HIDDEN => {
                "that is how its `url` is shown, not the address itself"
            }
            // A variable that is not set fails this server alone, and not all the settings.
            (None, Some(url)) if !url.contains("${") => return self.address().transpose().map(drop),
            _ => return Ok(()),
        };
        Err(bad_config(problem))
    }
}

pub fn servers<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<BTreeMap<String, Arc<Server>>, D::Error> {
    fn checked<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Server, D::Error> {
        let server = Server::deserialize(deserializer)?;
        server.check().map(|()| server).map_err(de::Error::custom)
    }
    #[derive(Deserialize)]
    #[serde(transparent)]
    struct Checked(#[serde(deserialize_with = "checked")] Server);

    let servers = BTreeMap::<String, Checked>::deserialize(deserializer)?;
    let mut taken = BTreeMap::new();
    for name in servers.keys() {
        if let Some(other) = taken.insert(segment(name), name) {
            let message = format!("`{other}` and `{name}` would both be mcp.{}; rename one", segment(name));
            return Err(de::Error::custom(message));
        }
    }
    Ok(servers.into_iter().map(|(name, Checked(server))| (name, Arc::new(server))).collect())
}

/// Variables or headers. People leave the quotes off `3000` and `true`.
pub fn values<'de, D: Deserializer<'de>>(deserializer: D) -> Result<BTreeMap<String, Secret>, D::Error> {
    let secret = |(name, value): (String, Value)| match value {
        Value::Number(_) | Value::Bool(_) => Ok((name, Secret::new(&value.to_string()))),
        _ => Ok((name, Secret::deserialize(value).map_err(de::Error::custom)?)),
    };
    BTreeMap::deserialize(deserializer)?.into_iter().map(secret).collect()
}

/// One that starts with a variable is checked when the server is started.
fn folder<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<PathBuf>, D::Error> {
    match String::deserialize(deserializer)? {
        typed if typed.starts_with("${") => Ok(Some(typed.into())),
        typed => full_path(&typed).map(Some).map_err(de::Error::custom),
    }
}

/// Some services put the key in the address.
fn without_credentials<S: Serializer>(url: &Option<String>, serializer: S) -> Result<S::Ok, S::Error> {
    let has_key = |url: &str| {
        url.contains(['?', '@'])
            || Url::parse(url).is_ok_and(|url| telltales::in_path(&url).any(|part| !part.contains('$')))
    };
    url.as_deref().map(|url| if has_key(url) { Secret::HIDDEN } else { url }).serialize(serializer)
}

static VARIABLE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\$\{(?:env:)?([A-Za-z_][0-9A-Za-z_]*)(?::-([^}]*))?\}").expect("a valid rule")
});

/// Fills in `${NAME}`, `${env:NAME}` and `${NAME:-default}`, as the configuration files of other MCP clients do.
pub fn expand(text: &str) -> Result<String> {
    let mut unset = None;
    let expanded = VARIABLE.replace_all(text, |found: &Captures| {
        let value = env::var(&found[1]).ok().or_else(|| found.get(2).map(|default| default.as_str().into()));
        value.unwrap_or_else(|| unset.insert(found[1].to_owned()).clone())
    });
    match unset {
        Some(name) => Err(bad_config(format_args!("the variable {name} is not set for this process"))),
        None => Ok(expanded.into()),
    }
}
