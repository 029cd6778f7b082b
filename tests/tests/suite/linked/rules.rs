//! Where a link may mount, and how much.

use mountbus::Code;
use mountbus_tests::{Link, assert_error};
use serde_json::{Value, json};

use super::{Guest, counter, served, token, until_mounted};
use crate::runtime::probe::{Log, Probe};

#[tokio::test]
async fn a_token_mounts_only_within_its_patterns_and_nobody_under_a_reserved_root() {
    let (chat, server) = served().await;
    let mut new = Guest::connect(&token(&chat, &server, "ann", &[]).await).await;
    assert_error(&new.mount("ann.a", counter()).await.unwrap_err(), Code::Forbidden, &["--may-mount"]);
    let mut ann = Guest::connect(&token(&chat, &server, "ann", &["ann.*"]).await).await;
    ann.mount("ann.a", counter()).await.unwrap();
    assert_eq!(ann.mount("bob.a", counter()).await.unwrap_err().code, Code::Forbidden);

    let anywhere = token(&chat, &server, "bob", &["*"]).await;
    for mut guest in [Guest::connect(&anywhere).await, Guest::connect(&server).await] {
        for reserved in
            ["system.new", " /SYSTEM/Config", "agents", "host.shell", "mcp.notes", "nodes.b.x", "programs.x"]
        {
            assert_error(
                &guest.mount(reserved, counter()).await.unwrap_err(),
                Code::Forbidden,
                &["reserved"],
            );
        }
    }
    let id = chat.ask("system.tokens", "list", json!(null)).await["tokens"]
        .as_array()
        .unwrap()
        .iter()
        .find(|token| token["mayMount"] == json!(["ann.*"]))
        .unwrap()["tokenId"]
        .clone();
    chat.ask("system.tokens", "revoke", json!({"tokenId": id})).await;
    until_mounted(&chat, "ann.a", false).await;
}

#[tokio::test]
async fn a_link_keeps_clear_of_what_is_not_its_own() {
    let (chat, server) = served().await;
    Probe::at(&chat.bus(), "shop.orders", &Log::default()).await.unwrap();
    let (mut first, mut second) = (Guest::counting(&server).await, Guest::connect(&server).await);
    for taken in ["shop.orders", "shop.orders.new", "shop", "guest", "guest.deep.down"] {
        let refused = second.mount(taken, counter()).await.unwrap_err();
        assert_eq!(
            (refused.code, refused.retryable),
            (Code::AlreadyMounted, taken.starts_with("guest")),
            "{taken}"
        );
        assert_eq!(second.ask(taken, "$unmount", json!(null)).await.unwrap_err().code, Code::NoSuchMount);
    }
    let load = async |_, scope| Ok(Probe::new(scope, &Log::default()));
    chat.bus().mount_on_demand("order.*", load).await.unwrap();
    assert_error(
        &second.mount("order.7", counter()).await.unwrap_err(),
        Code::AlreadyMounted,
        &["on demand"],
    );
    second.mount("shop.extras", counter()).await.unwrap();
    first.mount("guest.child", counter()).await.unwrap();

    // What the host puts there is not the link's to take away.
    Probe::at(&chat.bus(), "guest", &Log::default()).replace().await.unwrap();
    drop(first);
    until_mounted(&chat, "guest.child", false).await;
    assert_eq!(chat.ask("guest", "add", json!(1)).await, 1);
}

#[tokio::test]
async fn a_callers_limits_hold_for_a_linked_mount() {
    let (chat, server) = served().await;
    let mut guest = Guest::counting(&server).await;
    guest.mount("hidden", counter()).await.unwrap();
    let reader = Link::socket(&token(&chat, &server, "ann", &[]).await).await;
    assert_eq!(reader.refusal("guest", "add", json!({})).await.code, Code::Forbidden);
    for op in ["each", "$subscribe", "$snapshot"] {
        assert_eq!(reader.refusal("hidden", op, json!({})).await.code, Code::NoSuchMount);
    }
    let _read = reader.send("guest", "each", json!({})).await;
    assert_eq!(guest.expect("each").await["caller"]["rights"]["effect"], "read");
}

#[tokio::test]
async fn an_offer_is_bounded_and_checked() {
    let (_chat, server) = served().await;
    let mut guest = Guest::connect(&server).await;
    let op = |name: &str| json!({"name": name, "effect": "read"});
    let heavy = |bytes| json!({"ops": [{"name": "a", "effect": "read", "inputSchema": {"title": "x".repeat(bytes)}}]});
    for (offer, code, fact) in [
        (
            json!({"ops": (0..257).map(|n| op(&format!("op{n}"))).collect::<Value>()}),
            Code::TooLarge,
            "256 ops",
        ),
        (heavy(256 << 10), Code::TooLarge, "256 KiB"),
        (json!({"description": "x".repeat(9000)}), Code::TooLarge, "8 KiB"),
        (json!({"ops": [op("$prompt")]}), Code::BadPayload, "$prompt"),
        (json!({"ops": [op("twice"), op("twice")]}), Code::BadPayload, "twice"),
        (json!({"ops": [op("two\nlines")]}), Code::BadPayload, "name"),
        (json!({"ops": [{"name": "a"}]}), Code::BadPayload, "effect"),
    ] {
        assert_error(&guest.mount("guest", offer).await.unwrap_err(), code, &[fact]);
    }
    for n in 0..32 {
        guest.mount(&format!("many.{n}"), heavy(255 << 10)).await.unwrap();
    }
    assert_error(&guest.mount("guest", heavy(255 << 10)).await.unwrap_err(), Code::TooLarge, &["8 MiB"]);
    for n in 0..1024 {
        guest.mount(&format!("many.{n}"), json!({})).await.unwrap();
    }
    assert_error(&guest.mount("guest", json!({})).await.unwrap_err(), Code::TooLarge, &["1024 mounts"]);
}
