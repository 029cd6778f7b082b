use mountbus::Code;
use mountbus_tests::{CONFIG, Chat, assert_error, assert_mentions};
use serde_json::{Value, json};

use super::{IDENTITY, PROJECTS, as_agent, briefed, limited_to};

fn juno() -> Value {
    json!({"agentName": " Juno ", "preset": "direct", "overrides": {"humour": "high"}, "userName": "Sam", "expertise": "new to Rust"})
}

#[tokio::test]
async fn the_identity_shapes_every_reply_of_its_own_user() {
    let chat = Chat::on_disk().await;
    let plain = briefed(&chat, &chat, json!({})).await;
    chat.set("agents", json!({"rae": {"persona": "You speak in haiku."}, "kit": {"role": "planner"}})).await;
    chat.ask(IDENTITY, "set", juno()).await;

    let chat = chat.restart().await;
    let (name, manner) =
        ("Your name is Juno.", "Keep answers as short as they can be. Be playful and witty.");
    for (target, has_name, has_manner) in [
        ("system.agents", true, true),
        (CONFIG, true, true),
        ("agents.kit", false, true),
        ("agents.rae", false, false),
    ] {
        let told = briefed(&chat, &chat, json!({"target": target})).await;
        assert_mentions(&told, &["The user's name is Sam.", "new to Rust"]);
        assert_eq!((told.contains(name), told.contains(manner)), (has_name, has_manner), "{told}");
    }
    chat.set("agents", Value::Null).await;
    assert_eq!(briefed(&chat, &chat.as_user("ann"), json!({})).await, plain);
    chat.ask(IDENTITY, "reset", json!({})).await;
    assert_eq!(briefed(&chat, &chat, json!({})).await, plain);
    assert_eq!(chat.folder().files_holding("new to Rust"), [""; 0]);
}

#[tokio::test]
async fn the_system_prompt_is_stable_within_a_session_until_the_identity_changes() {
    let chat = Chat::with("agents.kit.role = \"planner\"").await;
    chat.ask(IDENTITY, "set", juno()).await;
    let session = json!({"sessionId": chat.begin("one").await});
    let first = chat.provider.last().system_prompt();
    chat.ask(IDENTITY, "greet", json!({})).await;
    chat.turn(json!({"text": "elsewhere", "project": "blue"})).await;
    assert_eq!(briefed(&chat, &chat, session.clone()).await, first);
    chat.ask(IDENTITY, "set", json!({"agentName": "Vega"})).await;
    assert_mentions(&briefed(&chat, &chat, session).await, &["Your name is Vega."]);
}

#[tokio::test]
async fn a_faulty_identity_is_refused_and_only_a_person_sets_one() {
    let chat = Chat::start().await;
    for (identity, fact) in [
        (json!({"agentName": "a\nb"}), "agentName"),
        (json!({"expertise": "x".repeat(301)}), "300"),
        (json!({"preset": "grumpy"}), "friendly"),
        (json!({"overrides": {"warmth": "boiling"}}), "high"),
    ] {
        assert_error(&chat.refusal(IDENTITY, "set", identity).await, Code::BadPayload, &[fact]);
    }
    for op in ["set", "skip", "reset", "greet"] {
        assert_eq!(as_agent(&chat).refusal(IDENTITY, op, json!({})).await.code, Code::Forbidden, "{op}");
    }
    assert_eq!(chat.ask(IDENTITY, "get", json!({})).await, json!({"stage": "new"}));
}

#[tokio::test]
async fn a_narrow_token_cannot_steer_its_users_other_chats() {
    let chat = Chat::start().await;
    let (narrow, granted) = (limited_to(&chat, &["shop.*"]), limited_to(&chat, &[IDENTITY, PROJECTS]));
    assert_eq!(narrow.ask(IDENTITY, "get", json!({})).await["stage"], "skipped");
    assert_eq!(granted.ask(IDENTITY, "get", json!({})).await["stage"], "new");
    narrow.ask(PROJECTS, "create", json!({"name": "blue"})).await;
    for (to, op, payload) in [
        (IDENTITY, "set", juno()),
        (PROJECTS, "instruct", json!({"name": "blue", "instructions": "Use feet."})),
        (PROJECTS, "create", json!({"name": "red", "instructions": "Use feet."})),
    ] {
        assert_eq!(narrow.refusal(to, op, payload.clone()).await.code, Code::Forbidden, "{op}");
        granted.ask(to, op, payload).await;
    }
}
