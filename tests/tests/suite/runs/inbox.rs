use mountbus::Code;
use mountbus_tests::{assert_mentions, column};

use super::*;

#[tokio::test]
async fn acknowledging_changes_the_one_record_and_resumes_nothing() {
    let (chat, _) = with_job(r#"{ call = "till:jam" }"#, "").await;
    let run = rests(&chat, &start(&chat).await, "failed").await;
    chat.ask(INBOX, "raise", json!({"title": "The roof\nleaks", "project": "q"})).await;
    let of_project = async |chat: &Chat, project| chat.ask(INBOX, "list", json!({"project": project})).await;
    assert_eq!(column(&of_project(&chat, "Q").await["escalations"], "title"), json!(["The roof leaks"]));

    chat.ask("system.projects", "pause", json!({"name": "p"})).await;
    let named = json!({"escalationId": of_project(&chat, "p").await["escalations"][0]["escalationId"]});
    assert_eq!(
        chat.as_user("other").refusal(INBOX, "acknowledge", named.clone()).await.code,
        Code::BadPayload
    );
    assert_eq!(escalations(&chat.as_user("other")).await, json!([]));
    let mut events = chat.send(INBOX, "$subscribe", json!({})).await.acknowledged().await;
    let seen = chat.ask(INBOX, "acknowledge", named.clone()).await;
    assert_eq!(events.item().await, named);
    assert_eq!(chat.ask(INBOX, "acknowledge", named).await, seen);

    let chat = chat.restart().await;
    assert_eq!(of_project(&chat, "p").await, json!({"escalations": [seen], "open": 0}));
    assert_eq!(progress(&chat, &run).await, run);
    assert_eq!(chat.ask("system.projects", "get", json!({"name": "p"})).await["paused"], true);
}

#[tokio::test]
async fn an_actor_that_spends_its_restarts_escalates() {
    let chat = Chat::start().await;
    chat.bus().mount("till", Till::default).restarts(0).await.unwrap();
    chat.refusal("till", "crash", json!({})).await;
    eventually("the escalation", async || escalations(&chat).await != json!([])).await;
    let raised = &escalations(&chat).await[0];
    assert_eq!(raised["source"], "till");
    assert_mentions(text(&raised["detail"]), &["the till fell over"]);
}
