//! Clients that begin a request and hardly go on with it.

use mountbus::Announcement;
use mountbus_tests::{AGENTS, Folder, Link, Provider, assert_mentions, eventually};
use serde_json::json;

use super::{
    MIB, as_user, assert_served,
    raw::{FIRST_FRAGMENT, FRAGMENT, LAST_FRAGMENT, Raw, TEXT, host, message_head},
};

const PATHS: [&str; 3] = ["/frames", "/mcp", "/v1/chat/completions"];

/// Whether the user's share has no room for a large request.
pub async fn is_full(user: &Announcement) -> bool {
    let mut ping = Link::post(user).raw(json!(null), " ".repeat(100_000)).await;
    ping.next().await.unwrap()["payload"]["code"] == "overloaded"
}

#[tokio::test]
async fn strangers_who_outnumber_the_descriptors_shut_nobody_out() {
    let provider = Provider::start().await;
    let folder = Folder::using(&provider);
    let server = folder.serve_confined(384).await;
    let (owner, signed_in) = (&server.announcement, server.link().await);
    assert_served(owner).await;
    let (before, mut strangers) = (server.process.peak_memory(), Vec::new());

    let head = |line: &str| format!("{line} HTTP/1.1\r\nHost: {}\r\n", host(owner));
    let mut beginnings = vec![
        String::new(),
        head("GET /ws") + "X-Long: " + &"a".repeat(100_000),
        (head("GET /vendor/preact.js") + "\r\n").repeat(3),
    ];
    beginnings.extend(
        PATHS.map(|path| head(&format!("POST {path}")) + "Transfer-Encoding: chunked\r\n\r\nfffff\r\n"),
    );
    for beginning in beginnings.iter().cycle().take(1200) {
        strangers.push(Raw::connect(owner).await);
        strangers.last_mut().unwrap().write(beginning).await;
    }
    for _ in 0..2 {
        for stranger in &mut strangers {
            stranger.write("a").await;
        }
        assert_served(owner).await;
    }
    assert_eq!(signed_in.turn(json!({"text": "hi"})).await.text, "re: hi");
    assert_eq!(strangers[0].until("the end").await, "");
    let grown = (server.process.peak_memory() - before) as usize;
    assert!(grown < 40 * MIB, "it grew by {grown} bytes");
}

#[tokio::test]
async fn frames_that_never_end_fill_only_their_users_share() {
    let provider = Provider::start().await;
    let folder = Folder::using(&provider);
    let server = folder.serve_confined(1024).await;
    let owner = &server.announcement;
    let (ann, bob, most) = (as_user(owner, "ann").await, as_user(owner, "bob").await, vec![b' '; 15 * MIB]);
    let before = server.process.peak_memory();

    for way in ["whole", "fragments"].into_iter().chain(PATHS) {
        let mut unfinished = Vec::new();
        for _ in 0..20 {
            let mut client = match way {
                "whole" | "fragments" => Raw::socket(&ann).await.unwrap(),
                path => Raw::post(&ann, path, 16 * MIB).await,
            };
            match way {
                "whole" => client.write(message_head(TEXT, 16 * MIB as u64)).await,
                "fragments" => client.message(FIRST_FRAGMENT, "{").await,
                _ => {}
            }
            for piece in most.chunks(MIB) {
                if way == "fragments" {
                    client.message(FRAGMENT, piece).await
                } else {
                    client.write(piece).await
                }
            }
            unfinished.push(client);
        }
        // Those that were refused have given their room back, so the last of it is taken in small steps.
        eventually("the share to be full", async || {
            let mut client = Raw::post(&ann, "/frames", MIB).await;
            client.write(&most[..MIB / 2]).await;
            unfinished.push(client);
            is_full(&ann).await
        })
        .await;
        assert!(!is_full(&bob).await, "{way}");
        assert_served(&ann).await;
        drop(unfinished);
        eventually("the share to be free", async || !is_full(&ann).await).await;
    }
    let grown = (server.process.peak_memory() - before) as usize;
    assert!(grown < 250 * MIB, "it grew by {grown} bytes");
}

#[tokio::test]
async fn a_message_may_come_a_byte_at_a_time_and_an_impossible_length_closes_the_link() {
    let folder = Folder::empty();
    let server = folder.serve_confined(1024).await;
    let mut client = Raw::socket(&server.announcement).await.unwrap();
    client.0.set_nodelay(true).unwrap();
    client.message(FIRST_FRAGMENT, "").await;
    for byte in json!({"id": "é", "to": AGENTS, "op": "$ping"}).to_string().bytes() {
        for byte in message_head(FRAGMENT, 1).into_iter().chain([byte]) {
            client.write([byte]).await;
        }
    }
    client.message(LAST_FRAGMENT, "").await;
    assert_mentions(&client.until("}}").await, &["é", "$reply"]);

    client.message(FIRST_FRAGMENT, vec![b' '; 20 * MIB]).await;
    client.message(FRAGMENT, vec![b' '; 20 * MIB]).await;
    client.message(LAST_FRAGMENT, "{}").await;
    client.message(TEXT, json!({"id": "next", "to": AGENTS, "op": "$ping"}).to_string()).await;
    let answers = client.until("next").await;
    assert_eq!(
        (answers.matches("$error").count(), answers.matches("too_large").count()),
        (1, 1),
        "{answers}"
    );

    client.write(message_head(TEXT, u64::MAX)).await;
    assert!(!client.until("too_large").await.contains("too_large"));
}
