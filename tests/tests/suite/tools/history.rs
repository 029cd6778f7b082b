use std::collections::BTreeSet;

use mountbus_tests::{AGENTS, Folder, Provider, SESSIONS, assert_mentions, eventually};

use super::*;

#[tokio::test]
async fn calls_that_share_an_id_keep_their_own_results_and_are_replayed_apart() {
    let (chat, _) = with_desk("").await;
    let echo = |text: &str| [("desk__echo", json!({"just": text}))];
    let mut turn = calling(&chat, &echo("a")).await;
    chat.provider.will(Script::calls(&echo(""))).will(Script::says("ok")).will(Script::calls(&echo("c")));
    turn.outcome().await;
    assert_eq!(chat.follow_up(&turn.session(), "again").await.reason, "complete");

    let request = chat.provider.last();
    assert_eq!(
        results(&request),
        [wrapped("a"), "The call succeeded, and gave no output.".into(), wrapped("c")]
    );
    let ids = request.body["messages"]
        .as_array()
        .unwrap()
        .iter()
        .filter_map(|message| message["tool_call_id"].as_str());
    assert_eq!(BTreeSet::from_iter(ids).len(), 3);
}

#[tokio::test]
async fn a_cancel_does_not_stop_a_write_halfway_and_its_end_is_audited() {
    let (chat, desk) = with_desk("approvals.allow = ['desk']").await;
    let mut turn = calling(&chat, &[bare("desk__pay_slowly"), pay(1)]).await;
    eventually("the write to begin", async || desk.done() == ["began"]).await;
    chat.ask(AGENTS, "$cancel", json!({"turnId": turn.turn()})).await;
    assert_eq!(turn.outcome().await.reason, "cancelled");

    desk.gate.open();
    eventually("the write to end", async || {
        audited(&chat).await == json!(["allowed_by_policy", "succeeded"])
    })
    .await;
    assert_eq!(chat.follow_up(&turn.session(), "hi").await.reason, "complete");
    let results = results(&chat.provider.last());
    assert_mentions(&results[0], &["outcome is unknown"]);
    assert_mentions(&results[1], &["changed nothing"]);
    assert_eq!(desk.done(), ["began", "ended"]);
}

#[tokio::test]
async fn a_cancel_drops_a_read() {
    let (chat, desk) = with_desk("").await;
    let turn = calling(&chat, &[bare("desk__wait")]).await;
    eventually("the read to begin", async || desk.done() == ["waiting"]).await;
    chat.ask(AGENTS, "$cancel", json!({"turnId": turn.turn()})).await;
    eventually("the read to end", async || audited(&chat).await[1] == json!({"failed": "cancelled"})).await;
}

/// Text and a read, then two writes, then the answer.
fn long_turn(provider: &Provider) {
    provider.improvise(|_| Script::says("ok"));
    let place = ("shop_orders__place", json!({"item": "kettle", "quantity": 1}));
    let read = json!({"index": 0, "id": "a", "function": {"name": "shop_orders__backlog", "arguments": ""}});
    let first = Script::stream().thinking("hm").token("Looking.");
    provider.will(first.write(mountbus_tests::event(json!({"tool_calls": [read]}), None)).finish());
    provider.will(Script::calls(&[place.clone(), place]));
}

#[tokio::test]
async fn cancelled_or_killed_at_any_step_a_session_goes_on_and_no_call_runs_twice() {
    for (frames, kill) in (1..=14).flat_map(|frames| [(frames, false), (frames, true)]) {
        println!("after {frames} frames; killed: {kill}");
        let (provider, folder) = (Provider::start().await, Folder::empty());
        long_turn(&provider);
        let mut shop = folder.host("shop", &["--base-url", &provider.url]).await;
        let mut link = shop.link().await;
        let mut turn = link.prompt(json!({"text": "go", "target": "shop.orders"})).await;
        while turn.frames.len() < frames {
            if let Some(frame) = turn.frames.last().filter(|frame| frame["payload"]["kind"] == "approval") {
                answer(&link, &frame["payload"], "once").await;
            }
            turn.next().await.expect("the turn has this many frames");
        }
        let fresh = Provider::start().await;
        if kill {
            shop.kill().await;
            shop = folder.host("shop", &["--base-url", &fresh.url]).await;
            link = shop.link().await;
        } else {
            link.ask(AGENTS, "$cancel", json!({"turnId": turn.turn()})).await;
            link.set("providers.shop.base_url", &*fresh.url).await;
        }

        assert_eq!(link.follow_up(&turn.session(), "hi").await.reason, "complete");
        assert_eq!(fresh.requests().len(), 1, "a request was refused, and then mended");
        let activity = link.transcript(&turn.session()).await["messages"][1]["activity"].clone();
        let count = |kind: &str| {
            activity.as_array().into_iter().flatten().filter(|step| step["kind"] == kind).count()
        };
        assert_eq!([count("tool_result"), results(&fresh.last()).len()], [count("tool_call"); 2]);
        let ran =
            audited(&link).await.as_array().unwrap().iter().filter(|event| *event == "succeeded").count();
        assert!(ran <= 1 + count("decision"));
    }
}

#[tokio::test]
async fn calls_are_exported_as_text_and_come_back_from_json() {
    let (chat, _) = with_desk("").await;
    let mut turn = calling(&chat, &[("desk__echo", json!({"just": "```\n<script>"})), pay(1)]).await;
    chat.provider.will(Script::says("ok"));
    answer(&chat, &turn.next_of("approval").await, "deny").await;
    turn.outcome().await;
    let export = async |chat: &Chat, format: &str| {
        let exported =
            chat.ask(SESSIONS, "export", json!({"sessionId": turn.session(), "format": format})).await;
        exported["content"].as_str().unwrap().to_owned()
    };
    assert_mentions(
        &export(&chat, "md").await,
        &["desk pay {\"cents\":1}", "denied", "````\n```\n<script>\n````"],
    );
    assert!(!export(&chat, "html").await.contains("<script>"));

    let (document, (elsewhere, _)) = (export(&chat, "json").await, with_desk("").await);
    elsewhere.ask(SESSIONS, "import", json!({"document": document})).await;
    assert_eq!(export(&elsewhere, "json").await, document);
    elsewhere.follow_up(&turn.session(), "hi").await;
    assert_eq!(results(&elsewhere.provider.last()), results(&chat.provider.last()));
}
