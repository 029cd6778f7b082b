//! The program's log, on standard error: `MOUNTBUS_LOG` says how much, and `MOUNTBUS_LOG_FORMAT` in which form.

use std::{
    env,
    fmt::Display,
    io,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
};

use mountbus::{Code, Error, Result};
use tracing::level_filters::LevelFilter;
use tracing_subscriber::{filter::Targets, fmt, prelude::*};

use super::output::note;

/// Of the lines that are written whatever the level.
const ALWAYS: &str = "mountbus::always";

static IS_JSON: AtomicBool = AtomicBool::new(false);

pub fn start() -> Result<()> {
    let parse_format = |format: &str| ["text", "json"].contains(&format).then_some(format == "json");
    let is_json = setting("MOUNTBUS_LOG_FORMAT", "text or json", parse_format)?.unwrap_or(false);
    let level =
        setting("MOUNTBUS_LOG", "off, error, warn, info, debug or trace", |level| level.parse().ok())?;
    let level = level.unwrap_or(LevelFilter::WARN);
    // Libraries log what they send and receive, keys and all. The failures of these two reach the log through ours.
    let targets = Targets::new().with_default(level.min(LevelFilter::WARN)).with_targets([
        ("rmcp", LevelFilter::OFF),
        ("async_nats", LevelFilter::OFF),
        ("mountbus", level),
    ]);
    let lines = fmt::layer().with_writer(io::stderr);
    if is_json {
        let lines = lines.json().flatten_event(true).with_span_list(false);
        tracing_subscriber::registry()
            .with(lines)
            .with(targets.with_target(ALWAYS, LevelFilter::INFO))
            .init();
        std::panic::set_hook(Box::new(|panic| tracing::error!(target: ALWAYS, "{panic}")));
    } else {
        tracing_subscriber::registry().with(lines).with(targets).init();
    }
    IS_JSON.store(is_json, Relaxed);
    Ok(())
}

fn setting<T>(variable: &str, choices: &str, parse: impl Fn(&str) -> Option<T>) -> Result<Option<T>> {
    let typed = env::var_os(variable).unwrap_or_default().to_string_lossy().trim().to_lowercase();
    let refusal = || Error::new(Code::BadConfig, format_args!("{variable} must be {choices}"));
    (!typed.is_empty()).then(|| parse(&typed).ok_or_else(refusal)).transpose()
}

/// What a server tells whoever has started it.
pub fn announce(text: impl Display) {
    if IS_JSON.load(Relaxed) { tracing::info!(target: ALWAYS, "{text}") } else { note(text) }
}

/// Why the program is ending.
pub fn fatal(error: &Error) {
    if IS_JSON.load(Relaxed) {
        tracing::error!(target: ALWAYS, code = %error.code, "{error}");
    } else {
        note(format_args!("error ({}): {error}", error.code));
    }
}
