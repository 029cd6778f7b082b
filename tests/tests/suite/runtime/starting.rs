//! The runtime inside a host program: any executor or none, beside another runtime, under the host's tracing.

use std::{io, sync::Arc};

use mountbus::{App, Code, Runtime};
use mountbus_tests::{Link, assert_mentions};
use parking_lot::Mutex;
use serde_json::json;

use super::probe::{Log, Probe, add, start};

/// It uses none of tokio's timers, because a plain `fn main` has none.
async fn check_runs() {
    let (mut app, log) = (App::builder().start().await.unwrap(), Log::default());
    let bus = app.bus();
    app.serve("127.0.0.1:0").unwrap();
    Probe::at(&bus, "probe", &log).await.unwrap();
    assert_eq!(bus.ask("probe", "add", 2u64).await, Ok(2u64));

    let prompt = br#"{"id":1,"to":"system.agents","op":"$prompt","payload":{"text":"hi","target":"probe"}}"#;
    let frames: Vec<String> = futures::StreamExt::collect(bus.receive(prompt)).await;
    assert_mentions(frames.last().unwrap(), &["done", "no_model"]);
    app.shutdown().await;
    assert_eq!(log.lines(), ["probe stopped at 2"]);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn it_starts_under_tokio() {
    check_runs().await;
}

#[test]
fn it_starts_in_an_actix_system_and_leaves_that_running() {
    actix::System::new().block_on(async {
        check_runs().await;
        assert_eq!(actix::spawn(async { 7 }).await.unwrap(), 7);
    });
}

#[test]
fn it_starts_from_a_plain_function() {
    Runtime::start().unwrap().block_on(check_runs());
}

#[tokio::test]
async fn two_runtimes_share_a_process_and_nothing_else() {
    let ((first_runtime, first, first_log), (_second_runtime, second, _)) = (start().await, start().await);
    assert_eq!((add(&first, "probe", 1).await, add(&second, "probe", 2).await), (Ok(1), Ok(2)));
    drop(first_runtime);
    assert_eq!(first_log.lines(), ["probe stopped at 1"]);
    assert_eq!(add(&first, "probe", 1).await.unwrap_err().code, Code::Unavailable);
    assert_eq!(add(&second, "probe", 2).await, Ok(4));
}

/// Keeps only the probe's own lines: the subscriber is the whole process's, and every other test logs to it too.
#[derive(Clone, Default)]
struct HandlerLines(Arc<Mutex<String>>);

impl io::Write for HandlerLines {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        let text = String::from_utf8_lossy(line);
        if text.contains("in the handler") {
            self.0.lock().push_str(&text);
        }
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[tokio::test]
async fn a_frames_span_follows_it_from_actor_to_actor_under_the_hosts_subscriber() {
    let (_runtime, bus, log) = start().await;
    let lines = HandlerLines::default();
    let writer = lines.clone();
    tracing_subscriber::fmt()
        .with_writer(move || writer.clone())
        .try_init()
        .expect("mountbus sets no subscriber");
    Probe::at(&bus, "other", &log).await.unwrap();
    Link::direct(bus).send_as("traced", "probe", "caller_seen_by", json!("other")).await.reply().await;
    assert_mentions(&lines.0.lock(), &[r#"frame{id="traced" to="probe" op="caller_seen_by" user=local}"#]);
}
