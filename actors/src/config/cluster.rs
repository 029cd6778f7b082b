//! The settings of a node in a cluster. They are read when it starts.

use std::path::PathBuf;

use mountbus_protocol::{Mount, Pattern};
use serde::{Deserialize, Deserializer, Serialize, de};
use url::Url;

use super::{
    Secret,
    forms::{full_path, list, spelled},
};

/// Less, and a node that is only busy would count as lost.
const MIN_LOST_AFTER_SECS: u32 = 3;

#[derive(Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Cluster {
    /// Without one, there is no cluster.
    #[serde(deserialize_with = "servers")]
    pub url: Vec<String>,
    pub name: Name,
    pub node: Option<Name>,
    #[serde(deserialize_with = "list")]
    pub export: Vec<Pattern>,
    #[serde(deserialize_with = "list")]
    pub stateless: Vec<Pattern>,
    #[serde(deserialize_with = "spelled")]
    pub sessions: bool,
    #[serde(deserialize_with = "spelled")]
    pub inference: bool,
    #[serde(deserialize_with = "spelled")]
    pub lost_after_secs: u32,
    pub token: Option<Secret>,
    pub user: Option<String>,
    pub password: Option<Secret>,
    #[serde(deserialize_with = "file")]
    pub credentials_file: Option<PathBuf>,
    #[serde(deserialize_with = "file")]
    pub ca_file: Option<PathBuf>,
    #[serde(deserialize_with = "file")]
    pub cert_file: Option<PathBuf>,
    #[serde(deserialize_with = "file")]
    pub key_file: Option<PathBuf>,
}

impl Default for Cluster {
    fn default() -> Self {
        Self {
            url: Vec::new(),
            name: Name("mountbus".into()),
            node: None,
            export: Vec::new(),
            stateless: Vec::new(),
            sessions: true,
            inference: false,
            lost_after_secs: 10,
            token: None,
            user: None,
            password: None,
            credentials_file: None,
            ca_file: None,
            cert_file: None,
            key_file: None,
        }
    }
}

impl Cluster {
    /// The key at fault, and why. Keys can be set one at a time, so nothing is checked until there is a `url`.
    pub fn check(&self) -> Result<(), (String, String)> {
        let (key, why) = match self {
            _ if self.url.is_empty() => return Ok(()),
            _ if !cfg!(feature = "cluster") => {
                ("url", "this program was built without the feature `cluster`".into())
            }
            Self { node: None, .. } => {
                ("url", "set `cluster.node` first, to a name that no other node has".into())
            }
            Self { node: Some(Name(name)), .. } if name == "any" => {
                ("node", "`any` stands for any node".into())
            }
            _ if self.user.is_some() != self.password.is_some() => {
                ("url", "it needs both `cluster.user` and `cluster.password`, or neither".into())
            }
            _ if self.cert_file.is_some() != self.key_file.is_some() => {
                ("url", "it needs both `cluster.cert_file` and `cluster.key_file`, or neither".into())
            }
            _ if self.lost_after_secs < MIN_LOST_AFTER_SECS => {
                ("lost_after_secs", format!("it must be at least {MIN_LOST_AFTER_SECS}"))
            }
            _ => return Ok(()),
        };
        Err((format!("cluster.{key}"), why))
    }
}

/// One segment of a mount, and so one token of a subject.
#[derive(Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Name(pub String);

impl TryFrom<String> for Name {
    type Error = &'static str;

    fn try_from(typed: String) -> Result<Self, Self::Error> {
        let name = Mount::parse(&typed).ok().filter(|name| name.len() <= 63 && !name.contains('.'));
        name.map(|name| Self(name.to_string())).ok_or("a name is 1 to 63 of the letters a-z, digits, _ and -")
    }
}

fn servers<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    let check = |typed: String| {
        let url = Url::parse(typed.trim())
            .ok()
            .filter(|url| matches!(url.scheme(), "nats" | "tls") && url.has_host());
        match url {
            None => Err("it must be an address such as nats://127.0.0.1:4222, or one with tls://"),
            Some(url) if !url.username().is_empty() || url.password().is_some() => Err(
                "an address is shown in errors, so it may hold no credentials; use `cluster.token`, or `cluster.user`",
            ),
            Some(url) => Ok(url.into()),
        }
    };
    list(deserializer)?.into_iter().map(check).collect::<Result<_, _>>().map_err(de::Error::custom)
}

fn file<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<PathBuf>, D::Error> {
    full_path(&String::deserialize(deserializer)?).map(Some).map_err(de::Error::custom)
}
