//! The four readers of a provider's stream, and the tags around thinking.

use mountbus::Code;
use mountbus_tests::{Folder, Format, INFERENCE, Link, Outcome, Provider, Reply, Script, Server, token};
use proptest::{
    collection::vec,
    prelude::*,
    sample::{Index, select},
};
use serde_json::{Value, json};

use super::{
    assert_unharmed, check_async,
    inputs::{Graft, any_json, damage, damaged, grafted, grafts},
};

struct Reading {
    provider: Provider,
    server: Server,
    link: Link,
    _folder: Folder,
}

impl Reading {
    async fn of(format: Format) -> Self {
        let (provider, folder) = (Provider::start().await, Folder::empty());
        let settings = format!("providers.mock.kind = {:?}\nproviders.mock.max_retries = 0", format.kind());
        folder.write("config.toml", provider.settings() + &settings);
        let server = folder.serve_confined(1024).await;
        Self { provider, link: server.link().await, server, _folder: folder }
    }

    /// The reply, and its calls and seals.
    async fn read(&self, writes: impl IntoIterator<Item = impl Into<Vec<u8>>>) -> (Outcome, Vec<Value>) {
        self.provider.will(writes.into_iter().fold(Script::stream(), Script::write));
        let completion = json!({"messages": [{"role": "user", "text": "hi"}]});
        let mut reply = self.link.send(INFERENCE, "complete", completion).await;
        let outcome = reply.outcome().await;
        assert!(outcome.error.as_ref().is_none_or(|error| error.code != Code::Panicked), "{outcome:?}");
        (outcome, [reply.all_of("tool_call"), reply.all_of("seal")].concat())
    }
}

fn with_grafts(stream: &str, grafts: &[Graft]) -> String {
    let event = |line: &str| serde_json::from_str::<Value>(line.strip_prefix("data: ")?).ok();
    let events = grafted(stream.lines().filter_map(event).collect(), grafts);
    let mut events = events.as_array().into_iter().flatten();
    let replace = |line: &str| match event(line) {
        Some(_) => events.next().map_or_else(String::new, |event| format!("data: {event}\n")),
        None => line.into(),
    };
    stream.split_inclusive('\n').map(replace).collect()
}

async fn the_same_however_it_is_cut(format: Format) {
    let reading = Reading::of(format).await;
    let words = || "[a-c][a-c \n\"é🙂]{0,8}";
    let replies = (words(), words(), vec(any_json(), 0..3));
    check_async(
        100,
        (replies, grafts(), damage(), vec(any::<Index>(), 1..12)),
        async |(reply, grafts, damage, cuts)| {
            let (thinking, text, arguments) = reply;
            let calls: Vec<_> = arguments.iter().map(|value| ("add", json!({"value": value}))).collect();
            let body =
                damaged(with_grafts(&format.stream(&Reply::new(&thinking, &text, &calls)), &grafts), &damage);
            let whole = reading.read([&body[..]]).await;
            if grafts.is_empty() && damage.is_empty() {
                assert_eq!(
                    [&*whole.0.reason, &whole.0.thinking, &whole.0.text],
                    ["complete", &thinking, &text]
                );
                let read = whole
                    .1
                    .iter()
                    .filter(|part| part["kind"] == "tool_call")
                    .map(|call| &call["arguments"]["value"]);
                assert!(read.eq(&arguments), "{whole:?}");
            }
            let mut cuts: Vec<_> =
                cuts.iter().map(|cut| cut.index(body.len() + 1)).chain([0, body.len()]).collect();
            cuts.sort_unstable();
            let pieces = cuts.windows(2).map(|ends| &body[ends[0]..ends[1]]);
            assert_eq!(
                reading.read(pieces).await,
                whole,
                "{:?} cut at {cuts:?}",
                String::from_utf8_lossy(&body)
            );
        },
    );
    assert_unharmed(reading.server).await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn chat_completions() {
    the_same_however_it_is_cut(Format::ChatCompletions).await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn messages() {
    the_same_however_it_is_cut(Format::Messages).await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn responses() {
    the_same_however_it_is_cut(Format::Responses).await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn gemini() {
    the_same_however_it_is_cut(Format::Gemini).await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn think_tags_are_found_whatever_the_deltas() {
    let reading = Reading::of(Format::ChatCompletions).await;
    let mut deltas = ["<think>", "</think>", "<", "</", "think>", "\n", " ", "é"].map(String::from).to_vec();
    deltas.push(" ".repeat(300));
    check_async(150, vec(select(deltas), 1..8), async |deltas| {
        let ending = || "data: [DONE]\n\n".to_owned();
        let whole = reading.read([token(&deltas.concat()), ending()]).await;
        assert_eq!(reading.read(deltas.iter().map(|delta| token(delta)).chain([ending()])).await, whole);
    });
    assert_unharmed(reading.server).await;
}
