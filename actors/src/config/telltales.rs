//! How a secret is told from other values, where the settings take both: in variables, arguments and addresses.

use std::{
    path::{Path, PathBuf},
    sync::LazyLock,
};

use base64::{Engine, prelude::BASE64_STANDARD};
use regex::Regex;
use serde::{Deserialize, Deserializer, Serializer, de};
use url::Url;

use super::Secret;

/// A shorter argument, as in `--auth oauth`, is a choice and no key.
const MIN_ARGUMENT_BYTES: usize = 8;
/// A part of an address's path that is this long, and has a digit, is a key.
const OPAQUE_SEGMENT_BYTES: usize = 20;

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

pub fn is_secret_parameter(name: &str) -> bool {
    is_telling(name) || ["code", "sig", "signature"].contains(&&*name.to_lowercase())
}

/// A key may start with a slash too, but not with a folder that exists.
pub fn is_path(value: &str) -> bool {
    let first = Path::new(value.split(':').next().unwrap_or_default());
    first.is_absolute() && first.components().take(2).collect::<PathBuf>().exists()
}

pub fn without_scheme(header: &str) -> &str {
    ["Bearer ", "Basic "].iter().find_map(|scheme| header.strip_prefix(scheme)).unwrap_or(header)
}

/// As it is sent in an `Authorization` header.
pub fn basic(user: &str, password: &str) -> String {
    BASE64_STANDARD.encode(format!("{user}:{password}"))
}

pub fn in_path(url: &Url) -> impl Iterator<Item = &str> {
    let is_opaque = |segment: &&str| {
        segment.len() >= OPAQUE_SEGMENT_BYTES && segment.contains(|c: char| c.is_ascii_digit())
    };
    url.path_segments().into_iter().flatten().filter(is_opaque)
}

/// Each as it is written, and as it is sent.
pub fn in_url(url: &Url) -> Vec<String> {
    let (user, mut found) = (url.username(), Vec::new());
    let decoded = |text: &str| percent_encoding::percent_decode_str(text).decode_utf8_lossy().into_owned();
    // With no password, the name is the key.
    if let Some(key) = url.password().or(Some(user)).filter(|key| !key.is_empty()) {
        found.extend([
            key.into(),
            decoded(key),
            basic(&decoded(user), &decoded(url.password().unwrap_or_default())),
        ]);
    }
    let as_sent = url.query().unwrap_or_default().split('&').filter(|pair| !pair.is_empty());
    for ((_, value), sent) in
        url.query_pairs().zip(as_sent).filter(|((name, _), _)| is_secret_parameter(name))
    {
        found.extend([&*value, sent.split_once('=').unwrap_or_default().1].map(String::from));
    }
    found
}

fn named(text: &str) -> Option<(&str, &str)> {
    text.split_once(['=', ':']).filter(|(name, _)| !name.contains(char::is_whitespace))
}

/// The option and its value, which may have a name of its own: `--header=X-Key: X`, `--env=TOKEN=X`.
pub fn of_option(argument: &str) -> Option<(&str, &str)> {
    argument.split_once('=').filter(|(option, _)| option.starts_with('-') && !option.contains([' ', ':']))
}

/// Each argument, with the secrets that are written in it: `--token X`, `--token=X`, `X-Key: X`, or in an address.
fn with_secrets(arguments: &[String]) -> impl Iterator<Item = (&String, Vec<String>)> {
    let earlier = [""].into_iter().chain(arguments.iter().map(String::as_str));
    arguments.iter().zip(earlier).map(|(argument, before)| {
        let is_of_an_option = before.starts_with('-') && !before.contains('=') && !argument.starts_with('-');
        let (named, within) = (named(argument), of_option(argument).and_then(|(_, value)| named(value)));
        let values = is_of_an_option.then_some((before, &**argument)).into_iter().chain(named).chain(within);
        let is_key = |&(name, value): &(&str, &str)| {
            value.len() >= MIN_ARGUMENT_BYTES && !value.contains("://") && !is_path(value) && is_telling(name)
        };
        let mut found: Vec<_> =
            values.filter(is_key).map(|(_, value)| without_scheme(value.trim()).to_owned()).collect();
        let addresses = [&**argument].into_iter().chain(named.map(|(_, value)| value));
        for url in addresses.filter_map(|text| Url::parse(text).ok()).filter(|url| url.has_host()) {
            // Here a name alone is an account's, as in `ssh://git@host`.
            let has_name_alone = url.password().is_none() && !url.username().is_empty();
            found.extend(in_url(&url).into_iter().filter(|_| !has_name_alone));
            found.extend(in_path(&url).filter(|_| url.scheme().starts_with("http")).map(String::from));
        }
        found.retain(|secret| !secret.is_empty() && !argument.contains("${"));
        (argument, found)
    })
}

pub fn in_arguments(arguments: &[String]) -> impl Iterator<Item = String> {
    with_secrets(arguments).flat_map(|(_, secrets)| secrets)
}

/// A command's arguments in the settings, which are shown without their secrets.
pub mod arguments {
    use super::*;

    pub fn serialize<S: Serializer>(arguments: &[String], serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(with_secrets(arguments).map(|(argument, secrets)| {
            secrets.iter().fold(argument.clone(), |shown, secret| shown.replace(secret, Secret::HIDDEN))
        }))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
        let arguments = Vec::<String>::deserialize(deserializer)?;
        if arguments.iter().any(|argument| argument.contains(Secret::HIDDEN)) {
            return Err(de::Error::custom("(hidden) is how a key is shown, not the key itself"));
        }
        Ok(arguments)
    }
}
