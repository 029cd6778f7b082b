use mountbus::Code;
use mountbus_tests::{CONFIG, Chat, Link, SESSIONS, Script, column};
use serde_json::{Value, json};

/// The hits of every page. A page may be short, or even empty, when the machine is slow.
async fn search(link: &Link, mut query: Value) -> Value {
    let mut hits = Vec::new();
    loop {
        let mut page = link.ask(SESSIONS, "search", query.clone()).await;
        hits.append(page["hits"].as_array_mut().unwrap());
        query["cursor"] = page["next"].take();
        if query["cursor"].is_null() {
            return hits.into();
        }
    }
}

#[tokio::test]
async fn words_are_found_in_prompts_replies_files_and_titles_in_any_script_or_case() {
    let chat = Chat::on_disk().await;
    chat.provider.improvise(|_| Script::stream().token("The ket").token("tle is late").finish());
    chat.begin("今天修复订单问题").await;
    let second = chat.begin("Ærø ferry").await;
    chat.follow_up(&second, "costs $5 (a+b)").await;
    chat.turn(
        json!({"text": "file", "target": CONFIG, "attachments": [{"name": "a.log", "text": "segfault"}]}),
    )
    .await;
    chat.as_user("bob").begin("订单 of Bob").await;
    chat.ask(SESSIONS, "delete", json!({"sessionId": chat.begin("deleted 订单").await})).await;

    for (query, titles) in [
        (json!({"query": "订单"}), json!(["今天修复订单问题"])),
        (json!({"query": "ærØ"}), json!(["Ærø ferry"])),
        (json!({"query": "(a+b) ferry"}), json!(["Ærø ferry"])),
        (json!({"query": "SEGF"}), json!(["file"])),
        (json!({"query": "kettle", "limit": 1}), json!(["file", "Ærø ferry", "今天修复订单问题"])),
        (json!({"query": "kettle", "targetKey": CONFIG}), json!(["file"])),
        (json!({"query": "ferry segfault"}), json!([])),
        (json!({"query": ".*"}), json!([])),
    ] {
        assert_eq!(
            column(&column(&search(&chat, query.clone()).await, "session"), "title"),
            titles,
            "{query}"
        );
    }
    let hit = &search(&chat, json!({"query": "costs"})).await[0];
    assert_eq!(
        [&hit["turnId"], &hit["snippet"]],
        [&format!("{second}.2"), "costs $5 (a+b) The kettle is late"]
    );
    assert_eq!(chat.refusal(SESSIONS, "search", json!({"query": " "})).await.code, Code::BadPayload);
}
