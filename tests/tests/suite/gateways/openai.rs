use mountbus::Announcement;
use mountbus_tests::{Link, Process, assert_mentions, column, eventually, http_client, outside::missing};
use serde_json::{Value, json};

use super::{Shop, inherited, script};

async fn complete(server: &Announcement, messages: Value, stream: bool) -> reqwest::Response {
    let request =
        http_client().post(format!("{}/v1/chat/completions", server.url)).bearer_auth(&server.token);
    request
        .body(json!({"model": "shop.orders", "messages": messages, "stream": stream}).to_string())
        .send()
        .await
        .unwrap()
}

fn dialogue(texts: &[&str]) -> Value {
    texts
        .iter()
        .zip(["user", "assistant"].iter().cycle())
        .map(|(text, role)| json!({"role": role, "content": text}))
        .collect()
}

#[tokio::test]
async fn the_openai_package_lists_models_and_completes_whole_and_streamed() {
    let python = script("scripts/python");
    if Process::spawn(&python, &["true"], &inherited()).slow_output().await.code != Some(0) {
        missing::<()>("openai");
        return;
    }
    Shop::everywhere(python, &["python", &script("tests/programs/openai_client.py")]).await;
}

#[tokio::test]
async fn a_conversation_stays_in_its_session_and_an_edited_one_gets_another() {
    let shop = Shop::open().await;
    let (reader, other) = (shop.token_for("reader", "read").await, shop.token_for("other", "read").await);
    let ask = async |server, texts: &[&str]| {
        assert_eq!(complete(server, dialogue(texts), false).await.status(), 200);
        serde_json::to_string(&shop.model.requests().last().unwrap().messages).unwrap()
    };
    shop.model.calls("shop.orders", "refunded", ()).says("None. ").says("two").says("three").says("four");
    ask(&reader, &["Any refunds?"]).await;
    // Another user who knows the words gets none of the session's tool results.
    assert!(!ask(&other, &["Any refunds?", "None.", "Sure?"]).await.contains("shop_orders__refunded"));
    assert_mentions(
        &ask(&reader, &["Any refunds?", "None.", "Sure?"]).await,
        &["shop_orders__refunded", "Sure?"],
    );
    assert_eq!(Link::post(&reader).titles(json!({})).await, ["Any refunds?"]);

    let edited = ask(&reader, &["Any refunds?", "Plenty.", "Sure?"]).await;
    assert!(edited.contains("Plenty.") && !edited.contains("shop_orders__refunded"), "{edited}");
    assert_eq!(Link::post(&reader).titles(json!({})).await.len(), 2);
}

#[tokio::test]
async fn the_model_is_shown_a_clients_greeting_and_an_earlier_refusal() {
    let shop = Shop::open().await;
    shop.model.says("Tea it is.");
    let messages = json!([
        {"role": "assistant", "content": "Tea or coffee?"},
        {"role": "user", "content": "Gin"},
        {"role": "assistant", "content": [{"type": "refusal", "refusal": "Not at work."}]},
        {"role": "user", "content": "The first, then"},
    ]);
    assert_eq!(complete(&shop.server, messages, false).await.status(), 200);
    let shown = serde_json::to_string(&shop.model.requests().last().unwrap().messages).unwrap();
    assert_mentions(&shown, &["Tea or coffee?", "Gin", "Not at work.", "The first, then"]);
}

#[tokio::test]
async fn roles_alternate_though_earlier_messages_are_blank() {
    let shop = Shop::open().await;
    shop.model.says("Yes.");
    let messages = dialogue(&["", "Hello?", " \n", "Anyone?", "Me", "", "Open?"]);
    assert_eq!(complete(&shop.server, messages, false).await.status(), 200);
    let shown = json!(shop.model.requests().last().unwrap().messages);
    assert_eq!(column(&shown, "role"), json!(["system", "user", "assistant", "user", "assistant", "user"]));
    assert_mentions(&shown.to_string(), &["Hello?", "Anyone?", "Me", "Open?"]);
}

#[tokio::test]
async fn a_caller_who_leaves_takes_its_card_along() {
    let shop = Shop::open().await;
    shop.model.calls("shop.orders", "refund", json!({"order": 1}));
    let waiting =
        async || shop.owner.ask("system.approvals", "waiting", Value::Null).await["cards"] != json!([]);
    shop.owner.set("server.card_wait_secs", 3600).await;
    let response = complete(&shop.server, dialogue(&["Refund it"]), true).await;
    assert!(waiting().await);
    drop(response);
    eventually("the card to go", async || !waiting().await).await;
    assert_eq!(shop.refunded().await, json!([]));
}

#[tokio::test]
async fn revoking_a_token_ends_its_request() {
    let shop = Shop::open().await;
    let server = shop.token_for("leaver", "write").await;
    shop.model.calls("shop.orders", "refund", json!({"order": 1}));
    let revoke = async {
        eventually("the request", async || !shop.model.requests().is_empty()).await;
        let tokens = shop.owner.ask("system.tokens", "list", Value::Null).await;
        let theirs =
            tokens["tokens"].as_array().unwrap().iter().find(|token| token["user"] == "leaver").unwrap();
        shop.owner.ask("system.tokens", "revoke", json!({"tokenId": theirs["tokenId"]})).await;
    };
    let (response, ()) = tokio::join!(complete(&server, dialogue(&["Refund it"]), false), revoke);
    assert_eq!(response.status(), 401);
}
