//! The forms in which people write a value.

use std::{
    env, fmt,
    path::{Path, PathBuf},
    str::FromStr,
};

use serde::{
    Deserialize, Deserializer,
    de::{self, DeserializeOwned},
};
use serde_json::Value;
use url::Url;

/// A number or a boolean, or text that spells one, as every environment variable does.
pub fn spelled<'de, D: Deserializer<'de>, T: FromStr<Err: fmt::Display>>(
    deserializer: D,
) -> Result<T, D::Error> {
    let value = Value::deserialize(deserializer)?;
    let text = value.as_str().map_or_else(|| value.to_string(), |text| text.trim().to_lowercase());
    text.parse().map_err(|cause| de::Error::custom(format_args!("{value} does not fit: {cause}")))
}

/// The address of the API, however much of an endpoint's path was pasted with it.
pub fn base_url<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Url, D::Error> {
    let mut url = web_address(deserializer, "http://127.0.0.1:11434/v1")?;
    let path = url.path().trim_end_matches('/');
    let bare =
        ["/chat/completions", "/responses", "/messages"].iter().find_map(|tail| path.strip_suffix(tail));
    let path = bare.unwrap_or(path).to_owned();
    url.set_path(&path);
    Ok(url)
}

fn web_address<'de, D: Deserializer<'de>>(deserializer: D, example: &str) -> Result<Url, D::Error> {
    let url = Url::parse(String::deserialize(deserializer)?.trim())
        .ok()
        .filter(|url| matches!(url.scheme(), "http" | "https"));
    let url =
        url.ok_or_else(|| de::Error::custom(format_args!("it must be a whole address, such as {example}")))?;
    let is_secret = |name: &str| {
        ["key", "token", "secret", "password"].iter().any(|word| name.to_lowercase().contains(word))
            || super::telltales::is_secret_parameter(name)
    };
    if !url.username().is_empty()
        || url.password().is_some()
        || url.query_pairs().any(|(name, _)| is_secret(&name))
    {
        return Err(de::Error::custom(
            "an address is shown in errors, so it may hold no credentials; use `api_key_env` or `api_key`",
        ));
    }
    Ok(url)
}

pub fn variable_name<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<String>, D::Error> {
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

/// A list, or text with commas.
pub fn list<'de, D: Deserializer<'de>, T: FromStr<Err: fmt::Display> + DeserializeOwned>(
    deserializer: D,
) -> Result<Vec<T>, D::Error> {
    match Value::deserialize(deserializer)? {
        Value::String(text) => text
            .split(',')
            .filter(|typed| !typed.trim().is_empty())
            .map(str::parse)
            .collect::<Result<_, _>>()
            .map_err(de::Error::custom),
        list => Vec::deserialize(list).map_err(de::Error::custom),
    }
}

pub fn public_url<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Url>, D::Error> {
    web_address(deserializer, "https://example.com/chat/").map(Some)
}

/// Reads a `~` at the start as a shell would.
pub fn without_tilde(typed: &str) -> PathBuf {
    match (Path::new(typed).strip_prefix("~"), env::home_dir()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => typed.into(),
    }
}

/// A relative path would mean another folder each time that mountbus is started.
pub fn full_path(typed: &str) -> Result<PathBuf, &'static str> {
    Some(without_tilde(typed.trim()))
        .filter(|path| path.is_absolute())
        .ok_or("it must be a whole path, from / or ~")
}
