//! Tries a provider, and only then stores it.

use std::sync::Arc;

use mountbus_protocol::{
    config::{MOUNT as CONFIG, SET, Set},
    local,
    picker::{Connect, Connected, KeyStore},
};
use mountbus_runtime::{Bus, Code, Error, Result};
use serde_json::{Value, json};

use super::{ollama, usual_address};
use crate::{
    config::{ModelName, PREVIEW, Preset, Provider, Secret, Settings, settings_in_force},
    inference::{Endpoint, Shared, completion, probe},
};

const MAX_KEY_BYTES: usize = 4096;

pub async fn connect(request: Connect, shared: &Arc<Shared>, bus: &Bus) -> Result<Connected> {
    let name = checked_name(&request.provider)?;
    let key = request.key.as_ref().map(|key| Secret::new(&key.0));
    if key.as_ref().is_some_and(|key| !(1..=MAX_KEY_BYTES).contains(&key.expose().len())) {
        return Err(refused(format_args!("a key is 1 to {MAX_KEY_BYTES} bytes long; check what was pasted")));
    }
    let before = settings_in_force(bus).await?;
    let (mut table, provider) = draft(&name, &request, &before, bus).await?;
    let open = async || match &key {
        Some(key) => Endpoint::on_trial(&name, &provider, shared, key),
        None => Endpoint::open(&name, &provider, shared).await,
    };
    let model = match request.model.as_deref().map(str::trim).filter(|model| !model.is_empty()) {
        Some(model) => model.into(),
        None => usual_model(&open().await?, &before).await?,
    };
    probe::check(open().await?, &model, |endpoint, greeting| {
        completion::stream(endpoint, model.clone(), greeting, 0)
    })
    .await?;

    let (mut key_store, mut warning) = (None, None);
    if let Some(key) = &key {
        let kept = shared.keys.put(&name, &provider.base_url, key, before.picker.keychain).await?;
        (key_store, warning) = (Some(kept.0), kept.1);
        table["key_store"] = json!(key_store);
    }
    bus.ask(CONFIG, SET, change(&name, table)).await?;
    if key.is_none() && provider.key_store.is_none() {
        forget_key(&name, &before, shared).await?;
    }

    let model = format!("{name}/{model}");
    // A default that was only detected goes once there is a provider, so keeping it may mean writing it.
    let kept = before.default_model.as_ref().filter(|_| request.keep_default).map(ModelName::to_string);
    let default = kept.unwrap_or_else(|| model.clone());
    if settings_in_force(bus).await?.default_model.as_ref().is_none_or(|now| now.to_string() != default) {
        let set = bus.ask(CONFIG, SET, Set { key: "default_model".into(), value: default.into() }).await;
        set.map_err(|error| {
            Error::new(error.code, format_args!("{model} is connected, but is not the default: {error}"))
        })?;
    }
    Ok(Connected { model, key_store, warning })
}

/// The change to the provider's settings, and the provider that it would make.
async fn draft(
    name: &str,
    request: &Connect,
    before: &Settings,
    bus: &Bus,
) -> Result<(Value, Arc<Provider>)> {
    let preview = async |table: &Value| {
        let settings = bus.ask(CONFIG, PREVIEW, change(name, table.clone())).await?;
        settings.providers.get(name).cloned().ok_or_else(|| {
            refused(format_args!("`{name}` is neither a preset nor a provider, so its base URL is needed"))
        })
    };
    let (present, preset) = (before.providers.get(name), Preset::named(name));
    let mut table = json!({});
    if let Some(kind) = &request.kind {
        table["kind"] = json!(kind);
    }
    match (&request.base_url, present, preset) {
        (Some(address), Some(present), _) if address == present.base_url.as_str() => {}
        (Some(address), ..) => table["base_url"] = json!(address),
        (None, None, Some(preset)) => table["base_url"] = json!(usual_address(preset)),
        _ => {}
    }
    let address = preview(&table).await?.base_url.clone();
    // No key follows a provider to another address.
    let has_moved = present.is_some_and(|present| present.base_url != address);
    if has_moved || request.key.is_some() {
        table["api_key"] = Value::Null;
        table["api_key_env"] = Value::Null;
        table["key_store"] = json!(request.key.as_ref().map(|_| KeyStore::Memory));
    }
    let provider = preview(&table).await?;
    let has_key =
        provider.api_key.is_some() || provider.api_key_env.is_some() || provider.key_store.is_some();
    let account =
        preset.filter(|preset| preset.is_at(address.as_str())).and_then(|preset| preset.account.as_ref());
    match account {
        _ if request.key.is_some() => Ok((table, provider)),
        _ if has_moved && has_key => Err(refused(format_args!(
            "`{name}` has a key for another address, which is set outside config.toml; use another name for {address}"
        ))),
        Some(account) if !has_key => {
            Err(refused(format_args!("`{name}` needs a key; make one at {}", account.key_page)))
        }
        _ => Ok((table, provider)),
    }
}

async fn usual_model(endpoint: &Endpoint, settings: &Settings) -> Result<String> {
    let default = settings.default_model.as_ref().filter(|default| default.provider == endpoint.name);
    let account = endpoint.preset().and_then(|preset| preset.account.as_ref());
    if let Some(model) = default.map(|default| &*default.model).or(account.map(|account| account.first_model))
    {
        return Ok(model.into());
    }
    let first = probe::models(endpoint).await?.into_iter().find(|model| ollama::can_chat(model));
    first.ok_or_else(|| endpoint.error(Code::ProviderFailed, "lists no model; add one there, or name one"))
}

pub async fn disconnect(name: &str, shared: &Shared, bus: &Bus) -> Result<()> {
    let (name, before) = (checked_name(name)?, settings_in_force(bus).await?);
    if !before.providers.contains_key(&name) {
        return Err(refused(format_args!("there is no provider `{name}`")));
    }
    bus.ask(CONFIG, SET, change(&name, Value::Null)).await?;
    if before.default_model.as_ref().is_some_and(|default| default.provider == name) {
        bus.ask(CONFIG, SET, Set { key: "default_model".into(), value: Value::Null }).await?;
    }
    forget_key(&name, &before, shared).await?;
    if settings_in_force(bus).await?.providers.contains_key(&name) {
        let message = format!(
            "`{name}` is not in config.toml now, but the environment or the host still sets it; `mountbus config` shows where"
        );
        return Err(Error::new(Code::BadConfig, message));
    }
    Ok(())
}

async fn forget_key(name: &str, before: &Settings, shared: &Shared) -> Result<()> {
    match before.providers.get(name).and_then(|provider| provider.key_store) {
        Some(store) => shared.keys.forget(name, store).await,
        None => Ok(()),
    }
}

/// It is never quoted, as it may be a key in the wrong field.
fn checked_name(typed: &str) -> Result<String> {
    let name = typed.trim().to_lowercase();
    let is_plain = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte));
    match name.len() {
        _ if name == local::PROVIDER => Err(refused("`local` is the built-in provider; use another name")),
        1..=32 if is_plain => Ok(name),
        _ => Err(refused("a provider's name is 1 to 32 letters, digits, `_` or `-`")),
    }
}

fn change(name: &str, value: Value) -> Set {
    Set { key: format!("providers.{name}"), value }
}

fn refused(why: impl std::fmt::Display) -> Error {
    Error::new(Code::BadPayload, why)
}
