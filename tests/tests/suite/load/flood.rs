//! Ten times what is allowed: the rest is told `overloaded`, others are served meanwhile, and all is well afterwards.

use futures::{SinkExt, StreamExt};
use mountbus::{Announcement, Client, Code, actor};
use mountbus_tests::{
    AGENTS, Chat, Exchange, Folder, Gate, Link, Outcome, Provider, SESSIONS, Script, assert_error,
    assert_mentions, eventually, soon,
};
use serde_json::{Value, json};
use tokio::net::TcpListener;

use super::{
    as_user, assert_served,
    raw::{Raw, TEXT, message_head},
};

/// Of turns, links, and subscriptions to a mount, for a user who is not the owner; and of a host's mailbox.
const CAPACITY: usize = 1024;

/// Sends nine times the capacity more, a capacity at once.
async fn assert_all_refused(
    link: &Link,
    capacity: usize,
    (to, op, payload): (&str, &str, Value),
    fact: &str,
) {
    for _ in 0..9 * capacity / CAPACITY {
        let mut sent = Vec::new();
        for _ in 0..CAPACITY {
            sent.push(link.send(to, op, payload.clone()).await);
        }
        for request in sent {
            let refusal = request.refusal().await;
            assert_error(&refusal, Code::Overloaded, &[fact]);
            assert!(refusal.retryable);
        }
    }
}

/// The links are those that the turns are watched on.
async fn fill_with_turns(
    user: &Announcement,
    provider: &Provider,
    gate: &Gate,
    turns: usize,
) -> (Vec<Link>, Vec<Exchange>) {
    rlimit::increase_nofile_limit(65_536).unwrap();
    let (mut links, mut running) = (Vec::new(), Vec::new());
    // No faster than the provider takes connections.
    for _ in 0..turns / 64 {
        let link = Link::socket(user).await;
        for _ in 0..64 {
            provider.will(Script::stream().token("begun").wait(gate).finish());
            running.push(link.send(AGENTS, "$prompt", json!({"text": "hi"})).await);
        }
        for turn in running.iter_mut().rev().take(64) {
            turn.until_text("begun").await;
        }
        links.push(link);
    }
    (links, running)
}

async fn flood_of_prompts(user: Option<&str>, capacity: usize) {
    let (provider, gate) = (Provider::start().await, Gate::default());
    let folder = Folder::using(&provider);
    let server = folder.serve().await;
    let owner = &server.announcement;
    let flooder = if let Some(user) = user { as_user(owner, user).await } else { owner.clone() };
    let (links, running) = fill_with_turns(&flooder, &provider, &gate, capacity).await;
    let fact = format!("{capacity} turns");
    assert_all_refused(&links[0], capacity, (AGENTS, "$prompt", json!({"text": "hi"})), &fact).await;
    assert_eq!(provider.requests().len(), capacity);
    if user.is_some() {
        assert_served(owner).await;
    }
    println!(
        "{capacity} turns, and nine times as many refused: {} MB at most",
        server.process.peak_memory() / 1_000_000
    );

    gate.open();
    for mut turn in running {
        assert_eq!(turn.outcome().await, Outcome::complete("begun"));
    }
    assert_served(&flooder).await;
}

#[tokio::test]
async fn a_users_prompts() {
    flood_of_prompts(Some("ann"), CAPACITY).await;
}

#[tokio::test]
#[ignore = "it needs 17,000 descriptors, and minutes on a debug build"]
async fn the_whole_servers_prompts() {
    flood_of_prompts(None, 16_384).await;
}

struct Turnstile(Gate);

/// Lets nobody through until it is opened.
#[actor]
impl Turnstile {
    #[op(read, deadline_secs = 600)]
    async fn pass(&self) {
        self.0.opened().await;
    }
}

#[tokio::test]
async fn calls_to_one_mount() {
    let (mut chat, gate) = (Chat::start().await, Gate::default());
    let (server, shut) = (chat.serve(), gate.clone());
    chat.bus().mount("turnstile", move || Turnstile(shut.clone())).await.unwrap();
    let (link, mut held) = (Link::socket(&server).await, Vec::new());
    for _ in 0..CAPACITY {
        held.push(link.send("turnstile", "pass", json!(null)).await);
    }
    assert_all_refused(&link, CAPACITY, ("turnstile", "pass", json!(null)), "turnstile").await;
    assert_served(&server).await;
    gate.open();
    for call in held {
        call.reply().await;
    }
    link.ask("turnstile", "pass", json!(null)).await;
}

#[tokio::test]
async fn a_socket_that_is_full_stays_open_however_its_frames_are_cut() {
    let (mut chat, gate) = (Chat::start().await, Gate::default());
    let server = chat.serve();
    let mut client = Raw::socket(&as_user(&server, "ann").await).await.unwrap();
    let message = |frame: Value| {
        let frame = frame.to_string().into_bytes();
        [message_head(TEXT, frame.len() as u64), frame].concat()
    };
    for number in 0..8 {
        let (mount, shut) = (format!("turnstile{number}"), gate.clone());
        chat.bus().mount(&mount, move || Turnstile(shut.clone())).await.unwrap();
        let call =
            |id| message(json!({"id": number * CAPACITY + id, "to": mount, "op": "pass", "payload": null}));
        client.write((0..CAPACITY).flat_map(call).collect::<Vec<_>>()).await;
    }
    assert_mentions(&client.until("128 MiB").await, &["overloaded", "128 MiB"]);

    // The room that the frames took while they were arriving is free again, so these take it.
    for id in 0..32 {
        client.write(message(json!({"id": format!("more{id}"), "to": "turnstile7", "op": "pass"}))).await;
        Link::post(&server).ask(AGENTS, "$ping", json!(null)).await;
    }
    let ping = message(json!({"id": "last", "to": AGENTS, "op": "$ping"}));
    for piece in ping.chunks(20) {
        client.write(piece).await;
        Link::post(&server).ask(AGENTS, "$ping", json!(null)).await;
    }
    assert_mentions(&client.until("$reply").await, &["$reply"]);
    gate.open();
}

#[tokio::test]
async fn a_client_says_why_its_socket_was_closed() {
    let (mut chat, listener) = (Chat::start().await, TcpListener::bind("127.0.0.1:0").await.unwrap());
    let server = Announcement { url: format!("http://{}", listener.local_addr().unwrap()), ..chat.serve() };
    tokio::spawn(async move {
        let mut socket = tokio_tungstenite::accept_async(listener.accept().await.unwrap().0).await.unwrap();
        socket.next().await.unwrap().unwrap();
        let full = mountbus::Error::new(Code::Overloaded, "no room").retryable();
        socket.send(mountbus::protocol::Answer::Error(full).to_json(None).into()).await.unwrap();
    });
    let client = Client::connect(&server).await.unwrap();
    let refusal = client.send(AGENTS, "$ping", ()).await.unwrap().next().await.err().unwrap();
    assert_error(&refusal, Code::Overloaded, &["closed", "no room"]);
    assert!(!refusal.retryable);
}

#[tokio::test]
async fn a_client_reads_while_it_cannot_write() {
    let (mut chat, listener) = (Chat::start().await, TcpListener::bind("127.0.0.1:0").await.unwrap());
    let server = Announcement { url: format!("http://{}", listener.local_addr().unwrap()), ..chat.serve() };
    // More than the sockets' buffers hold, in each direction.
    let (large, count) = ("x".repeat(4 << 20), 8);
    let stale = json!({"id": "gone", "op": "$reply", "payload": large}).to_string();
    tokio::spawn(async move {
        let mut socket = tokio_tungstenite::accept_async(listener.accept().await.unwrap().0).await.unwrap();
        for _ in 0..count {
            socket.send(stale.as_str().into()).await.unwrap();
        }
        while let Some(Ok(request)) = socket.next().await {
            let request: Value = serde_json::from_slice(&request.into_data()).unwrap();
            let reply = json!({"id": request["id"], "op": "$reply", "payload": "read"});
            socket.send(reply.to_string().into()).await.unwrap();
        }
    });
    let client = Client::connect(&server).await.unwrap();
    let asks = (0..count).map(|_| client.ask::<_, String>(AGENTS, "take".into(), &large));
    let replies = soon("the replies", futures::future::try_join_all(asks)).await.unwrap();
    assert_eq!(replies, vec!["read"; count]);
}

#[tokio::test]
async fn a_users_subscriptions_and_links() {
    let provider = Provider::start().await;
    let folder = Folder::using(&provider);
    let server = folder.serve().await;
    let (ann, bob) = (as_user(&server.announcement, "ann").await, as_user(&server.announcement, "bob").await);
    let (link, mut sockets) = (Link::socket(&ann).await, Vec::new());
    for _ in 0..CAPACITY {
        link.send(SESSIONS, "$subscribe", json!(null)).await.acknowledged().await;
    }
    assert_all_refused(&link, CAPACITY, (SESSIONS, "$subscribe", json!(null)), "1024 subscriptions").await;
    for _ in 1..CAPACITY {
        sockets.push(Raw::socket(&ann).await.unwrap());
    }
    // A second token is no way round it.
    let again = as_user(&server.announcement, "ann").await;
    assert_mentions(&Raw::socket(&again).await.err().unwrap(), &["429"]);
    assert_error(&Client::connect(&again).await.err().unwrap(), Code::Overloaded, &["links"]);
    for path in ["/frames", "/mcp", "/v1/chat/completions"] {
        assert_mentions(&Raw::post(&ann, path, 0).await.until("first").await, &["429", "1024 links"]);
    }
    Link::socket(&bob).await.send(SESSIONS, "$subscribe", json!(null)).await.acknowledged().await;

    drop((link, sockets));
    eventually("the links to close", async || Raw::socket(&ann).await.is_ok()).await;
    let subscribe = async || Link::post(&ann).send(SESSIONS, "$subscribe", json!(null)).await;
    eventually("room to subscribe", async || subscribe().await.next().await.unwrap()["op"] == "$ack").await;
    assert_served(&ann).await;
}
