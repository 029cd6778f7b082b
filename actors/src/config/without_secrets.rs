//! The settings' file as a backup holds it. It goes by the text alone, which need not be whole settings by itself.

use std::{path::Path, sync::LazyLock};

use mountbus_runtime::Result;
use regex::{Captures, Regex};
use serde_json::Value;
use url::Url;

use super::{
    Secret, Sources, edit,
    file::File,
    layers::{Layer, Origin},
    telltales::{in_arguments, in_path, is_telling, of_option},
};
use crate::redaction::{MARK, Redactor, is_secret_name};

/// In these, people choose the names. What they have written there for a model is kept as it is, like their messages.
const FREE_TABLES: [&str; 6] = ["agents", "teams", "tasks", "grants", "terminal", "provider_mounts"];

/// The text, and the keys whose secrets have become [`MARK`]. With that in their place the file is still valid.
pub fn without_secrets(path: &Path) -> Result<(String, Vec<String>)> {
    let sources = Sources { file: Some(path.into()), ..Sources::default() };
    let (mut text, mut keys) = (File::Disk(path.into()).read()?, Vec::new());
    let given = leaves(&text).map_err(|problem| problem.in_file(&sources))?;
    let secrets = given.iter().filter(|(key, leaf)| is_secret(key, &leaf.value));
    let redactor = Redactor(secrets.filter_map(|(_, leaf)| leaf.value.as_str()).map(Secret::new).collect());
    for (key, leaf) in &given {
        let clean = match &leaf.value {
            value if is_secret(key, value) => MARK.into(),
            Value::String(url) if key.ends_with("url") => without_credentials(url).into(),
            Value::Array(arguments) if key.ends_with("args") => clean_arguments(arguments),
            _ => continue,
        };
        if clean != leaf.value {
            text = edit::set(&text, key, &clean).map_err(|problem| problem.in_file(&sources))?;
            keys.push(key.clone());
        }
    }
    Ok((clean_comments(text, &redactor), keys))
}

fn leaves(text: &str) -> Result<Layer, edit::Problem> {
    edit::read(text, |line| Origin::File { line })
}

fn is_secret(key: &str, value: &Value) -> bool {
    let is_named_so = match key.split('.').collect::<Vec<_>>()[..] {
        ["mcp", _, "env" | "headers", _] => true,
        [table, ..] if FREE_TABLES.contains(&table) => false,
        [.., name] => is_secret_name(name),
        [] => false,
    };
    is_named_so && !value.is_boolean() && !value.as_str().is_some_and(only_names_a_variable)
}

fn only_names_a_variable(text: &str) -> bool {
    static RULE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"^(?:(?:Bearer |Basic )?\$\{\w+\})?$").expect("a valid rule"));
    RULE.is_match(text)
}

fn without_credentials(text: &str) -> String {
    static PART: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"://(?<user>[^/?#\s]+)@|(?<lead>[?&][^=&\s]+=)(?<value>[^&\s]*)").expect("a valid rule")
    });
    let clean = |found: &Captures| match (found.name("lead"), found.name("value")) {
        (_, Some(value)) if only_names_a_variable(value.as_str()) => found[0].to_owned(),
        (Some(lead), _) => format!("{}{MARK}", lead.as_str()),
        (None, _) => format!("://{MARK}@"),
    };
    let url = text.find("http").and_then(|start| Url::parse(&text[start..]).ok());
    url.iter()
        .flat_map(in_path)
        .fold(PART.replace_all(text, clean).into(), |text: String, key| text.replace(key, MARK))
}

fn clean_arguments(arguments: &[Value]) -> Value {
    let mut follows_a_telling_flag = false;
    let clean = |argument: &Value| {
        let Some(text) = argument.as_str() else { return argument.clone() };
        let is_value = std::mem::replace(
            &mut follows_a_telling_flag,
            text.starts_with('-') && !text.contains('=') && is_telling(text),
        );
        if only_names_a_variable(text) {
            text.into()
        } else if is_value && !text.starts_with('-') {
            MARK.into()
        } else {
            clean_argument(text).into()
        }
    };
    arguments.iter().map(clean).collect()
}

fn clean_argument(text: &str) -> String {
    if let Some((option, value)) = of_option(text).filter(|(option, _)| !is_telling(option)) {
        return format!("{option}={}", clean_argument(value));
    }
    let redactor = Redactor(Vec::new());
    if let Some((name, value)) = text.split_once(':')
        && name.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_".contains(letter))
        && is_telling(name)
        && !value.starts_with("//")
    {
        // A header. Its value may end in `=`, or hold an address.
        if only_names_a_variable(value.trim()) {
            return text.into();
        } else if in_arguments(&[text.into()]).next().is_some() {
            return format!("{name}: {MARK}");
        }
    }
    // A script or a JSON document can hold a key beside an address, or before an `=`.
    let text = if text.contains([' ', '"']) { redactor.text(text) } else { text.into() };
    match text.split_once('=') {
        _ if text.contains("://") => without_credentials(&text),
        Some((_, value)) if only_names_a_variable(value) => text.to_string(),
        Some((name, _)) if is_telling(name) => format!("{name}={MARK}"),
        _ => redactor.text(&text).into(),
    }
}

/// A key that is no longer used is often kept in a comment. A `#` starts one if changing what follows changes no value.
fn clean_comments(mut text: String, redactor: &Redactor) -> String {
    let values = |text: &str| Some(Vec::from_iter(leaves(text).ok()?.into_values().map(|leaf| leaf.value)));
    let (before, hashes) = (values(&text), Vec::from_iter(text.rmatch_indices('#').map(|(at, _)| at)));
    for start in hashes {
        let end = text[start..].find(['\r', '\n']).map_or(text.len(), |length| start + length);
        let clean = redactor.text(&text[start..end]);
        if clean != text[start..end] {
            let edited = [&text[..start], &*clean, &text[end..]].concat();
            if values(&edited) == before {
                text = edited;
            }
        }
    }
    text
}
