//! What OpenAI's two formats have in common.

use mountbus_protocol::{Usage, usage::Dollars};
use reqwest::RequestBuilder;
use serde_json::{Value, json};
use url::Url;

use super::count;
use crate::config::Thinking;

/// xAI reports its price in these.
const DOLLARS_A_TICK: f64 = 1e-10;

pub fn add_headers(request: RequestBuilder, _: &Url, key: Option<&str>) -> RequestBuilder {
    key.into_iter().fold(request, RequestBuilder::bearer_auth)
}

pub fn model_names(list: &Value) -> Option<Vec<String>> {
    // A server with no model yet may say null.
    let models = list
        .as_array()
        .or(list["data"].as_array())
        .map(Vec::as_slice)
        .or(list.get("data").map(|_| &[][..]))?;
    Some(models.iter().filter_map(|model| model["id"].as_str()).map(Into::into).collect())
}

/// Best first. Many models cannot stop thinking, and can only think less.
pub fn efforts(thinking: Thinking) -> Vec<Value> {
    match thinking {
        Thinking::Auto => Vec::new(),
        Thinking::Off => vec!["none".into(), "minimal".into(), "low".into()],
        level => vec![json!(level)],
    }
}

/// The formats differ in their words for the `input` and the `output`.
pub fn usage(usage: &Value, input: &str, output: &str) -> Usage {
    let tokens = |side: &str| count(&usage[format!("{side}_tokens")]);
    let detail = |side: &str, name: &str| count(&usage[format!("{side}_tokens_details")][name]);
    let own_key_cost =
        usage["cost_details"]["upstream_inference_cost"].as_f64().filter(|_| usage["is_byok"] == true);
    let cost = usage["cost"].as_f64().map(|cost| cost + own_key_cost.unwrap_or_default());
    let cost = cost.or(usage["cost_in_usd_ticks"].as_f64().map(|ticks| ticks * DOLLARS_A_TICK));
    Usage {
        input_tokens: tokens(input),
        // Some count thinking in the total alone.
        output_tokens: tokens(output).max(tokens("total").saturating_sub(tokens(input))),
        cached_tokens: detail(input, "cached_tokens").max(tokens("cached")).max(tokens("prompt_cache_hit")),
        cache_write_tokens: detail(input, "cache_write_tokens"),
        thinking_tokens: detail(output, "reasoning_tokens"),
        cost: cost.and_then(|cost| Dollars::try_from(cost).ok()),
        ..Usage::default()
    }
}
