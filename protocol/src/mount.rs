use std::{
    borrow::{Borrow, Cow},
    fmt,
    ops::Deref,
    str::FromStr,
    sync::Arc,
};

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};

use crate::{Code, Error, Result};

const MAX_BYTES: usize = 255;

/// An actor's address, in canonical form: dot-separated segments of `a-z 0-9 _ -`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Mount(Arc<str>);

impl Mount {
    /// Makes typed input canonical: ` /System/Config ` is `system.config`.
    pub fn parse(typed: &str) -> Result<Self> {
        let trimmed = typed.trim().trim_matches(['.', '/']);
        let refuse = |why: &str| {
            let shown: String = typed.chars().take(80).collect();
            Err(Error::new(Code::BadMount, format!("{shown:?} is not a mount: {why}")))
        };
        if trimmed.len() > MAX_BYTES {
            return refuse(&format!("it is longer than {MAX_BYTES} bytes"));
        }
        if let Some(odd) = trimmed.chars().find(|&c| !c.is_ascii_alphanumeric() && !"_-./".contains(c)) {
            return refuse(&format!("it holds {odd:?}; use letters a-z, digits, _ and -, with dots between"));
        }
        let canonical = trimmed.to_ascii_lowercase().replace('/', ".");
        if canonical.split('.').any(str::is_empty) {
            return refuse("it has an empty segment");
        }
        Ok(Self(canonical.into()))
    }

    pub fn child(&self, name: &str) -> Result<Self> {
        Self::parse(&format!("{self}.{}", Self::parse(name)?))
    }

    /// Whether this is `ancestor` or lies beneath it.
    pub fn is_within(&self, ancestor: &str) -> bool {
        self.strip_prefix(ancestor).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
    }
}

impl Deref for Mount {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl Borrow<str> for Mount {
    fn borrow(&self) -> &str {
        self
    }
}

impl FromStr for Mount {
    type Err = Error;

    fn from_str(typed: &str) -> Result<Self> {
        Self::parse(typed)
    }
}

impl TryFrom<String> for Mount {
    type Error = Error;

    fn try_from(typed: String) -> Result<Self> {
        Self::parse(&typed)
    }
}

impl fmt::Display for Mount {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self)
    }
}

impl JsonSchema for Mount {
    fn schema_name() -> Cow<'static, str> {
        "Mount".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": "string", "description": "An actor's address, such as `shop.orders`."})
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn typed_input_is_made_canonical() {
        for typed in [" /System/Config ", "system.config.", "SYSTEM/config/", "system.config\r\n"] {
            assert_eq!(&*Mount::parse(typed).unwrap(), "system.config", "{typed:?}");
        }
    }

    #[test]
    fn a_refusal_names_the_cause() {
        let long = "a".repeat(256);
        let cases =
            [("", "empty"), ("a..b", "empty"), ("a b", "' '"), ("bücher", "'ü'"), (&long, "255 bytes")];
        for (typed, cause) in cases {
            let error = Mount::parse(typed).unwrap_err();
            assert!(error.code == Code::BadMount && error.message.contains(cause), "{error}");
        }
        assert!(Mount::parse(&long[1..]).is_ok());
    }

    #[test]
    fn ancestry_follows_whole_segments() {
        let mount = Mount::parse("shop.orders").unwrap();
        assert!(mount.is_within("shop") && mount.is_within("shop.orders") && !mount.is_within("sho"));
    }
}
