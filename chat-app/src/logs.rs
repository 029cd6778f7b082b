//! The host's recent log lines, as a mount.

use std::{collections::VecDeque, io, sync::Arc};

use mountbus_protocol::Effect;
use mountbus_runtime::{Bus, Result};
use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use tracing::{Level, Metadata, Subscriber, level_filters::LevelFilter};
use tracing_subscriber::{Layer, filter::Targets, fmt::MakeWriter, registry::LookupSpan};

/// Of each kind, so that chatter never pushes out an error.
const MAX_LINES: usize = 2000;
const MAX_LINE_BYTES: usize = 2000;
const SHOWN_LINES: usize = 30;
/// Below warnings, these log what is sent and received, keys and all. `rmcp` does so at every level.
const CHATTY: [&str; 4] = ["agent_client_protocol", "async_nats", "h2", "zbus"];

/// Keeps a program's latest `tracing` events in memory, so that a chat can look for why something failed.
///
/// ```
/// use mountbus::RecentLogs;
/// use tracing_subscriber::prelude::*;
///
/// # let runtime = mountbus::Runtime::start()?;
/// # let bus = runtime.bus();
/// # runtime.block_on(async {
/// let logs = RecentLogs::default();
/// tracing_subscriber::registry().with(logs.layer(tracing::Level::INFO)).init();
/// logs.mount(&bus, "shop.logs").await
/// # })?;
/// # Ok::<(), mountbus::Error>(())
/// ```
#[derive(Clone, Default)]
pub struct RecentLogs(Arc<Mutex<Kept>>);

#[derive(Default)]
struct Kept {
    written: u64,
    problems: Lines,
    others: Lines,
}

/// Each with its place among all lines.
type Lines = VecDeque<(u64, Arc<str>)>;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
struct Search {
    /// Words that must all be in a line, in any letter case.
    text: String,
    /// Only warnings and errors.
    only_problems: bool,
    /// By default 30.
    limit: Option<usize>,
}

impl RecentLogs {
    /// Records the events at this level and above, with their fields and spans.
    pub fn layer<S>(&self, level: Level) -> impl Layer<S> + use<S>
    where
        S: Subscriber + for<'span> LookupSpan<'span>,
    {
        let cap = |library| (library, LevelFilter::WARN.min(level.into()));
        let targets = Targets::new()
            .with_default(level)
            .with_targets(CHATTY.map(cap))
            .with_target("rmcp", LevelFilter::OFF);
        let writer = Writer { logs: self.clone(), is_problem: false };
        tracing_subscriber::fmt::layer().with_ansi(false).with_writer(writer).with_filter(targets)
    }

    /// Whoever reaches the mount reads every line.
    pub async fn mount(&self, bus: &Bus, at: &str) -> Result<()> {
        let (shown, searched) = (self.clone(), self.clone());
        let latest = move || {
            let [problems, lines] = [true, false]
                .map(|only_problems| shown.search(&Search { only_problems, ..Search::default() }));
            json!({"latestWarningsAndErrors": problems, "latestLines": lines})
        };
        let search = move |query: Search| std::future::ready(Result::<_>::Ok(searched.search(&query)));
        let about = "Searches the program's recent log lines, the newest first.";
        bus.expose(at).state(latest).op("search", Effect::Read, about, search).await
    }

    fn search(&self, Search { text, only_problems, limit }: &Search) -> Vec<Arc<str>> {
        let mut lines: Vec<_> = {
            let kept = self.0.lock();
            kept.problems.iter().chain(kept.others.iter().filter(|_| !only_problems)).cloned().collect()
        };
        lines.sort();
        let text = text.to_lowercase();
        let has_words = |line: &Arc<str>| {
            let line = line.to_lowercase();
            text.split_whitespace().all(|word| line.contains(word))
        };
        lines
            .into_iter()
            .rev()
            .map(|(_, line)| line)
            .filter(has_words)
            .take(limit.unwrap_or(SHOWN_LINES))
            .collect()
    }
}

#[derive(Clone)]
struct Writer {
    logs: RecentLogs,
    is_problem: bool,
}

impl MakeWriter<'_> for Writer {
    type Writer = Self;

    fn make_writer(&self) -> Self {
        self.clone()
    }

    fn make_writer_for(&self, event: &Metadata<'_>) -> Self {
        Self { is_problem: *event.level() <= Level::WARN, ..self.clone() }
    }
}

impl io::Write for Writer {
    /// The formatter writes each event at once.
    fn write(&mut self, event: &[u8]) -> io::Result<usize> {
        let line = String::from_utf8_lossy(&event[..event.len().min(MAX_LINE_BYTES)]).trim_end().into();
        let kept = &mut *self.logs.0.lock();
        kept.written += 1;
        let lines = if self.is_problem { &mut kept.problems } else { &mut kept.others };
        lines.push_front((kept.written, line));
        lines.truncate(MAX_LINES);
        Ok(event.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
