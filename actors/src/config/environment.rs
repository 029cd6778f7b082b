//! Settings from environment variables.

use super::layers::{Layer, Leaf, Origin};

const PREFIX: &str = "MOUNTBUS_";
/// Other variables with the prefix, such as `MOUNTBUS_HOME`, are not settings.
const SETTINGS: [&str; 8] =
    ["host", "local", "default_model", "providers", "chat", "features", "export", "server"];

/// The variables that every client of Hugging Face reads.
const OF_THE_HUB: [(&str, &str); 2] = [("HF_ENDPOINT", "local.hub"), ("HF_TOKEN", "local.hub_token")];

/// Name, key variable, address, and the model to start with. The first whose key is set becomes the default.
const HOSTED: [(&str, &str, &str, &str); 6] = [
    ("openai", "OPENAI_API_KEY", "https://api.openai.com/v1", "gpt-5.5"),
    ("anthropic", "ANTHROPIC_API_KEY", "https://api.anthropic.com/v1", "claude-sonnet-5-5"),
    (
        "google",
        "GEMINI_API_KEY",
        "https://generativelanguage.googleapis.com/v1beta/openai",
        "gemini-flash-latest",
    ),
    ("xai", "XAI_API_KEY", "https://api.x.ai/v1", "grok-latest"),
    ("openrouter", "OPENROUTER_API_KEY", "https://openrouter.ai/api/v1", "openrouter/auto"),
    ("kimi", "MOONSHOT_API_KEY", "https://api.moonshot.ai/v1", "kimi-k3"),
];

fn set(variables: &[(String, String)]) -> impl Iterator<Item = &(String, String)> {
    variables.iter().filter(|(_, value)| !value.trim().is_empty())
}

/// `MOUNTBUS_PROVIDERS__WORK__BASE_URL` sets `providers.work.base_url`.
pub fn overrides(variables: &[(String, String)]) -> Layer {
    let setting = |(name, value): &(String, String)| {
        let key = match OF_THE_HUB.iter().find(|(variable, _)| variable == name) {
            Some((_, key)) => key.to_string(),
            None => name.strip_prefix(PREFIX)?.to_lowercase().replace("__", "."),
        };
        let leaf = Leaf { value: value.as_str().into(), origin: Origin::Variable(name.clone()) };
        SETTINGS.contains(&key.split('.').next()?).then_some((key, leaf))
    };
    set(variables).filter_map(setting).collect()
}

/// Adds a provider for each of the usual key variables that is set. Once the settings have a provider of their
/// own, only those that they name are added.
pub fn add_detected(given: &mut Layer, variables: &[(String, String)]) {
    let find = |wanted: &str| set(variables).find(|(name, _)| name == wanted);
    let leaf =
        |value: &str, variable: &str| Leaf { value: value.into(), origin: Origin::Detected(variable.into()) };
    let has_own = given.keys().any(|key| key.starts_with("providers.") && key.ends_with(".base_url"));
    let default_model = given
        .get("default_model")
        .and_then(|leaf| leaf.value.as_str())
        .unwrap_or_default()
        .trim()
        .to_lowercase();
    for (name, key_variable, address, model) in
        HOSTED.into_iter().filter(|(_, variable, ..)| find(variable).is_some())
    {
        let table = format!("providers.{name}.");
        let is_named =
            default_model.starts_with(&format!("{name}/")) || given.keys().any(|key| key.starts_with(&table));
        // A key goes only to the address that it was made for.
        if given.contains_key(&format!("{table}base_url")) || (has_own && !is_named) {
            continue;
        }
        // A key meant for a gateway must not be sent to the vendor.
        let base_url = match find(&key_variable.replace("API_KEY", "BASE_URL")) {
            // Anthropic's clients add `/v1` themselves.
            Some((variable, gateway)) if name == "anthropic" => leaf(
                &format!("{}/v1", gateway.trim().trim_end_matches('/').trim_end_matches("/v1")),
                variable,
            ),
            Some((variable, gateway)) => leaf(gateway, variable),
            None => leaf(address, key_variable),
        };
        given.insert(format!("{table}base_url"), base_url);
        if !given.contains_key(&format!("{table}api_key")) {
            given.entry(format!("{table}api_key_env")).or_insert_with(|| leaf(key_variable, key_variable));
        }
        if !has_own {
            given
                .entry("default_model".into())
                .or_insert_with(|| leaf(&format!("{name}/{model}"), key_variable));
        }
    }
}
