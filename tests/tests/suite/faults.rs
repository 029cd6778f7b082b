//! A turn has exactly one `done`, whatever fails beneath it.

use futures::{StreamExt, stream};
use mountbus::{
    Code, Streamed, actor,
    protocol::{
        Activity,
        inference::{Chosen, Completion},
    },
};
use mountbus_tests::{
    AGENTS, Chat, End, Folder, INFERENCE, Outcome, Process, Provider, SESSIONS, Script, Server, assert_error,
    binary,
};
use serde_json::json;

struct FaultyInference;

#[actor]
impl FaultyInference {
    #[op(write)]
    fn complete(&self, completion: Completion) -> Streamed<Chosen, Activity> {
        assert!(!completion.messages.last().unwrap().text.ends_with("at once"), "as asked");
        let chosen = serde_json::from_value(json!({"model": "faulty/model"})).unwrap();
        let half = stream::iter([Ok(Activity::Token { text: "half".into() })]);
        Streamed::new(chosen, half.chain(stream::poll_fn(|_| panic!("as asked"))))
    }
}

#[tokio::test]
async fn a_panic_beneath_a_turn_ends_it_and_frees_its_session() {
    let chat = Chat::start().await;
    let session = chat.begin("one").await;
    chat.bus().mount(INFERENCE, || FaultyInference).system().replace().await.unwrap();
    for (prompt, kept) in [("at once", ""), ("in mid-reply", "half")] {
        chat.follow_up(&session, prompt).await.assert_failed(kept, Code::Panicked, &[INFERENCE, "as asked"]);
    }
    assert_eq!(
        chat.dialogue(&session).await[2..],
        ["user: at once", "error: ", "user: in mid-reply", "error: half"]
    );
}

#[tokio::test]
async fn a_model_that_never_stops_is_cut_off() {
    let (chat, piece) = (Chat::start().await, "x".repeat(1 << 20));
    chat.provider.will((0..18).fold(Script::stream(), |script, _| script.token(&piece)).hang());
    assert_eq!(chat.turn(json!({"text": "hi"})).await.reason, "length");
    assert_eq!(chat.provider.end_of(0).await, End::ClosedByClient);
}

/// More than any file may hold under `serve_with_little_room`, whether the shell counts 512 or 1,024 bytes a block.
const TOO_MUCH: usize = 5 << 20;

/// A limit on the size of its files fails its writes as a full disk would.
async fn serve_with_little_room(folder: &Folder) -> Server {
    let script = r#"trap '' XFSZ; ulimit -f 4096; exec "$0" serve --listen 127.0.0.1:0 --home "$1""#;
    let (program, home) = (binary("mountbus"), folder.path(""));
    folder
        .owned_by(Process::spawn(
            "/bin/sh",
            &["-c", script, program.to_str().unwrap(), home.to_str().unwrap()],
            &[],
        ))
        .await
}

#[tokio::test]
async fn a_prompt_that_the_disk_refuses_is_never_acknowledged_or_run() {
    let provider = Provider::start().await;
    let folder = Folder::using(&provider);
    let server = serve_with_little_room(&folder).await;
    let link = server.link().await;
    let session = link.begin("one").await;
    let refused =
        link.refusal(AGENTS, "$prompt", json!({"sessionId": session, "text": "x".repeat(TOO_MUCH)})).await;
    assert_error(&refused, Code::Storage, &["journal"]);
    assert_eq!(link.follow_up(&session, "two").await, Outcome::complete("re: two"));
    assert_eq!(provider.requests().len(), 2);

    server.kill().await;
    let server = folder.serve().await;
    assert_eq!(
        server.link().await.dialogue(&session).await,
        ["user: one", "complete: re: one", "user: two", "complete: re: two"]
    );
}

#[tokio::test]
async fn a_reply_that_the_disk_refuses_fails_its_turn_and_the_store_recovers() {
    let provider = Provider::start().await;
    let folder = Folder::using(&provider);
    let server = serve_with_little_room(&folder).await;
    let link = server.link().await;
    provider.will(Script::says(&"x".repeat(TOO_MUCH)));
    let mut turn = link.prompt(json!({"text": "one"})).await;
    assert_error(&turn.outcome().await.error.unwrap(), Code::Storage, &["journal"]);
    link.ask(SESSIONS, "delete", json!({"sessionId": turn.session()})).await;
    assert_eq!(link.turn(json!({"text": "two"})).await, Outcome::complete("re: two"));
    server.stop().await;
}
