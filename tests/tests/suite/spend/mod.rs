//! Prices, the count of what was spent, and caps.

mod caps;
mod counting;

use mountbus_tests::{INFERENCE, Link, Script};
use serde_json::{Value, json};

/// A token in costs a ten-thousandth of a cent, and a token out a tenth of a cent.
const PRICED: &str = "spend.prices = [{ model = \"mock/*\", input = 1, output = 1000, cached = 0.1 }]\n";

fn reporting(script: Script, usage: Value) -> Script {
    script.write(format!("data: {}\n\n", json!({"choices": [], "usage": usage}))).finish()
}

fn using(input: u64, output: u64) -> Script {
    reporting(Script::stream().token("ok"), json!({"prompt_tokens": input, "completion_tokens": output}))
}

async fn report(link: &Link, query: Value) -> Value {
    link.ask(INFERENCE, "usage.get", query).await
}

async fn total(link: &Link) -> Value {
    report(link, json!({})).await["total"].take()
}
