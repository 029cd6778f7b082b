//! Placeholders, such as `{{input.item}}` and `{{backlog.0.id}}`. What they stand for is never searched for more.

use mountbus_runtime::{Code, Error, Result};
use serde_json::{Map, Value};
use url::{Url, form_urlencoded::byte_serialize};

/// What every run has, beside its steps' results.
pub const BUILT_IN: [&str; 3] = ["input", "project", "run"];
/// Filling many placeholders with large results must not exhaust the memory.
const MAX_FILLED_BYTES: usize = 1 << 20;

/// The values that placeholders name.
pub struct Values(pub Map<String, Value>);

/// The text before the next placeholder, its path, and the rest. Other text in braces is only text.
fn split(text: &str) -> Option<(&str, &str, &str)> {
    text.match_indices("{{").find_map(|(start, _)| {
        let inside = text[start + 2..].trim_start();
        let end = inside.find(|c: char| !c.is_alphanumeric() && !"_-.".contains(c)).filter(|end| *end > 0)?;
        Some((&text[..start], &inside[..end], inside[end..].trim_start().strip_prefix("}}")?))
    })
}

pub fn references(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let (_, path, rest) = split(text)?;
        text = rest;
        Some(path)
    })
}

/// Every string in a value.
pub fn texts(value: &Value) -> Vec<&str> {
    match value {
        Value::String(text) => vec![text],
        Value::Array(items) => items.iter().flat_map(texts).collect(),
        Value::Object(fields) => fields.values().flat_map(texts).collect(),
        _ => Vec::new(),
    }
}

/// A string as it is, and anything else as JSON.
pub fn plain(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Null => String::new(),
        other => other.to_string(),
    }
}

/// Any other scheme could run a script, or start a program.
pub fn check_address(address: &str) -> Result<(), String> {
    let is_whole = ["http://", "https://", "mailto:"]
        .iter()
        .any(|scheme| address.get(..scheme.len()).is_some_and(|start| start.eq_ignore_ascii_case(scheme)));
    (is_whole || address.starts_with('?')).then_some(()).ok_or_else(|| {
        "a link starts with http://, https://, mailto:, or ? for one into the chat page".into()
    })
}

impl Values {
    fn get(&self, path: &str) -> Result<&Value> {
        fn field<'a>(fields: &'a Map<String, Value>, name: &str) -> Option<&'a Value> {
            fields.get(name).or_else(|| fields.get(&name.to_lowercase()))
        }
        let mut names = path.split('.');
        let found = names.next().and_then(|first| field(&self.0, first)).and_then(|first| {
            names.try_fold(first, |value, name| match value {
                Value::Object(fields) => field(fields, name),
                _ => value.get(name.parse::<usize>().ok()?),
            })
        });
        found.ok_or_else(|| Error::new(Code::BadPayload, format_args!("there is nothing at {{{{{path}}}}}")))
    }

    pub fn text(&self, mut template: &str, show: impl Fn(&Value) -> String) -> Result<String> {
        let mut filled = String::new();
        while let Some((before, path, rest)) = split(template) {
            filled.extend([before, &show(self.get(path)?)]);
            if filled.len() > MAX_FILLED_BYTES {
                return Err(Error::new(Code::TooLarge, "with its placeholders filled in, it passes 1 MiB"));
            }
            template = rest;
        }
        Ok(filled + template)
    }

    /// A string that is one placeholder becomes that value, of whatever type.
    pub fn json(&self, template: &Value) -> Result<Value> {
        Ok(match template {
            Value::String(text) => match split(text) {
                Some(("", path, "")) => self.get(path)?.clone(),
                _ => self.text(text, plain)?.into(),
            },
            Value::Array(items) => items.iter().map(|item| self.json(item)).collect::<Result<Value>>()?,
            Value::Object(fields) => {
                let filled = fields.iter().map(|(name, value)| Ok((name.clone(), self.json(value)?)));
                filled.collect::<Result<Map<_, _>>>()?.into()
            }
            other => other.clone(),
        })
    }

    /// A placeholder at the start is an address. Any other is escaped, so that it cannot lead elsewhere.
    pub fn address(&self, template: &str) -> Result<String> {
        let (start, rest) = match split(template) {
            Some(("", path, rest)) => (plain(self.get(path)?), rest),
            _ => (String::new(), template),
        };
        let escape = |value: &Value| byte_serialize(plain(value).as_bytes()).collect::<String>();
        let address = start + &self.text(rest, |value| escape(value).replace('+', "%20"))?;
        let refuse = |why: String| Error::new(Code::BadPayload, why);
        check_address(&address).map_err(refuse)?;
        if address.starts_with('?') {
            return Ok(address);
        }
        Url::parse(&address).map(String::from).map_err(|cause| refuse(format!("it is no address: {cause}")))
    }
}
