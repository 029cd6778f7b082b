//! The MCP servers.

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

use super::{Secret, bad_config, forms::spelled, host::folder};

#[derive(PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Server {
    #[serde(deserialize_with = "spelled")]
    pub enabled: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub command: Option<String>,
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
    /// Not every variable or header is one: hiding a path, or `production`, would garble what a model reads.
    pub fn secrets(&self) -> Vec<Secret> {
        static TELLING: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new("(?i)key|token|secret|pass|auth|credential|cookie|(?:^|_)pat$").expect("a valid rule")
        });
        let mut found = Vec::new();
        let OAuth { client_secret, private_key, identity, .. } = &self.oauth;
        let own =
            client_secret.iter().chain(private_key).chain(identity.iter().map(|identity| &identity.id_token));
        let named = self.env.iter().chain(&self.headers).filter(|(name, _)| TELLING.is_match(name));
        for value in named.map(|(_, value)| value).chain(own).filter_map(|value| expand(value.expose()).ok())
        {
            let credentials = ["Bearer ", "Basic "].iter().find_map(|scheme| value.strip_prefix(scheme));
            found.push(Secret::new(credentials.unwrap_or(&value)));
        }
        if let Some(Ok(url)) = self.address() {
            let keys = url.query_pairs().filter(|(name, _)| TELLING.is_match(name));
            found.extend(keys.map(|(_, key)| Secret::new(&key)).chain(url.password().map(Secret::new)));
        }
        found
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

/// Some services put the key in the address.
fn without_credentials<S: Serializer>(url: &Option<String>, serializer: S) -> Result<S::Ok, S::Error> {
    url.as_deref()
        .map(|url| if url.contains(['?', '@']) { Secret::HIDDEN } else { url })
        .serialize(serializer)
}

/// Fills in `${NAME}`, `${env:NAME}` and `${NAME:-default}`, as the configuration files of other MCP clients do.
pub fn expand(text: &str) -> Result<String> {
    static VARIABLE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"\$\{(?:env:)?([A-Za-z_][0-9A-Za-z_]*)(?::-([^}]*))?\}").expect("a valid rule")
    });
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
