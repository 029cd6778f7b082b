use std::fs;

use mountbus::Code;
use mountbus_tests::{
    Chat, Folder, Gate, Link, Outcome, Provider, SESSIONS, Script, assert_mentions, eventually,
};
use serde_json::{Value, json};

use super::{IDENTITY, exported};

const HELLO: &str = "Hello Sam, I am Juno.";

async fn introduce(link: &Link) {
    link.ask(IDENTITY, "set", json!({"agentName": "Juno", "userName": "Sam"})).await;
}

async fn open(link: &Link) -> Value {
    link.ask(IDENTITY, "greet", json!({})).await["sessionId"].take()
}

async fn stage(link: &Link) -> Value {
    link.ask(IDENTITY, "get", json!({})).await["stage"].take()
}

#[tokio::test]
async fn two_clients_that_race_are_given_the_one_greeting() {
    let (mut chat, gate) = (Chat::on_disk().await, Gate::default());
    let server = chat.serve();
    introduce(&chat).await;
    chat.provider.will(Script::stream().wait(&gate).token(HELLO).finish());
    let (one, other) = (Link::socket(&server).await, Link::socket(&server).await);
    let (first, second) =
        (one.send(IDENTITY, "greet", json!({})).await, other.send(IDENTITY, "greet", json!({})).await);
    // These queue behind each link's `greet`.
    assert_eq!([stage(&one).await, stage(&other).await], ["introduced"; 2]);
    gate.open();

    let (first, second) = (first.reply().await, second.reply().await);
    assert_eq!(first, second);
    assert_eq!(chat.dialogue(first["sessionId"].as_str().unwrap()).await, [format!("complete: {HELLO}")]);
    assert_eq!((open(&one).await, stage(&one).await), (Value::Null, json!("greeted")));
    assert_eq!((chat.provider.requests().len(), chat.titles(json!({})).await), (1, vec!["Welcome".into()]));
}

#[tokio::test]
async fn a_kill_before_or_after_the_greeting_is_stored_still_gives_exactly_one() {
    let provider = Provider::start().await;
    let folder = Folder::using(&provider);
    provider.will(Script::stream().token("Hel").hang()).will(Script::says(HELLO));
    let server = folder.serve().await;
    let link = server.link().await;
    introduce(&link).await;
    let _asked = link.send(IDENTITY, "greet", json!({})).await;
    eventually("the request", async || provider.requests().len() == 1).await;
    server.kill().await;

    let without_the_flag = fs::read(folder.path("identities")).unwrap();
    let server = folder.serve().await;
    let session = open(&server.link().await).await;
    server.kill().await;

    // As it is after a kill between the two writes.
    folder.write("identities", without_the_flag);
    let server = folder.serve().await;
    assert_eq!(open(&server.link().await).await, session);
    server.kill().await;

    let server = folder.serve().await;
    let link = server.link().await;
    assert_eq!(open(&link).await, Value::Null);
    assert_eq!(link.titles(json!({})).await, ["Welcome"]);
    assert_eq!(link.dialogue(session.as_str().unwrap()).await, [format!("complete: {HELLO}")]);
    assert_eq!(provider.requests().len(), 2);
}

#[tokio::test]
async fn a_dead_provider_blocks_nothing_and_the_next_opening_tries_again() {
    let chat = Chat::with("providers.mock.max_retries = 0\n").await;
    introduce(&chat).await;
    let closed = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    chat.set("providers.mock.base_url", format!("http://{closed}/v1")).await;
    assert_eq!(chat.refusal(IDENTITY, "greet", json!({})).await.code, Code::ProviderUnreachable);
    chat.set("providers.mock.base_url", &*chat.provider.url).await;
    for fault in [Script::error(500, "down"), Script::stream().token("Hel").disconnect(), Script::says(" ")] {
        chat.provider.will(fault);
        chat.refusal(IDENTITY, "greet", json!({})).await;
    }
    assert_eq!((stage(&chat).await, chat.titles(json!({})).await), (json!("introduced"), vec![]));

    let gate = Gate::default();
    chat.provider.will(Script::stream().wait(&gate).token(HELLO).finish());
    let silent = chat.send(IDENTITY, "greet", json!({})).await;
    eventually("the request", async || chat.provider.requests().len() == 4).await;
    assert_eq!(chat.turn(json!({"text": "hi"})).await, Outcome::complete("re: hi"));
    gate.open();
    assert!(silent.reply().await["sessionId"].is_string());
    assert_eq!(stage(&chat).await, "greeted");
}

#[tokio::test]
async fn the_greeting_is_an_ordinary_message_and_its_instruction_is_nowhere() {
    let chat = Chat::on_disk().await;
    introduce(&chat).await;
    chat.provider.will(Script::stream().thinking("Greet me in two or three sentences").token(HELLO).finish());
    let session = open(&chat).await.as_str().unwrap().to_owned();
    assert_mentions(&chat.provider.last().system_prompt(), &["Juno", "Sam"]);
    assert_mentions(&chat.provider.last().prompt(), &["Greet me", "Juno", "Sam"]);
    assert_eq!(chat.ask(SESSIONS, "unread", json!({})).await, json!({"targets": {"system.agents": 1}}));

    assert_eq!(chat.follow_up(&session, "thanks").await, Outcome::complete("re: thanks"));
    let sent =
        ["user: (The user opens the chat.)".into(), format!("assistant: {HELLO}"), "user: thanks".into()];
    assert_eq!(chat.provider.last().dialogue(), sent);
    assert_eq!(chat.folder().files_holding("Greet me"), [""; 0]);

    let document = exported(&chat, &session, "json").await;
    let copy = chat.ask(SESSIONS, "import", json!({"document": document})).await["sessionId"].take();
    for copy in [copy.as_str().unwrap(), &chat.fork(&session, 2).await] {
        assert_eq!(chat.dialogue(copy).await, chat.dialogue(&session).await);
        assert_eq!(chat.transcript(copy).await["messages"][0]["unprompted"], "greeting");
    }
}

#[tokio::test]
async fn it_is_due_once_after_each_first_run_that_is_not_skipped() {
    let chat = Chat::start().await;
    assert_eq!(open(&chat).await, Value::Null);
    assert_eq!(chat.ask(IDENTITY, "skip", json!({})).await, json!({"stage": "skipped"}));
    assert_eq!(open(&chat).await, Value::Null);
    introduce(&chat).await;
    assert_eq!(open(&chat.as_user("ann")).await, Value::Null);
    let first = open(&chat).await;
    chat.ask(SESSIONS, "delete", json!({"sessionId": first})).await;
    introduce(&chat).await;
    assert_eq!(open(&chat).await, Value::Null);

    assert_eq!(chat.ask(IDENTITY, "reset", json!({})).await, json!({"stage": "new"}));
    introduce(&chat).await;
    assert!(open(&chat).await.is_string());
    assert_eq!(chat.provider.requests().len(), 2);
}
