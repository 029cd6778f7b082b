//! Merges the sources of settings, and remembers where each value came from.

use std::{collections::BTreeMap, sync::Arc};

use mountbus_protocol::config::{Setting, Source};
use mountbus_runtime::{Code, Error, Result};
use serde_json::{Map, Value};

use super::{Settings, Sources, bad_config, edit, environment, settings::Secret};
use crate::redaction::Redactor;

/// Values by dotted key.
pub type Layer = BTreeMap<String, Leaf>;

#[derive(Clone)]
pub struct Leaf {
    pub value: Value,
    pub origin: Origin,
}

#[derive(Clone)]
pub enum Origin {
    Preset,
    Detected(String),
    Host { line: usize },
    File { line: usize },
    Variable(String),
}

impl Origin {
    pub fn describe(&self, sources: &Sources) -> String {
        match (self, &sources.file) {
            (Self::Detected(name) | Self::Variable(name), _) => format!("the variable {name}"),
            (Self::Host { line }, _) => format!("the host's settings, line {line}"),
            (Self::File { line }, Some(path)) => format!("{}, line {line}", path.display()),
            (Self::File { .. }, None) | (Self::Preset, _) => "the settings".into(),
        }
    }
}

/// In lower case, but for the name of a variable, as in `mcp.notes.env.NAME`.
pub fn canonical(key: &str) -> String {
    let key = key.trim().trim_matches('.');
    match key.splitn(4, '.').collect::<Vec<_>>()[..] {
        [table, name, env, variable] if env.eq_ignore_ascii_case("env") => {
            format!("{table}.{name}.env.").to_lowercase() + variable
        }
        _ => key.to_lowercase(),
    }
}

pub fn pick(shown: &Value, key: &str) -> Result<Value> {
    let key = canonical(key);
    let mut value = shown;
    for segment in key.split('.').filter(|segment| !segment.is_empty()) {
        value = value.get(segment).ok_or_else(|| {
            let known: Vec<_> =
                value.as_object().into_iter().flat_map(Map::keys).map(String::as_str).collect();
            let hint = if known.is_empty() {
                String::new()
            } else {
                format!("; in its place there are {}", known.join(", "))
            };
            Error::new(Code::BadPayload, format_args!("there is no setting `{key:.100}`{hint}"))
        })?;
    }
    Ok(value.clone())
}

pub fn is_within(key: &str, table: &str) -> bool {
    key.strip_prefix(table).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

pub struct Resolved {
    pub settings: Arc<Settings>,
    given: Layer,
    /// The settings as they may be shown: defaults filled in, secrets hidden.
    shown: Value,
}

impl Resolved {
    pub fn new(sources: &Sources, file: &str) -> Result<Self> {
        let host = edit::read(&sources.host, |line| Origin::Host { line });
        let mut given = host.map_err(|problem| problem.at(&Origin::Host { line: problem.line }, sources))?;
        given.extend(
            edit::read(file, |line| Origin::File { line }).map_err(|problem| problem.in_file(sources))?,
        );
        given.extend(environment::overrides(&sources.environment));
        environment::add_presets(&mut given, &sources.environment);

        let is_also_a_table = |key: &str| given.range(format!("{key}.")..format!("{key}/")).next().is_some();
        if let Some((key, leaf)) =
            given.iter().find(|(key, leaf)| !leaf.value.is_object() && is_also_a_table(key))
        {
            return Err(bad_config(format_args!(
                "{}: `{key}`: it must be a table",
                leaf.origin.describe(sources)
            )));
        }
        let fault = |fault| placed(&given, sources, fault);
        let settings: Settings = serde_path_to_error::deserialize(nest(&given)).map_err(|problem| {
            fault((problem.path().to_string(), without_values(&problem.into_inner().to_string())))
        })?;
        settings.cluster.check().map_err(fault)?;
        settings.check_programs().map_err(fault)?;
        settings.check_agents().map_err(fault)?;
        settings.check_tasks().map_err(fault)?;
        let shown = serde_json::to_value(&settings).expect("settings have only string keys");
        Ok(Self { settings: Arc::new(settings), given, shown })
    }

    pub fn placed(&self, sources: &Sources, fault: (String, String)) -> Error {
        placed(&self.given, sources, fault)
    }

    pub fn written(&self) -> Value {
        nest(&self.given)
    }

    pub fn get(&self, key: &str) -> Result<Value> {
        pick(&self.shown, key)
    }

    pub fn list(&self) -> Vec<Setting> {
        let describe = |(key, value): (String, &Value)| {
            let (source, variable) = match self.given.get(&key).map(|leaf| &leaf.origin) {
                None | Some(Origin::Preset) => (Source::Default, None),
                Some(Origin::Detected(name)) => (Source::Detected, Some(name.clone())),
                Some(Origin::Host { .. }) => (Source::Host, None),
                Some(Origin::File { .. }) => (Source::File, None),
                Some(Origin::Variable(name)) => (Source::Environment, Some(name.clone())),
            };
            Setting { key, value: value.clone(), source, variable }
        };
        flatten("", &self.shown).into_iter().map(describe).collect()
    }

    pub fn differences(&self, other: &Self) -> Vec<String> {
        // A secret is compared as given, because any two are shown alike.
        let values = |resolved: &Self| -> BTreeMap<String, Value> {
            let real = |(key, shown): (String, &Value)| {
                let value = resolved
                    .given
                    .get(&key)
                    .filter(|_| shown.to_string().contains(Secret::HIDDEN))
                    .map_or(shown, |leaf| &leaf.value)
                    .clone();
                (key, value)
            };
            flatten("", &resolved.shown).into_iter().filter(|(_, value)| !value.is_null()).map(real).collect()
        };
        let (ours, theirs) = (values(self), values(other));
        let mut keys: Vec<_> = ours
            .keys()
            .chain(theirs.keys())
            .filter(|&key| ours.get(key) != theirs.get(key))
            .cloned()
            .collect();
        keys.sort();
        keys.dedup();
        keys
    }

    pub fn detected(&self) -> Option<String> {
        match &self.given.get("default_model")?.origin {
            Origin::Detected(variable) => Some(variable.clone()),
            _ => None,
        }
    }

    /// Refuses a change that would be written and then do nothing.
    pub fn check_applies(&self, key: &str) -> Result<()> {
        if let Some(Leaf { origin: Origin::Variable(name), .. }) = self.given.get(key) {
            return Err(bad_config(format_args!(
                "`{key}` is set by the variable {name}, which overrides the file; unset that first"
            )));
        }
        match &self.settings.default_model {
            Some(model) if key == "default_model" && !self.settings.has_provider(&model.provider) => {
                Err(bad_config(format_args!(
                    "there is no provider `{0}`; set `providers.{0}.base_url` first",
                    model.provider
                )))
            }
            _ => Ok(()),
        }
    }
}

/// What is wrong with a key, after the place where that was given.
fn placed(given: &Layer, sources: &Sources, (key, why): (String, String)) -> Error {
    let leaf = given.iter().find(|(given, _)| is_within(given, &key) || is_within(&key, given));
    let place = leaf.map_or_else(|| "the settings".into(), |(_, leaf)| leaf.origin.describe(sources));
    // A key may have been pasted in the wrong place.
    bad_config(format_args!("{place}: {}", Redactor(Vec::new()).text(&format!("`{key}`: {why}"))))
}

/// serde quotes a string of the wrong type, and a string in the wrong place may be a key.
fn without_values(problem: &str) -> String {
    match problem.strip_prefix("invalid type: string ").and_then(|rest| rest.rsplit_once(", expected ")) {
        Some((_, expected)) if expected.starts_with("struct") || expected == "a map" => {
            "it must be a table".into()
        }
        Some((_, expected)) => format!("it must be {expected}, not text"),
        None => problem.replace("unknown field", "unknown setting").replace("missing field", "it needs"),
    }
}

fn nest(layer: &Layer) -> Value {
    let mut root = Value::Object(Map::new());
    for (key, leaf) in layer {
        let place = key.split('.').fold(&mut root, |table, segment| {
            if !table.is_object() {
                *table = Value::Object(Map::new());
            }
            &mut table[segment]
        });
        *place = leaf.value.clone();
    }
    root
}

pub fn flatten<'a>(key: &str, value: &'a Value) -> Vec<(String, &'a Value)> {
    match value {
        Value::Object(table) => table
            .iter()
            .flat_map(|(name, value)| flatten(&canonical(&format!("{key}.{name}")), value))
            .collect(),
        _ => vec![(key.to_owned(), value)],
    }
}
