//! Setting a model up, and what becomes of a key.

mod connect;
// Elsewhere there is only one keychain, and it is the real one.
#[cfg(target_os = "linux")]
mod keychain;
mod terminal;

use mountbus_tests::Provider;
use serde_json::{Value, json};

const KEY: &str = "k-4f9a1c77e2b0";

async fn locked_provider() -> Provider {
    let provider = Provider::start().await;
    provider.require_key(KEY);
    provider
}

fn as_work(provider: &Provider, key: &str) -> Value {
    json!({"provider": " Work", "baseUrl": provider.url, "key": key})
}
