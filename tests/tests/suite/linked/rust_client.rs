//! `Remote`, and the example that uses it.

use futures::StreamExt;
use mountbus::{
    Code, Remote, Streamed,
    protocol::{
        agents::{self, PROMPT, Prompt},
        mounts::{self, Change},
    },
};
use mountbus_tests::{Chat, Folder, Outcome, Process, Script, assert_error, binary, eventually, soon};
use serde_json::{Value, json};

use super::{served, until_mounted};
use crate::runtime::probe::{self, Log, Probe};

#[tokio::test]
async fn it_calls_streams_subscribes_and_cancels() {
    let (chat, server) = served().await;
    let log = Log::default();
    Probe::at(&chat.bus(), "probe", &log).await.unwrap();
    let refused = Remote::connect(&server.url, "wrong").await.err().unwrap();
    assert_error(&refused, Code::Unauthorized, &["token"]);
    let remote = Remote::connect(&server.url, &server.token).await.unwrap();
    assert_eq!(remote.ask("probe", "add", 2).await, Ok(2));
    assert_eq!(remote.ask::<_, Value, _>("prob", "add", 2).await.unwrap_err().code, Code::NoSuchMount);

    let counted: Streamed<String, u64> = remote.stream("probe", "count", "end").await.unwrap();
    assert_eq!(counted.collect::<Vec<_>>().await, [Ok(1), Ok(2), Ok(3)]);
    let mut changes = remote.subscribe::<Change>(mounts::MOUNT).await.unwrap();
    Probe::at(&chat.bus(), "other", &log).await.unwrap();
    while &*changes.next().await.unwrap().unwrap().mount != "other" {}

    let reading = remote.ask::<_, Value, _>("probe", "read_forever", ());
    log.until("reading").await;
    drop(reading);
    log.until("dropped").await;
}

#[tokio::test]
async fn dropping_a_turns_stream_leaves_the_turn_running() {
    let (chat, server) = served().await;
    let (remote, gate) =
        (Remote::connect(&server.url, &server.token).await.unwrap(), mountbus_tests::Gate::default());
    chat.provider.will(Script::stream().token("one ").wait(&gate).token("two").finish());
    let prompt = Prompt { text: "go".into(), ..Prompt::default() };
    let turn = remote.stream(agents::MOUNT, PROMPT, prompt).await.unwrap().ack.turn_id;
    remote.ask::<_, Value, _>(agents::MOUNT, "$ping", ()).await.unwrap();
    gate.open();
    let mut resumed = chat.send(agents::MOUNT, "$resume", json!({"turnId": turn})).await;
    assert_eq!(resumed.outcome().await, Outcome::complete("one two"));
}

#[tokio::test]
async fn what_is_offered_follows_what_comes_and_goes_and_nothing_else_is() {
    let ((chat, server), (_runtime, bus, log)) = (served().await, probe::start().await);
    let remote = Remote::connect(&server.url, &server.token).await.unwrap();
    Probe::at(&bus, "secret", &log).await.unwrap();
    Probe::at(&bus, "mcp.mine", &log).await.unwrap();
    assert_error(&remote.offer(&bus, "mcp").await.unwrap_err(), Code::Forbidden, &["reserved"]);
    remote.offer(&bus, "probe").await.unwrap();
    Probe::at(&bus, "probe.child", &log).await.unwrap();
    until_mounted(&chat, "probe.child", true).await;
    chat.ask("probe.child", "add", json!(5)).await;
    let tree = &chat.ask("probe", "$snapshot", json!(null)).await["snapshotTree"];
    assert_eq!(json!([tree["state"], tree["children"][0]["state"]]), json!([{"total": 0}, {"total": 5}]));
    assert_eq!(chat.refusal("secret", "add", json!(1)).await.code, Code::NoSuchMount);

    bus.unmount("probe.child").await.unwrap();
    until_mounted(&chat, "probe.child", false).await;
    drop(remote);
    until_mounted(&chat, "probe", false).await;
}

struct Firehose;

#[mountbus::actor]
impl Firehose {
    /// Its second item is more than the server would even read.
    #[op(read)]
    fn spray(&self) -> Streamed<(), String> {
        Streamed::new((), futures::stream::iter([1, 33 << 20, 1]).map(|bytes| Ok("x".repeat(bytes))))
    }
}

#[tokio::test]
async fn an_item_that_is_too_large_ends_its_stream_and_is_not_skipped() {
    let ((chat, server), (_runtime, bus, _)) = (served().await, probe::start().await);
    bus.mount("firehose", || Firehose).await.unwrap();
    let remote = Remote::connect(&server.url, &server.token).await.unwrap();
    remote.offer(&bus, "firehose").await.unwrap();
    let mut stream = chat.send("firehose", "spray", json!(null)).await;
    assert_eq!(stream.item().await, "x");
    stream.outcome().await.assert_failed("", Code::TooLarge, &["16 MiB"]);
}

#[tokio::test]
async fn the_example_is_mounted_again_when_the_server_returns_and_goes_when_it_is_killed() {
    let mut chat = Chat::on_disk().await;
    chat.serve();
    let home = chat.folder().path("");
    let till = Process::spawn(binary("till"), &["--home", home.to_str().unwrap()], &[]);
    until_mounted(&chat, "till", true).await;
    assert_eq!(chat.ask("till", "ring_up", json!({"item": "cup", "cents": 300})).await, 300);

    let mut chat = chat.restart().await;
    chat.serve();
    until_mounted(&chat, "till", true).await;
    assert_eq!(chat.ask("till", "ring_up", json!({"item": "pot", "cents": 900})).await, 1200);
    till.kill().await;
    until_mounted(&chat, "till", false).await;
}

#[tokio::test]
async fn a_call_with_no_link_fails_at_once_and_works_again_after_it_returns() {
    let folder = Folder::empty();
    let server = folder.serve().await;
    let remote = Remote::attach(folder.home()).await.unwrap();
    let mut changes = remote.subscribe::<Value>("system.config").await.unwrap();
    server.kill().await;
    assert_eq!(soon("the end", changes.next()).await.unwrap().unwrap_err().code, Code::Unavailable);
    let ping = async || remote.ask::<_, Value, _>(mounts::MOUNT, "$ping", ()).await;
    assert!(ping().await.unwrap_err().retryable);
    let _server = folder.serve().await;
    eventually("the link", async || ping().await.is_ok()).await;
}
