//! Which of a server's settings are secret. Not all are: hiding a path, or `production`, would garble what a model reads.

use std::{
    env,
    path::{Path, PathBuf},
    sync::LazyLock,
};

use regex::Regex;

use super::{OAuth, Server, VARIABLE, expand};
use crate::config::Secret;

/// A variable in an argument that is this long counts as a secret under any name.
const OPAQUE_BYTES: usize = 12;

impl Server {
    pub fn secrets(&self) -> Vec<Secret> {
        let OAuth { client_secret, private_key, identity, .. } = &self.oauth;
        let own =
            client_secret.iter().chain(private_key).chain(identity.iter().map(|identity| &identity.id_token));
        let mut found: Vec<_> = own.filter_map(|value| expand(value.expose()).ok()).collect();
        for (name, value) in self.env.iter().chain(&self.headers) {
            found.extend(expand(value.expose()).ok().filter(|_| is_telling(name)));
            found.extend(
                variables(value.expose()).filter(|(name, _)| is_telling(name)).map(|(_, value)| value),
            );
        }
        let mut before = "";
        for argument in &self.args {
            let is_secret =
                |value: &String| value.len() >= OPAQUE_BYTES || is_telling(argument) || is_telling(before);
            found.extend(variables(argument).map(|(_, value)| value).filter(is_secret));
            before = if argument.starts_with('-') { argument } else { "" };
        }
        found.extend(self.secrets_in_url());
        let secret = |value: &String| {
            Secret::new(
                ["Bearer ", "Basic "].iter().find_map(|scheme| value.strip_prefix(scheme)).unwrap_or(value),
            )
        };
        found.iter().filter(|value| !is_path(value)).map(secret).collect()
    }

    fn secrets_in_url(&self) -> Vec<String> {
        let (Some(typed), Some(Ok(url))) = (&self.url, self.address()) else { return Vec::new() };
        let origin = url.origin().ascii_serialization() + "/";
        let filled = variables(typed).map(|(_, value)| value).filter(|value| !origin.contains(value));
        let mut found: Vec<_> = filled.chain(url.password().map(Into::into)).collect();
        let as_sent = url.query().unwrap_or_default().split('&').filter(|pair| !pair.is_empty());
        for ((name, value), sent) in url.query_pairs().zip(as_sent) {
            if is_telling(&name) || ["code", "sig", "signature"].contains(&&*name.to_lowercase()) {
                found.extend([&*value, sent.split_once('=').unwrap_or_default().1].map(String::from));
            }
        }
        found
    }
}

/// Those that `text` names and that are set, with their values.
fn variables(text: &str) -> impl Iterator<Item = (String, String)> {
    VARIABLE.captures_iter(text).filter_map(|found| Some((found[1].to_owned(), env::var(&found[1]).ok()?)))
}

/// By whole words, so that `KEYRING_DIR` and `AUTHOR` are not.
pub fn is_telling(name: &str) -> bool {
    static WORD: LazyLock<Regex> = LazyLock::new(|| Regex::new("[A-Z]?[a-z]+|[A-Z]+").expect("a valid rule"));
    static TELLING: LazyLock<Regex> = LazyLock::new(|| {
        let words = "(?:api|app|access|auth|secret|private|license)?keys?|.*(?:token|secrets?|pass(?:word|wd|phrase))\
            |(?:db|pg)?pass|auth(?:orization|entication)?|credentials?|cookies?|pat";
        Regex::new(&format!("(?i)^(?:{words})$")).expect("a valid rule")
    });
    // In `APIKey`, the words are only found without regard to letter case.
    let words = WORD.find_iter(name).map(|word| word.as_str());
    words.chain(name.split(|letter: char| !letter.is_alphabetic())).any(|word| TELLING.is_match(word))
}

/// A key may start with a slash too, but not with a folder that exists.
fn is_path(value: &str) -> bool {
    let first = Path::new(value.split(':').next().unwrap_or_default());
    first.is_absolute() && first.components().take(2).collect::<PathBuf>().exists()
}
