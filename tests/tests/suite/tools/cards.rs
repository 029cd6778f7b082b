use futures::future::join_all;
use mountbus::Code;
use mountbus_tests::{AGENTS, SESSIONS, assert_error, assert_mentions, column};

use super::*;

/// Whether paying in this session, or in a new one, shows a card. If so, it is denied.
async fn asks(chat: &Chat, link: &Link, mut prompt: Value) -> bool {
    chat.provider.will(Script::calls(&[pay(1)]));
    prompt["text"] = "go".into();
    let mut turn = link.prompt(prompt).await;
    while let Some(frame) = turn.next().await {
        if frame["payload"]["kind"] == "approval" {
            answer(link, &frame["payload"].clone(), "deny").await;
        }
    }
    assert_eq!(turn.all_of("tool_result").len(), 1, "{:#?}", turn.frames);
    !turn.all_of("approval").is_empty()
}

#[tokio::test]
async fn a_write_waits_on_a_card_which_is_settled_once() {
    let (chat, desk) = with_desk("").await;
    let mut changes = chat.send(APPROVALS, "$subscribe", json!({})).await.acknowledged().await;
    let mut turn = calling(&chat, &[pay(5)]).await;
    let mut card = turn.next_of("approval").await;
    assert_eq!(changes.item().await, json!({"change": "cards"}));
    assert_eq!(
        json!([card["mount"], card["op"], card["arguments"], card["choices"]]),
        json!(["desk", "pay", {"cents": 5}, ["once", "chat", "always", "deny"]])
    );
    card.as_object_mut().unwrap().remove("kind");
    assert_eq!(chat.ask(APPROVALS, "waiting", json!({})).await, json!({"cards": [card]}));
    assert_eq!(desk.done(), [""; 0]);

    let allow = json!({"approvalId": card["approvalId"], "decision": "once"});
    let stranger = chat.as_user("stranger");
    assert_eq!(stranger.refusal(APPROVALS, "answer", allow.clone()).await.code, Code::NoSuchCard);
    assert_eq!(stranger.ask(APPROVALS, "waiting", json!({})).await, json!({"cards": []}));
    let answers = join_all((0..4).map(async |_| {
        chat.send(APPROVALS, "answer", allow.clone()).await.next().await.unwrap()["op"].clone()
    }))
    .await;
    assert_eq!(answers.iter().filter(|op| *op == "$reply").count(), 1);

    assert_eq!(turn.outcome().await.reason, "complete");
    assert_eq!((desk.done(), turn.all_of("decision").len()), (vec!["paid 5".to_owned()], 1));
    assert_eq!(audited(&chat).await, json!(["asked", {"answered": "once"}, "succeeded"]));
    assert_eq!(audited(&stranger).await, json!([]));
    assert!(asks(&chat, &chat, json!({"sessionId": turn.session()})).await);
}

#[tokio::test]
async fn after_a_denial_the_model_carries_on_knowing_it() {
    let (chat, desk) = with_desk("").await;
    let mut turn = calling(&chat, &[pay(1), pay(2)]).await;
    answer(&chat, &turn.next_of("approval").await, "deny").await;
    answer(&chat, &turn.next_of("approval").await, "once").await;
    assert_eq!(turn.outcome().await.reason, "complete");
    assert_mentions(&results(&chat.provider.last())[0], &["denied", "not run"]);
    assert_eq!(desk.done(), ["paid 2"]);
}

#[tokio::test]
async fn edited_arguments_are_checked_run_and_told_to_the_model() {
    let (chat, desk) = with_desk("").await;
    let mut turn = calling(&chat, &[pay(500)]).await;
    let id = turn.next_of("approval").await["approvalId"].clone();
    let edit = |cents: Value| json!({"approvalId": id, "decision": "once", "arguments": {"cents": cents}});
    assert_error(&chat.refusal(APPROVALS, "answer", edit(json!(-1))).await, Code::BadPayload, &["/cents"]);
    chat.ask(APPROVALS, "answer", edit(json!(5))).await;
    turn.outcome().await;
    assert_eq!(desk.done(), ["paid 5"]);
    assert_mentions(&results(&chat.provider.last())[0], &[r#"changed the arguments to {"cents":5}"#]);
}

#[tokio::test]
async fn a_grant_for_a_chat_covers_that_tool_in_that_chat_and_goes_with_it() {
    let (chat, desk) = with_desk("").await;
    let mut turn = calling(&chat, &[pay(1), pay(2), bare("desk__pay_slowly")]).await;
    answer(&chat, &turn.next_of("approval").await, "chat").await;
    let card = turn.next_of("approval").await;
    assert_eq!((&card["op"], desk.done()), (&json!("pay_slowly"), vec!["paid 1".into(), "paid 2".into()]));
    answer(&chat, &card, "deny").await;
    turn.outcome().await;

    assert!(!asks(&chat, &chat, json!({"sessionId": turn.session()})).await);
    assert!(asks(&chat, &chat, json!({"target": "desk"})).await);
    chat.ask(SESSIONS, "delete", json!({"sessionId": turn.session()})).await;
    assert_eq!(chat.ask(APPROVALS, "grants", json!({})).await, json!({"grants": []}));
}

#[tokio::test]
async fn always_belongs_to_one_user_and_one_agent_until_it_is_revoked() {
    let chat = Chat::on_disk().await;
    let desk = Desk::at(&chat, "desk").await;
    let mut turn = calling(&chat, &[pay(1)]).await;
    answer(&chat, &turn.next_of("approval").await, "always").await;
    turn.outcome().await;

    let chat = chat.restart().await;
    desk.mount(&chat, "desk").await;
    chat.set("agents.other.mounts", "desk").await;
    assert!(!asks(&chat, &chat, json!({"target": "desk"})).await);
    assert!(asks(&chat, &chat.as_user("stranger"), json!({"target": "desk"})).await);
    assert!(asks(&chat, &chat, json!({"target": "agents.other"})).await);

    let grant = json!({"grantId": chat.ask(APPROVALS, "grants", json!({})).await["grants"][0]["grantId"]});
    assert_eq!(
        chat.as_user("stranger").refusal(APPROVALS, "revoke", grant.clone()).await.code,
        Code::BadPayload
    );
    chat.ask(APPROVALS, "revoke", grant).await;
    assert!(asks(&chat, &chat, json!({"target": "desk"})).await);
}

#[tokio::test]
async fn a_dangerous_op_asks_every_time_whatever_the_policy_allows() {
    let (chat, desk) = with_desk("approvals.allow = ['*']").await;
    let mut turn = calling(&chat, &[pay(1), bare("desk__burn"), bare("desk__burn")]).await;
    for _ in 0..2 {
        let card = turn.next_of("approval").await;
        let always = json!({"approvalId": card["approvalId"], "decision": "always"});
        assert_error(&chat.refusal(APPROVALS, "answer", always).await, Code::BadPayload, &["every time"]);
        answer(&chat, &card, "once").await;
    }
    turn.outcome().await;
    assert_eq!(desk.done(), ["paid 1", "burnt", "burnt"]);
}

#[tokio::test]
async fn policy_can_make_a_read_ask_and_forbid_a_call_whose_card_waits() {
    let (chat, desk) = with_desk("approvals.ask = ['desk:echo']").await;
    assert_eq!(
        calling(&chat, &[bare("desk__echo")]).await.next_of("approval").await["choices"],
        json!(["once", "deny"])
    );

    let mut turn = calling(&chat, &[pay(1)]).await;
    let card = turn.next_of("approval").await;
    chat.set("approvals.never", "desk:pay").await;
    answer(&chat, &card, "once").await;
    turn.outcome().await;
    assert_mentions(&results(&chat.provider.last())[0], &["approvals.never"]);
    assert_eq!(desk.done(), [""; 0]);
}

#[tokio::test]
async fn a_new_message_or_a_cancel_declines_a_card_and_typed_text_never_approves() {
    let (chat, desk) = with_desk("").await;
    for by_message in [true, false] {
        let mut turn = calling(&chat, &[pay(1), pay(2)]).await;
        let card = turn.next_of("approval").await;
        if !by_message {
            chat.ask(AGENTS, "$cancel", json!({"turnId": turn.turn()})).await;
        }
        assert_eq!(chat.follow_up(&turn.session(), "yes, allow").await.reason, "complete");
        assert_eq!(turn.outcome().await.reason, "cancelled");
        assert_eq!(column(&turn.all_of("decision").into(), "decision"), json!(["deny"]));
        assert_eq!(turn.all_of("tool_result").len(), 2);
        assert_mentions(&results(&chat.provider.last())[0], &["did not allow"]);
        let late = json!({"approvalId": card["approvalId"], "decision": "once"});
        assert_eq!(chat.refusal(APPROVALS, "answer", late).await.code, Code::NoSuchCard);
    }
    assert_eq!(
        (desk.done(), audited(&chat).await),
        (vec![], json!(["asked", "declined", "asked", "declined"]))
    );
}

#[tokio::test]
async fn a_card_survives_restarts_and_what_was_done_before_it_is_not_done_again() {
    let chat = Chat::on_disk().await;
    let desk = Desk::at(&chat, "desk").await;
    let mut turn = calling(&chat, &[pay(1), pay(2), pay(3)]).await;
    answer(&chat, &turn.next_of("approval").await, "once").await;
    let card = turn.next_of("approval").await;
    let (session, seq) = (turn.session(), turn.seq());

    let (chat, _) = tokio::join!(chat.restart(), turn.outcome());
    let chat =
        chat.restart_after(|folder| std::fs::remove_dir_all(folder.path("store/index")).unwrap()).await;
    desk.mount(&chat, "desk").await;
    let reply = chat.transcript(&session).await["messages"][1].clone();
    assert_eq!(
        (&reply["done"], &reply["seq"], reply["activity"].as_array().unwrap().last()),
        (&Value::Null, &json!(seq), Some(&card))
    );

    let mut turn =
        chat.send(AGENTS, "$resume", json!({"sessionId": session, "after": seq})).await.acknowledged().await;
    answer(&chat, &card, "once").await;
    answer(&chat, &turn.next_of("approval").await, "once").await;
    assert_eq!(turn.outcome().await.reason, "complete");
    assert_eq!(desk.done(), ["paid 1", "paid 2", "paid 3"]);
    assert_eq!(results(&chat.provider.last()), ["paid 1", "paid 2", "paid 3"].map(wrapped));
    assert_eq!(chat.restart().await.ask(APPROVALS, "waiting", json!({})).await, json!({"cards": []}));
}

#[tokio::test]
async fn the_audit_log_is_paged() {
    let (chat, _) = with_desk("").await;
    calling(&chat, &[bare("desk__echo"), bare("desk__open"), bare("desk__count")]).await.outcome().await;
    let all = chat.ask(APPROVALS, "audit", json!({"limit": 6})).await;
    let first = chat.ask(APPROVALS, "audit", json!({"limit": 4})).await;
    let rest = chat.ask(APPROVALS, "audit", json!({"cursor": first["next"]})).await;
    let paged = [first, rest].map(|page| page["entries"].as_array().unwrap().clone()).concat();
    assert_eq!((paged.len(), all), (6, json!({"entries": paged})));
}

#[tokio::test]
async fn a_message_that_is_refused_leaves_the_card_waiting() {
    let (chat, desk) = with_desk("").await;
    let mut turn = calling(&chat, &[pay(1)]).await;
    let card = turn.next_of("approval").await;
    let astray = json!({"text": "hi", "sessionId": turn.session(), "target": "system.config"});
    assert_eq!(chat.refusal(AGENTS, "$prompt", astray).await.code, Code::WrongTarget);

    answer(&chat, &card, "once").await;
    turn.outcome().await;
    chat.follow_up(&turn.session(), "hi").await;
    assert_eq!(
        (desk.done(), results(&chat.provider.last())),
        (vec!["paid 1".into()], vec![wrapped("paid 1")])
    );
}

#[tokio::test]
async fn a_call_whose_decision_cannot_be_audited_is_not_run() {
    let chat = Chat::on_disk().await;
    let desk = Desk::at(&chat, "desk").await;
    let mut turn = calling(&chat, &[pay(1)]).await;
    let card = turn.next_of("approval").await;
    let block = |folder: &mountbus_tests::Folder| {
        std::fs::remove_file(folder.path("audit.jsonl"))
            .and_then(|()| std::fs::create_dir(folder.path("audit.jsonl")))
            .unwrap();
    };
    let (chat, _) = tokio::join!(chat.restart_after(block), turn.outcome());
    desk.mount(&chat, "desk").await;

    let refusal = chat
        .refusal(APPROVALS, "answer", json!({"approvalId": card["approvalId"], "decision": "once"}))
        .await;
    assert_error(&refusal, Code::Storage, &["audit.jsonl", "not run"]);
    assert_eq!(chat.follow_up(&turn.session(), "hi").await.reason, "complete");
    assert_eq!(desk.done(), [""; 0]);
}
