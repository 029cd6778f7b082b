//! The `spend` settings: caps, and prices.

use std::{collections::BTreeMap, num::NonZeroU32};

use mountbus_protocol::usage::Dollars;
use serde::{Deserialize, Deserializer, Serialize, de};
use serde_json::Value;

use super::forms::spelled;

#[derive(Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Spend {
    pub day_cap: Option<Amount>,
    /// For each agent that has none of its own.
    pub agent_day_cap: Option<Amount>,
    /// By the `NAME` of `agents.NAME`.
    pub agent_day_caps: BTreeMap<String, Amount>,
    /// Under a cap, a reply must have a worst case.
    #[serde(deserialize_with = "spelled")]
    pub max_output_tokens: NonZeroU32,
    /// A list, because a model's name may hold dots and a key may not.
    #[serde(deserialize_with = "prices")]
    pub prices: Vec<PriceRule>,
}

impl Default for Spend {
    fn default() -> Self {
        Self {
            day_cap: None,
            agent_day_cap: None,
            agent_day_caps: BTreeMap::new(),
            max_output_tokens: NonZeroU32::new(8192).expect("not zero"),
            prices: Vec::new(),
        }
    }
}

/// Dollars, as a number or as text such as `$5`.
#[derive(Clone, Copy, Serialize)]
pub struct Amount(pub Dollars);

impl<'de> Deserialize<'de> for Amount {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let value = Value::deserialize(deserializer)?;
        let typed = value.as_str().and_then(|text| text.trim().trim_start_matches('$').parse().ok());
        let dollars = typed.or(value.as_f64()).and_then(|dollars| Dollars::try_from(dollars).ok());
        dollars.map(Self).ok_or_else(|| de::Error::custom("it must be an amount of dollars, such as 2.50"))
    }
}

/// The amounts are for a million tokens.
#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PriceRule {
    /// `provider/model`, or the start of that and a `*`.
    pub model: String,
    /// The vendor whose list prices apply, for a gateway.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub like: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub input: Option<Amount>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub output: Option<Amount>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cached: Option<Amount>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cache_write: Option<Amount>,
}

impl PriceRule {
    pub fn covers(&self, model: &str) -> bool {
        let (ours, model) = (self.model.trim().to_lowercase(), model.to_lowercase());
        ours.strip_suffix('*').map_or(ours == model, |start| model.starts_with(start))
    }
}

fn prices<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<PriceRule>, D::Error> {
    let rules = Vec::<PriceRule>::deserialize(deserializer)?;
    for PriceRule { model, like, input, output, cached, cache_write } in &rules {
        let flaw = match (like, input, output, cached.or(*cache_write)) {
            _ if !model.contains('/') => "must name its model as provider/model, or provider/*",
            (Some(_), None, None, None) | (None, Some(_), Some(_), _) => continue,
            _ => "needs either `input` and `output`, in dollars for a million tokens, or `like` alone",
        };
        return Err(de::Error::custom(format_args!("the price of \"{model:.100}\" {flaw}")));
    }
    Ok(rules)
}
