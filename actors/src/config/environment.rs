//! Settings from environment variables.

use super::{
    Kind, PRESETS,
    layers::{Layer, Leaf, Origin},
};

const PREFIX: &str = "MOUNTBUS_";
/// Other variables with the prefix, such as `MOUNTBUS_HOME`, are not settings.
const SETTINGS: &[&str] = &[
    "host",
    "local",
    "tools",
    "programs",
    "roles",
    "approvals",
    "agents",
    "teams",
    "grants",
    "spend",
    "picker",
    "default_model",
    "providers",
    "provider_mounts",
    "chat",
    "features",
    "export",
    "server",
];

/// The variables that every client of Hugging Face reads.
const OF_THE_HUB: [(&str, &str); 2] = [("HF_ENDPOINT", "local.hub"), ("HF_TOKEN", "local.hub_token")];

fn set(variables: &[(String, String)]) -> impl Iterator<Item = &(String, String)> {
    variables.iter().filter(|(_, value)| !value.trim().is_empty())
}

/// `MOUNTBUS_PROVIDERS__WORK__BASE_URL` sets `providers.work.base_url`.
pub fn overrides(variables: &[(String, String)]) -> Layer {
    let setting = |(name, value): &(String, String)| {
        let key = match OF_THE_HUB.iter().find(|(variable, _)| variable == name) {
            Some((_, key)) => key.to_string(),
            None => super::layers::canonical(&name.strip_prefix(PREFIX)?.replace("__", ".")),
        };
        let leaf = Leaf { value: value.as_str().into(), origin: Origin::Variable(name.clone()) };
        SETTINGS.contains(&key.split('.').next()?).then_some((key, leaf))
    };
    set(variables).filter_map(setting).collect()
}

/// Fills in each preset that the settings name. Until they have a provider of their own, it also adds one for each
/// of the usual key variables that is set.
pub fn add_presets(given: &mut Layer, variables: &[(String, String)]) {
    let find = |wanted: &str| set(variables).find(|(name, _)| name == wanted);
    let default_model = given.get("default_model").and_then(|leaf| leaf.value.as_str()).unwrap_or_default();
    let default_provider = default_model.split('/').next().unwrap_or_default().trim().to_lowercase();
    let (named, unnamed): (Vec<_>, Vec<_>) = PRESETS.iter().partition(|preset| {
        let table = format!("providers.{}.", preset.name);
        preset.name == default_provider || given.keys().any(|key| key.starts_with(&table))
    });
    let has_own = given.keys().any(|key| key.starts_with("providers.") && key.ends_with(".base_url"))
        || named.iter().any(|preset| preset.account.is_none());
    let mut used_variables = Vec::new();
    for (place, preset) in named.iter().chain(unnamed.iter().filter(|_| !has_own)).enumerate() {
        let setting = |name: &str| format!("providers.{}.{name}", preset.name);
        let has_address = given.contains_key(&setting("base_url"));
        // A key goes only to the address that it was made for.
        let account = preset.account.as_ref().filter(|_| !has_address);
        let key_variable = account.and_then(|account| find(account.key_variable)).map(|(name, _)| name);
        if place >= named.len() && key_variable.is_none_or(|variable| used_variables.contains(&variable)) {
            continue;
        }
        used_variables.extend(key_variable);
        let origin = key_variable.map_or(Origin::Preset, |variable| Origin::Detected(variable.clone()));
        let leaf = |value: &str| Leaf { value: value.into(), origin: origin.clone() };
        // A key meant for a gateway must not be sent to the vendor.
        let base_url = match key_variable.and_then(|variable| find(&variable.replace("API_KEY", "BASE_URL")))
        {
            Some((variable, gateway)) => {
                Leaf { value: gateway.as_str().into(), origin: Origin::Detected(variable.clone()) }
            }
            None => leaf(preset.base_url),
        };
        let address = given.entry(setting("base_url")).or_insert(base_url).value.as_str().unwrap_or_default();
        // Most servers that stand in for OpenAI speak only Chat Completions.
        if preset.kind != Kind::Responses || preset.is_at(address) {
            given.entry(setting("kind")).or_insert_with(|| leaf(preset.kind.name()));
        }
        if let Some(variable) = key_variable.filter(|_| !given.contains_key(&setting("api_key"))) {
            given.entry(setting("api_key_env")).or_insert_with(|| leaf(variable));
        }
        if let Some(account) = account.filter(|_| !has_own) {
            let model = format!("{}/{}", preset.name, account.first_model);
            given.entry("default_model".into()).or_insert_with(|| leaf(&model));
        }
    }
}
