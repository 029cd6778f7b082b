//! Finds a running Ollama.

use std::{sync::Arc, time::Duration};

use mountbus_protocol::picker::Ollama;
use serde_json::json;
use tokio::time::timeout;

use crate::inference::{Endpoint, Shared, probe};

pub const NAME: &str = "ollama";
/// The whole menu waits for it.
const PATIENCE: Duration = Duration::from_secs(2);

pub async fn find(shared: &Arc<Shared>) -> Option<Ollama> {
    let base_url = address();
    let provider = Arc::new(serde_json::from_value(json!({"base_url": base_url})).ok()?);
    let endpoint = Endpoint::open(NAME, &provider, shared).await.ok()?;
    let mut models = timeout(PATIENCE, probe::models(&endpoint)).await.ok()?.ok()?;
    models.retain(|model| can_chat(model));
    Some(Ollama { base_url, models })
}

/// A list of models says nothing but their names.
pub fn can_chat(model: &str) -> bool {
    !model.to_lowercase().contains("embed")
}

pub fn address() -> String {
    address_in(&std::env::var("OLLAMA_HOST").unwrap_or_default())
}

/// The variable may leave out its scheme, its host or its port. With a scheme, the usual port is the scheme's.
fn address_in(variable: &str) -> String {
    let variable = variable.trim().trim_matches(['"', '\'']);
    let (scheme, rest, usual_port) =
        variable.split_once("://").map_or(("http", variable, ":11434"), |(scheme, rest)| (scheme, rest, ""));
    let (place, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
    let (host, port) = match place.rfind(':') {
        Some(colon) if !place.ends_with(']') => place.split_at(colon),
        _ => (place, usual_port),
    };
    // These tell a server to listen everywhere.
    let host = if ["", "0.0.0.0", "[::]"].contains(&host) { "127.0.0.1" } else { host };
    format!("{scheme}://{host}{port}{}/v1", path.trim_end_matches('/').trim_end_matches("/v1"))
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_form_of_the_variable_gives_an_address() {
        for (variable, address) in [
            ("", "http://127.0.0.1:11434/v1"),
            ("0.0.0.0", "http://127.0.0.1:11434/v1"),
            (" \":9\" ", "http://127.0.0.1:9/v1"),
            ("[::1]", "http://[::1]:11434/v1"),
            ("box:9/", "http://box:9/v1"),
            ("https://box/llm/v1", "https://box/llm/v1"),
        ] {
            assert_eq!(super::address_in(variable), address);
        }
    }
}
