//! What the picker offers, and how a choice becomes a provider.

mod connect;
mod ollama;

use std::sync::Arc;

use mountbus_protocol::{
    local,
    picker::{Offers, Preset},
};
use mountbus_runtime::Bus;

pub use self::connect::{connect, disconnect};
use super::Shared;
use crate::config::{self, PRESETS, Settings};

pub async fn offers(settings: &Settings, shared: &Arc<Shared>, bus: &Bus) -> Offers {
    // One that differs from an earlier one only in its wire format would be no choice to a newcomer.
    let is_first = |preset: &&config::Preset| {
        PRESETS
            .iter()
            .find(|other| other.base_url == preset.base_url)
            .is_some_and(|first| first.name == preset.name)
    };
    let describe = |preset: &config::Preset| Preset {
        name: preset.name.into(),
        title: preset.title.into(),
        base_url: settings
            .providers
            .get(preset.name)
            .map_or_else(|| usual_address(preset), |provider| provider.base_url.to_string()),
        needs_key: preset.account.is_some(),
        key_page: preset.account.as_ref().map(|account| account.key_page.into()),
        model: preset.account.as_ref().map(|account| account.first_model.into()),
    };
    Offers {
        built_in: bus.ask(local::MOUNT, local::CATALOGUE, ()).await.unwrap_or_default(),
        ollama: if settings.picker.find_ollama { ollama::find(shared).await } else { None },
        presets: PRESETS.iter().filter(is_first).map(describe).collect(),
    }
}

fn usual_address(preset: &config::Preset) -> String {
    if preset.name == ollama::NAME { ollama::address() } else { preset.base_url.into() }
}
