use mountbus_protocol::local::{Installed, Offer};

pub const RECOMMENDED: &str = "local/Qwen/Qwen3-1.7B-GGUF";

/// Model, title, summary and size. Both are their makers' own files, under the Apache licence.
const OFFERS: [(&str, &str, &str, u64); 2] = [
    (
        RECOMMENDED,
        "Qwen3 1.7B",
        "Quick on a laptop. It thinks and calls tools, in about 3 GB of memory.",
        1_834_000_000,
    ),
    (
        "local/Qwen/Qwen3-4B-GGUF",
        "Qwen3 4B",
        "Better answers and tool calls, more slowly. It needs about 4 GB of memory.",
        2_497_000_000,
    ),
];

pub fn all(installed: &[Installed]) -> Vec<Offer> {
    let offer = |(model, title, summary, about_bytes): (&str, &str, &str, u64)| Offer {
        model: model.into(),
        title: title.into(),
        summary: summary.into(),
        about_bytes,
        licence: "apache-2.0".into(),
        installed: installed.iter().any(|installed| installed.model.eq_ignore_ascii_case(model)),
    };
    OFFERS.map(offer).into()
}
