//! What search derives from the journal, and that it is erased with a session.

use std::fs;

use mountbus_tests::{AGENTS, Chat, Link, SESSIONS, Script, column, eventually};
use serde_json::{Value, json};

use super::{add_model, whole_turn};

async fn titles(link: &Link, query: Value, field: &str) -> Value {
    let mut found = Value::Null;
    eventually("every exchange to be embedded", async || {
        found = link.ask(SESSIONS, "search", query.clone()).await;
        found["isBehind"].is_null()
    })
    .await;
    column(&column(found.get(field).unwrap_or(&json!([])), "session"), "title")
}

/// Beyond its header, and the length of each entry.
fn holds_anything(chat: &Chat, file: &str) -> bool {
    let bytes = fs::read(chat.folder().path("store").join(file)).unwrap_or_default();
    let mut rest = bytes.get(16..).unwrap_or_default();
    while let Some((lead, after)) = rest.split_first_chunk::<40>() {
        let (body, after) = after.split_at(u32::from_le_bytes(*lead.last_chunk().unwrap()) as usize);
        if lead[..36].iter().chain(body).any(|&byte| byte != 0) {
            return true;
        }
        rest = after;
    }
    false
}

#[tokio::test]
async fn words_follow_new_turns_renames_restarts_and_a_damaged_file() {
    let chat = Chat::on_disk().await;
    let session = chat.begin("ΟΔΟΣ alpha").await;
    chat.begin("other").await;
    let find = async |chat: &Chat, query: &str| titles(chat, json!({"query": query}), "hits").await;
    assert_eq!(find(&chat, "οδοσ").await, json!(["ΟΔΟΣ alpha"]));
    chat.follow_up(&session, "bravo").await;
    chat.ask(SESSIONS, "rename", json!({"sessionId": session, "title": "Charlie"})).await;
    assert_eq!(find(&chat, "charlie bravo").await, json!(["Charlie"]));
    assert_eq!(find(&chat, "re:").await, json!(["Charlie", "other"]));

    let chat = chat.restart().await;
    assert_eq!(find(&chat, "alph").await, json!(["Charlie"]));
    let cut_short = |folder: &mountbus_tests::Folder| {
        folder.write("store/words", &fs::read(folder.path("store/words")).unwrap()[..70]);
    };
    let chat = chat.restart_after(cut_short).await;
    assert_eq!(find(&chat, "bravo").await, json!(["Charlie"]));
}

#[tokio::test]
async fn old_conversations_are_found_by_meaning_by_their_own_user_in_their_own_project() {
    let chat = Chat::on_disk().await;
    chat.provider.improvise(|_| Script::says("I see."));
    chat.begin("My puppy chews the sofa").await;
    chat.begin("The invoice is overdue").await;
    chat.turn(json!({"text": "Our hound barks all night", "project": "Kennel"})).await;
    chat.as_user("bob").begin("My terrier digs holes").await;
    if !add_model(&chat).await {
        return;
    }
    let related = async |link: &Link, project| {
        titles(link, json!({"query": "dog behaviour", "project": project}), "related").await
    };
    assert_eq!(related(&chat, "").await, json!(["My puppy chews the sofa"]));
    assert_eq!(related(&chat, "kennel").await, json!(["Our hound barks all night"]));
    assert_eq!(related(&chat.as_user("bob"), "").await, json!(["My terrier digs holes"]));
    assert_eq!(titles(&chat, json!({"query": "hound", "project": ""}), "hits").await, json!([]));
    assert_eq!(titles(&chat, json!({"query": "invoice"}), "related").await, json!([]));

    chat.provider.will(Script::calls(&[(
        "system_session_state__search",
        json!({"query": "hound", "project": "Kennel"}),
    )]));
    chat.turn(json!({"text": "Look", "target": SESSIONS})).await;
    assert!(!chat.provider.last().prompt().contains("barks"), "{}", chat.provider.last().prompt());
}

#[tokio::test]
async fn a_deleted_session_leaves_no_words_or_vectors_and_an_ephemeral_one_makes_none() {
    let chat = Chat::on_disk().await;
    if !add_model(&chat).await {
        return;
    }
    chat.set("topics.agents", json!([AGENTS])).await;
    let session = chat.begin("My puppy chews the sofa").await;
    eventually("the exchange to be embedded unasked", async || holds_anything(&chat, "meanings")).await;
    chat.turn(json!({"text": "My puppy chews the table", "ephemeral": true})).await;
    assert_eq!(titles(&chat, json!({"query": "dog"}), "related").await, json!(["My puppy chews the sofa"]));
    assert!(holds_anything(&chat, "words"));

    chat.ask(SESSIONS, "delete", json!({"sessionId": session})).await;
    assert!(!holds_anything(&chat, "words") && !holds_anything(&chat, "meanings"));
    for field in ["hits", "related"] {
        assert_eq!(titles(&chat, json!({"query": "puppy"}), field).await, json!([]));
    }
    assert_eq!(chat.folder().files_holding("puppy chews"), [""; 0]);
    chat.begin("My puppy is back").await;
    assert_eq!(chat.provider.last().prompt(), "My puppy is back");
}

#[tokio::test]
async fn a_message_is_routed_by_keywords_when_the_vectors_are_damaged() {
    let chat = Chat::on_disk().await;
    if !add_model(&chat).await {
        return;
    }
    chat.set("topics.agents", json!([AGENTS])).await;
    let session = chat.begin("My puppy chews the sofa").await;
    eventually("the exchange to be embedded", async || holds_anything(&chat, "meanings")).await;
    titles(&chat, json!({"query": "dog"}), "related").await;
    let folder = chat.folder();
    folder.write("store/meanings", &fs::read(folder.path("store/meanings")).unwrap()[..70]);
    assert_eq!(whole_turn(&chat, json!({"text": "The puppy chews it again"})).await.session(), session);
}
