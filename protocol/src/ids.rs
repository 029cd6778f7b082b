use std::{fmt, str::FromStr, sync::Arc};

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use uuid::Uuid;

const MAX_REQUEST_ID_BYTES: usize = 256;

/// A frame's id, picked by its sender and repeated in every answer.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, JsonSchema)]
#[serde(untagged)]
pub enum RequestId {
    Text(Arc<str>),
    Number(i64),
}

impl From<&str> for RequestId {
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}

impl<'de> Deserialize<'de> for RequestId {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let id = match serde_json::Value::deserialize(deserializer)? {
            serde_json::Value::String(text) if text.len() <= MAX_REQUEST_ID_BYTES => {
                Some(Self::Text(text.into()))
            }
            other => other.as_i64().map(Self::Number),
        };
        id.ok_or_else(|| {
            de::Error::custom(format!(
                "an id is an integer, or a string of at most {MAX_REQUEST_ID_BYTES} bytes"
            ))
        })
    }
}

impl fmt::Display for RequestId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Text(text) => write!(f, "{text:?}"),
            Self::Number(number) => number.fmt(f),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct UserId(pub Arc<str>);

impl fmt::Display for UserId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

/// Names a conversation. The runtime assigns it; any other text is simply an unknown session.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(from = "String")]
pub struct SessionId(Arc<str>);

impl SessionId {
    pub fn uuid(&self) -> Option<Uuid> {
        self.0.parse().ok()
    }
}

impl From<Uuid> for SessionId {
    fn from(uuid: Uuid) -> Self {
        Self(Arc::from(&*uuid.hyphenated().encode_lower(&mut Uuid::encode_buffer())))
    }
}

impl From<String> for SessionId {
    fn from(typed: String) -> Self {
        // One spelling for each session, or a second spelling would slip past `busy`.
        typed
            .trim()
            .parse::<Uuid>()
            .map_or_else(|_| Self(typed.chars().take(80).collect::<String>().into()), Self::from)
    }
}

impl From<&str> for SessionId {
    fn from(typed: &str) -> Self {
        typed.to_owned().into()
    }
}

impl fmt::Display for SessionId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

/// Names one prompt and its reply. Clients treat it as an opaque string.
#[derive(Clone, Debug, PartialEq, Eq, Hash, JsonSchema)]
#[schemars(with = "String")]
pub struct TurnId {
    pub session: SessionId,
    /// The turn's place in its session, from 1.
    pub number: u32,
}

impl fmt::Display for TurnId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.session, self.number)
    }
}

impl FromStr for TurnId {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        text.trim()
            .rsplit_once('.')
            .and_then(|(session, number)| {
                Some(Self { session: session.to_owned().into(), number: number.parse().ok()? })
            })
            .ok_or("not a turn id; use the `turnId` of an `$ack`")
    }
}

impl Serialize for TurnId {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for TurnId {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(de::Error::custom)
    }
}
