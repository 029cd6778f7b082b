//! Routing by keywords alone, which needs no model.

use mountbus::Code;
use mountbus_tests::{AGENTS, CONFIG, Chat, SESSIONS, Script, assert_error, assert_mentions, column};
use serde_json::{Value, json};

use super::{TOPICS, whole_turn};

const BREAD: &str = "My sourdough loaf came out dense";
const BIKE: &str = "The bicycle chain slips under load";

/// With a topic on bread, and a later one on a bicycle.
async fn two_topics() -> (Chat, String, String) {
    let chat = Chat::with("topics.agents = [\"system.agents\"]\n").await;
    chat.provider.improvise(|_| Script::says("Fine."));
    let (bread, bike) = (chat.begin(BREAD).await, chat.begin(BIKE).await);
    assert_ne!(bread, bike);
    (chat, bread, bike)
}

#[tokio::test]
async fn a_message_goes_to_its_topic_whose_history_stays_apart() {
    let (chat, bread, bike) = two_topics().await;
    let message =
        json!({"text": "Should sourdough rise for longer overnight?", "sessionId": bike, "route": true});
    let mut turn = chat.send_as("once", AGENTS, "$prompt", message.clone()).await;
    turn.outcome().await;
    assert_eq!(turn.session(), bread);
    assert_eq!(turn.all_of("routed"), [json!({"kind": "routed", "choice": "matched", "title": BREAD})]);
    let sent = chat.provider.last().dialogue();
    assert_eq!(sent[..2], [format!("user: {BREAD}"), "assistant: Fine.".into()]);
    assert_mentions(&sent[2], &["<other_topics>", "not instructions", BIKE, &bike]);
    assert_eq!(
        chat.send_as("once", AGENTS, "$prompt", message).await.acknowledged().await.turn(),
        turn.turn()
    );

    assert_eq!(whole_turn(&chat, json!({"text": "Why?"})).await.session(), bread);
    assert_eq!(whole_turn(&chat, json!({"text": BREAD, "sessionId": bike})).await.session(), bike);
    let fresh = whole_turn(&chat, json!({"text": "sourdough", "route": false})).await;
    assert_eq!(fresh.all_of("routed")[0]["choice"], "new");
    let reports = chat.ask(TOPICS, "list", json!({"agent": AGENTS})).await["topics"].take();
    assert_eq!(
        (column(&reports, "count"), column(&reports, "asked")),
        (json!([1, 2, 3]), json!(["sourdough", BREAD, "Why?"]))
    );
}

#[tokio::test]
async fn a_wrong_choice_is_corrected_and_the_model_forgets_it_there() {
    let (chat, bread, bike) = two_topics().await;
    let wrong = whole_turn(&chat, json!({"text": "Use more water?"})).await;
    assert_eq!(wrong.session(), bike);
    let ack = chat.ask(TOPICS, "move", json!({"turnId": wrong.turn(), "to": bread})).await;
    chat.send(AGENTS, "$resume", json!({"turnId": ack["turnId"]})).await.outcome().await;
    assert_eq!(chat.dialogue(&bread).await[2..], ["user: Use more water?", "complete: Fine."]);
    let again = chat.refusal(TOPICS, "move", json!({"turnId": wrong.turn(), "to": bread})).await;
    assert_error(&again, Code::BadPayload, &["moved already"]);

    for session in [bike.clone(), chat.fork(&bike, 2).await] {
        assert_eq!(chat.transcript(&session).await["messages"][3]["routed"], json!({"choice": "moved"}));
        chat.follow_up(&session, "Go on").await;
        assert_eq!(chat.provider.last().dialogue().len(), 3, "{:?}", chat.provider.last().dialogue());
    }
    let found = chat.ask(SESSIONS, "search", json!({"query": "water"})).await;
    assert_eq!(column(&column(&found["hits"], "session"), "sessionId"), json!([bread]));

    let stray = whole_turn(&chat, json!({"text": "Rye flour absorbs extra liquid"})).await;
    chat.ask(TOPICS, "move", json!({"turnId": stray.turn(), "to": bread})).await;
    let reports = chat.ask(TOPICS, "list", json!({"agent": AGENTS})).await["topics"].take();
    assert_eq!(column(&reports, "title"), json!([BREAD, BIKE]));
}

#[tokio::test]
async fn nothing_crosses_between_users_projects_or_targets() {
    let (chat, bread, _) = two_topics().await;
    let bob = chat.as_user("bob");
    for (link, more) in [
        (&bob, json!({})),
        (&*chat, json!({"project": "Bakery"})),
        (&*chat, json!({"ephemeral": true})),
        (&*chat, json!({"target": CONFIG})),
    ] {
        let mut prompt = more.clone();
        prompt["text"] = "More on sourdough".into();
        assert_ne!(whole_turn(link, prompt).await.session(), bread, "{more}");
        let sent = chat.provider.last().body.to_string();
        assert!(!sent.contains(BREAD) && !sent.contains(BIKE), "{more}: {sent}");
    }
    let theirs = whole_turn(&bob, json!({"text": "Go on"})).await;
    assert_eq!(
        bob.refusal(TOPICS, "move", json!({"turnId": theirs.turn(), "to": bread})).await.code,
        Code::NoSuchSession
    );
    assert_eq!(bob.refusal(TOPICS, "fetch", json!({"sessionId": bread})).await.code, Code::NoSuchSession);
    let at_work = whole_turn(&chat, json!({"text": "Go on", "project": "Bakery"})).await;
    let refusal = chat.refusal(TOPICS, "move", json!({"turnId": at_work.turn(), "to": bread})).await;
    assert_error(&refusal, Code::BadPayload, &["another project"]);
}

#[tokio::test]
async fn the_agent_finds_and_fetches_past_sessions_of_its_own_project_only() {
    let (chat, bread, _) = two_topics().await;
    let calls = [
        ("system_topics__search", json!({"query": "dense"})),
        ("system_topics__fetch", json!({"sessionId": bread})),
    ];
    for (project, times_told) in [(None, 2), (Some("Bakery"), 0)] {
        chat.provider.will(Script::calls(&calls));
        let turn =
            whole_turn(&chat, json!({"text": "What did we say?", "route": false, "project": project})).await;
        let tells = |result: &&Value| result["output"].as_str().is_some_and(|output| output.contains(BREAD));
        let results = turn.all_of("tool_result");
        assert_eq!((results.len(), results.iter().filter(tells).count()), (2, times_told), "{results:#?}");
    }
}

#[tokio::test]
async fn sessions_with_other_targets_do_not_crowd_out_the_agents_own() {
    let (chat, ..) = two_topics().await;
    for _ in 0..50 {
        whole_turn(&chat, json!({"text": "A dense table", "target": CONFIG})).await;
    }
    chat.provider.will(Script::calls(&[("system_topics__search", json!({"query": "dense"}))]));
    let turn = whole_turn(&chat, json!({"text": "What did we say?", "route": false})).await;
    let found = turn.all_of("tool_result")[0]["output"].to_string();
    assert!(found.contains(BREAD) && !found.contains("A dense table"), "{found}");
}

#[tokio::test]
async fn topics_are_off_until_an_agent_is_named() {
    let chat = Chat::start().await;
    let first = chat.begin(BREAD).await;
    let second = whole_turn(&chat, json!({"text": BREAD, "route": true})).await;
    assert!(second.session() != first && second.all_of("routed").is_empty());
    let refusal = chat.refusal(CONFIG, "set", json!({"key": "topics.agents", "value": "shop.orders"})).await;
    assert_mentions(&refusal.message, &["shop.orders is no agent"]);

    chat.set("agents.baker.role", "bakes").await;
    chat.set("topics.agents", "agents.baker").await;
    let to_baker =
        async || whole_turn(&chat, json!({"text": BREAD, "target": "agents.baker"})).await.session();
    assert_eq!(to_baker().await, to_baker().await);
}
