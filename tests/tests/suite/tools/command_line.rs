use mountbus_tests::{Folder, Provider, Server, Tmux, assert_mentions, event};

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

#[tokio::test]
async fn answering_leaves_the_next_card_waiting_and_ctrl_c_cancels_the_turn() {
    let (provider, folder) = (Provider::start().await, Folder::empty());
    let server = shop(&provider, &folder).await;
    let refunds = [1, 2].map(|order| ("shop_orders__refund", json!({"order": order})));
    provider.will(Script::calls(&refunds)).will(Script::stream().token("so far").hang());
    let link = server.link().await;
    let mut turn = link.prompt(json!({"text": "go", "target": "shop.orders"})).await;

    let first = turn.next_of("approval").await;
    let output = folder.run(&["approvals", "answer", first["approvalId"].as_str().unwrap(), "once"]).await;
    let second = turn.next_of("approval").await;
    let second = second["approvalId"].as_str().unwrap();
    assert_mentions(&output.stderr, &["waits on card", second]);

    let mut answering = folder.spawn(&["approvals", "answer", second, "once"]);
    answering.until_stdout("so far").await;
    answering.signal("INT").await;
    assert_eq!(turn.outcome().await.reason, "cancelled");
}

#[tokio::test]
async fn on_a_terminal_only_an_answer_to_the_question_allows_the_arguments_that_were_last_shown() {
    let (provider, folder, asked) = (Provider::start().await, Folder::empty(), Gate::default());
    let _shop = shop(&provider, &folder).await;
    let call = json!({"index": 0, "id": "a", "function": {"name": "shop_orders__refund", "arguments": r#"{"order":1}"#}});
    provider.will(
        Script::stream()
            .token("Wait.")
            .wait(&asked)
            .write(event(json!({"tool_calls": [call]}), None))
            .finish(),
    );
    let tmux = Tmux::start(&folder, 120, 40).await;
    let reply = async |question: &str, count: usize, line: &str| {
        tmux.until_screen(question, |screen| screen.matches(question).count() == count).await;
        tmux.enter(line);
    };
    tmux.enter("mountbus send -m shop.orders refund");
    reply("Wait.", 1, "y").await;
    tmux.until("Wait.y").await;
    asked.open();

    for (round, edit) in [r#"{"order": "two"}"#, r#"{"order": 2}"#].into_iter().enumerate() {
        reply("Allow?", 1 + 3 * round, "e").await;
        reply("on one line", 1 + round, edit).await;
        // The first edit is refused, and saying yes again does not bring back the model's arguments.
        for again in 0..2 - round {
            reply("Allow?", 2 + 3 * round + again, "y").await;
        }
    }
    tmux.until("✓ shop.orders refund").await;
    provider.end_of(1).await;
    assert_mentions(&results(&provider.last())[0], &[r#""id":2"#, "refunded"]);
}
