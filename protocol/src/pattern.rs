use std::{fmt, str::FromStr};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Error, Mount, Result};

/// Names mounts, and optionally ops after a colon: `shop.orders`, `shop.*`, `mcp.notes:read_*`. A `*` stands for any
/// text, dots included.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String", into = "String")]
#[schemars(with = "String")]
pub struct Pattern {
    mounts: String,
    ops: Option<String>,
}

impl Pattern {
    pub fn matches(&self, mount: &Mount, op: &str) -> bool {
        self.matches_mount(mount) && self.ops.as_ref().is_none_or(|ops| glob(ops, &op.to_lowercase()))
    }

    pub fn matches_mount(&self, mount: &Mount) -> bool {
        glob(&self.mounts, mount)
    }

    /// The deepest address that every match lies within.
    pub fn root(&self) -> Option<Mount> {
        match self.mounts.split_once('*') {
            Some((fixed, _)) => Mount::parse(fixed.rsplit_once('.')?.0).ok(),
            None => Mount::parse(&self.mounts).ok(),
        }
    }
}

fn glob(pattern: &str, text: &str) -> bool {
    let mut parts = pattern.split('*');
    let Some(rest) = text.strip_prefix(parts.next().unwrap_or_default()) else { return false };
    let Some(last) = parts.next_back() else { return rest.is_empty() };
    parts.try_fold(rest, |rest, part| Some(rest.split_once(part)?.1)).is_some_and(|rest| rest.ends_with(last))
}

impl FromStr for Pattern {
    type Err = Error;

    fn from_str(typed: &str) -> Result<Self> {
        let (mounts, ops) = typed.split_once(':').map_or((typed, None), |(mounts, ops)| (mounts, Some(ops)));
        Mount::parse(&mounts.replace('*', "x")).map_err(|error| {
            Error::new(
                error.code,
                format_args!("\"{typed:.80}\" is not a pattern such as `shop.*` or `shop.orders:refund`"),
            )
        })?;
        Ok(Self {
            mounts: mounts.trim().trim_matches(['.', '/']).to_ascii_lowercase().replace('/', "."),
            ops: ops.map(|ops| ops.trim().to_lowercase()).filter(|ops| !ops.is_empty()),
        })
    }
}

impl TryFrom<String> for Pattern {
    type Error = Error;

    fn try_from(typed: String) -> Result<Self> {
        typed.parse()
    }
}

impl From<Pattern> for String {
    fn from(pattern: Pattern) -> Self {
        pattern.to_string()
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.mounts)?;
        self.ops.iter().try_for_each(|ops| write!(f, ":{ops}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_matches_mounts_and_ops() {
        let mount = Mount::parse("shop.orders.eu").unwrap();
        for (typed, matches, root) in [
            ("*", true, None),
            (" Shop/* ", true, Some("shop")),
            ("shop.orders", false, Some("shop.orders")),
            ("shop.orders.eu", true, Some("shop.orders.eu")),
            ("shop.orders.eu.*", false, Some("shop.orders.eu")),
            ("shop.o*.eu:Re*d", true, Some("shop")),
            ("shop.*:ship", false, Some("shop")),
            ("s*s*s*s", false, None),
        ] {
            let pattern: Pattern = typed.parse().unwrap();
            assert_eq!(
                (pattern.matches(&mount, "reFund"), pattern.root().as_deref()),
                (matches, root),
                "{typed}"
            );
        }
        assert!("shop orders".parse::<Pattern>().is_err() && ":refund".parse::<Pattern>().is_err());
    }
}
