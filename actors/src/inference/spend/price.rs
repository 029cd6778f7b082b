//! What a model's tokens cost.

use genai_prices::{PriceRequest, UsageKey};
use mountbus_protocol::{Usage, local, usage::Dollars};

use crate::{
    config::{Amount, ModelName, Preset, PriceRule, Provider, Settings},
    inference::clients::is_loopback,
};

pub enum Price {
    Unknown,
    Free,
    /// Dollars for a million tokens.
    Rates {
        input: f64,
        output: f64,
        cached: f64,
        cache_write: f64,
    },
    /// Whatever the table of list prices says, which may be nothing.
    Listed {
        vendor: Vendor,
        model: String,
    },
}

pub enum Vendor {
    Named(String),
    At(String),
}

impl Price {
    pub fn of(settings: &Settings, name: &ModelName) -> Self {
        let rules = &settings.spend.prices;
        if let Some(rule) = rules.iter().find(|rule| rule.covers(&name.to_string())) {
            return Self::set_by(rule, name);
        }
        match settings.providers.get(&name.provider) {
            None if name.provider == local::PROVIDER => Self::Free,
            Some(provider) if runs_on_this_machine(provider, name) => Self::Free,
            // Every vendor in the table has such an address, so that others never make it load.
            Some(provider) if provider.base_url.scheme() == "https" => {
                Self::Listed { vendor: Vendor::At(provider.base_url.to_string()), model: name.model.clone() }
            }
            _ => Self::Unknown,
        }
    }

    fn set_by(rule: &PriceRule, name: &ModelName) -> Self {
        if let Some(vendor) = &rule.like {
            return Self::Listed { vendor: Vendor::Named(vendor.clone()), model: name.model.clone() };
        }
        let rate = |amount: Option<Amount>| amount.or(rule.input).map_or(0.0, |amount| amount.0.into());
        match [rule.input, rule.output, rule.cached, rule.cache_write].map(rate) {
            [0.0, 0.0, 0.0, 0.0] => Self::Free,
            [input, output, cached, cache_write] => Self::Rates { input, output, cached, cache_write },
        }
    }

    pub fn cost(&self, usage: &Usage) -> Option<Dollars> {
        // A provider's figures need not add up.
        let read = usage.cached_tokens.min(usage.input_tokens);
        let written = usage.cache_write_tokens.min(usage.input_tokens - read);
        let [tokens_in, read, written, tokens_out] =
            [usage.input_tokens, read, written, usage.output_tokens].map(|tokens| tokens as f64);
        let dollars = match self {
            Self::Unknown => return None,
            Self::Free => 0.0,
            Self::Rates { input, output, cached, cache_write } => {
                let plain = tokens_in - read - written;
                (plain * input + read * cached + written * cache_write + tokens_out * output) / 1e6
            }
            Self::Listed { vendor, model } => {
                let tokens = genai_prices::Usage::from([
                    (UsageKey::INPUT_TOKENS, tokens_in),
                    (UsageKey::CACHE_READ_TOKENS, read),
                    (UsageKey::CACHE_WRITE_TOKENS, written),
                    (UsageKey::OUTPUT_TOKENS, tokens_out),
                ]);
                let request = PriceRequest::new(model.trim_start_matches("models/"), &tokens);
                let request = match vendor {
                    Vendor::Named(name) => request.with_provider_id(name),
                    Vendor::At(address) => request.with_provider_api_url(address),
                };
                genai_prices::calculate(&request).ok()?.total_price
            }
        };
        dollars.try_into().ok()
    }

    /// Writing to a cache can cost more than plain input.
    pub fn worst(&self, input_tokens: u64, output_tokens: u32) -> Option<Dollars> {
        let plain = Usage { input_tokens, output_tokens: output_tokens.into(), ..Usage::default() };
        self.cost(&plain).max(self.cost(&Usage { cache_write_tokens: input_tokens, ..plain }))
    }
}

/// A loopback address alone proves nothing, as it may be a gateway. Ollama too passes its cloud models on.
fn runs_on_this_machine(provider: &Provider, name: &ModelName) -> bool {
    Preset::named(&name.provider).is_some_and(|preset| preset.account.is_none())
        && is_loopback(&provider.base_url)
        && !name.model.ends_with("cloud")
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::config::PRESETS;

    #[test]
    fn the_first_model_of_each_vendor_has_a_list_price() {
        // What a router costs depends on the model that it picks.
        for preset in PRESETS.iter().filter(|preset| preset.name != "openrouter") {
            let Some(account) = &preset.account else { continue };
            let settings = json!({"providers": {"any": {"base_url": preset.base_url}}});
            let name = ModelName { provider: "any".into(), model: account.first_model.into() };
            let worst = Price::of(&serde_json::from_value(settings).unwrap(), &name).worst(1000, 1000);
            assert!(worst > Some(Dollars::ZERO), "{name}");
        }
    }
}
