use mountbus_tests::{Folder, Provider, Server, assert_mentions};

use super::*;

async fn shop(provider: &Provider, folder: &Folder) -> Server {
    folder.host("shop", &["--base-url", &provider.url]).await
}

fn refund(provider: &Provider) {
    provider
        .will(Script::calls(&[("shop_orders__refund", json!({"order": 1}))]))
        .will(Script::says("so be it"));
}

#[tokio::test]
async fn with_no_terminal_a_card_is_denied_and_that_is_said_unless_it_is_allowed() {
    let (provider, folder) = (Provider::start().await, Folder::empty());
    let _shop = shop(&provider, &folder).await;
    for (allow, facts) in [
        ("shop.stock", ["no terminal", "--allow 'shop.orders:refund'", "✗ shop.orders refund"]),
        ("shop.*:refund", ["→ shop.orders refund", r#"{"order":1}"#, "✓ shop.orders refund"]),
    ] {
        refund(&provider);
        let output = folder.run(&["send", "-m", "shop.orders", "--allow", allow, "refund it"]).await;
        assert_eq!(output.success(), "so be it\n");
        assert_mentions(&output.stderr, &facts);
    }
    assert_mentions(&results(&provider.last())[0], &["refunded"]);
    assert_mentions(
        folder.run(&["approvals", "audit"]).await.success(),
        &["answered: deny", "answered: once", "succeeded"],
    );
}

#[tokio::test]
async fn a_card_that_a_killed_server_left_is_answered_from_the_command_line() {
    let (provider, folder) = (Provider::start().await, Folder::empty());
    let server = shop(&provider, &folder).await;
    refund(&provider);
    let link = server.link().await;
    let mut turn = link.prompt(json!({"text": "go", "target": "shop.orders"})).await;
    let card = turn.next_of("approval").await;
    server.kill().await;

    let id = card["approvalId"].as_str().unwrap();
    assert_mentions(folder.run(&["approvals"]).await.success(), &[id, "\"order\": 1"]);
    let _shop = shop(&provider, &folder).await;
    assert_eq!(folder.run(&["approvals", "answer", id, "Always"]).await.success(), "so be it\n");
    assert_mentions(&results(&provider.last())[0], &["refunded"]);

    let grants = folder.run(&["approvals", "--json"]).await.json()["grants"].clone();
    folder.run(&["approvals", "revoke", grants[0]["grantId"].as_str().unwrap()]).await.success();
    assert_eq!(folder.run(&["approvals", "--json"]).await.json(), json!({"cards": [], "grants": []}));
}
