//! Stored sessions, through their ops. The store in memory and the store on disk must behave alike.

use futures::future::join_all;
use mountbus::Code;
use mountbus_tests::{AGENTS, CONFIG, Chat, SESSIONS, Script, assert_error, column, eventually};
use serde_json::{Value, json};

async fn both_stores() -> [Chat; 2] {
    [Chat::start().await, Chat::on_disk().await]
}

#[tokio::test]
async fn sessions_are_listed_by_target_in_pages_with_the_latest_prompted_first() {
    for chat in both_stores().await {
        let oldest = chat.begin("0").await;
        for n in 1..7 {
            chat.turn(json!({"text": n.to_string(), "target": if n % 3 == 0 { CONFIG } else { AGENTS }}))
                .await;
        }
        chat.follow_up(&oldest, "again").await;
        assert_eq!(chat.titles(json!({})).await, ["0", "6", "5", "4", "3", "2", "1"]);
        assert_eq!(chat.titles(json!({"targetKey": "/System/Config"})).await, ["6", "3"]);
        assert_eq!(chat.titles(json!({"targetKey": "system"})).await, [""; 0]);

        let mut query = json!({"targetKey": AGENTS, "limit": 2});
        for expected in [&["0", "5"][..], &["4", "2"], &["1"]] {
            assert_eq!(chat.titles(query.clone()).await, expected);
            query["cursor"] = chat.ask(SESSIONS, "list", query.clone()).await["next"].take();
        }
        assert_eq!(query["cursor"], Value::Null);
    }
}

#[tokio::test]
async fn a_transcript_is_read_in_pages_from_its_end() {
    for chat in both_stores().await {
        let session = chat.begin("1").await;
        for text in ["2", "3"] {
            chat.follow_up(&session, text).await;
        }
        let mut before = Value::Null;
        for expected in [&["2", "re: 2", "3", "re: 3"][..], &["1", "re: 1"], &[]] {
            let page =
                chat.ask(SESSIONS, "read", json!({"sessionId": session, "limit": 2, "before": before})).await;
            let texts: Vec<_> =
                page["messages"].as_array().unwrap().iter().map(|message| &message["text"]).collect();
            assert_eq!(texts, expected);
            before = page["messages"][0]["turnId"].clone();
        }
    }
}

#[tokio::test]
async fn a_title_is_the_start_of_the_first_prompt_until_it_is_renamed() {
    let chat = Chat::on_disk().await;
    chat.begin("\n  Two\t words \nand a second line").await;
    chat.begin(&"中".repeat(100)).await;
    let session = chat.begin("old").await;
    chat.ask(SESSIONS, "rename", json!({"sessionId": session, "title": " new\n name "})).await;
    for title in [" ".into(), "x".repeat(201)] {
        let refused = chat.refusal(SESSIONS, "rename", json!({"sessionId": session, "title": title})).await;
        assert_error(&refused, Code::BadPayload, &["1 to 200"]);
    }
    assert_eq!(
        chat.restart().await.titles(json!({})).await,
        ["new name", &("中".repeat(60) + "…"), "Two words"]
    );
}

#[tokio::test]
async fn a_fork_goes_its_own_way_and_outlives_its_original() {
    for chat in both_stores().await {
        let original = chat.begin("one").await;
        chat.follow_up(&original, "two").await;
        let too_many = chat.refusal(SESSIONS, "fork", json!({"sessionId": original, "turns": 3})).await;
        assert_error(&too_many, Code::NoSuchTurn, &["has 2"]);
        let copy = chat.fork(&original, 1).await;
        let empty = chat.fork(&original, 0).await;

        chat.follow_up(&copy, "other").await;
        assert_eq!(chat.provider.last().dialogue(), ["user: one", "assistant: re: one", "user: other"]);
        chat.follow_up(&empty, "anew").await;
        assert_eq!(chat.provider.last().dialogue(), ["user: anew"]);
        assert_eq!(chat.dialogue(&original).await[2..], ["user: two", "complete: re: two"]);

        chat.ask(SESSIONS, "delete", json!({"sessionId": original})).await;
        assert_eq!(
            chat.dialogue(&copy).await,
            ["user: one", "complete: re: one", "user: other", "complete: re: other"]
        );
    }
}

#[tokio::test]
async fn a_fork_of_a_running_turn_holds_its_text_so_far_and_is_free() {
    let chat = Chat::start().await;
    chat.provider.will(Script::stream().token("so far").hang());
    let session = chat.prompt(json!({"text": "one"})).await.session();
    eventually("the text", async || chat.dialogue(&session).await[1] == "streaming: so far").await;
    let copy = chat.fork(&session, 1).await;
    chat.follow_up(&copy, "two").await;
    assert_eq!(chat.dialogue(&copy).await[1..], ["interrupted: so far", "user: two", "complete: re: two"]);
}

#[tokio::test]
async fn a_deleted_session_is_gone_for_every_op_and_its_frame_may_be_sent_anew() {
    for chat in both_stores().await {
        let send = async || {
            let mut turn = chat.send_as("same", AGENTS, "$prompt", json!({"text": "hi"})).await;
            turn.outcome().await;
            turn.session()
        };
        let select = json!({"sessionId": send().await, "text": "more"});
        chat.turn(select.clone()).await;
        chat.ask(SESSIONS, "delete", select.clone()).await;
        for (to, op) in [(SESSIONS, "read"), (SESSIONS, "delete"), (AGENTS, "$prompt"), (AGENTS, "$resume")] {
            assert_eq!(chat.refusal(to, op, select.clone()).await.code, Code::NoSuchSession, "{op}");
        }
        assert_eq!(chat.titles(json!({})).await, [""; 0]);
        assert_ne!(send().await, select["sessionId"]);
    }
}

#[tokio::test]
async fn every_change_to_a_session_is_announced() {
    let chat = Chat::start().await;
    let mut changes = chat.send(SESSIONS, "$subscribe", json!(null)).await.acknowledged().await;
    let session = chat.begin("hi").await;
    chat.ask(SESSIONS, "rename", json!({"sessionId": session, "title": "new"})).await;
    let copy = chat.fork(&session, 1).await;
    chat.ask(SESSIONS, "delete", json!({"sessionId": copy})).await;
    for (session, change) in [
        (&session, "prompted"),
        (&session, "answered"),
        (&session, "renamed"),
        (&copy, "forked"),
        (&copy, "deleted"),
    ] {
        assert_eq!(
            changes.item().await,
            json!({"sessionId": session, "targetKey": AGENTS, "change": change})
        );
    }
}

#[tokio::test]
async fn a_chat_with_no_home_forgets_everything() {
    let chat = Chat::start().await;
    chat.begin("hi").await;
    assert_eq!(chat.titles(json!({})).await, ["hi"]);
    assert_eq!(chat.restart().await.titles(json!({})).await, [""; 0]);
}

#[tokio::test]
async fn a_closed_session_takes_no_prompt_until_it_is_opened_again() {
    let chat = Chat::on_disk().await;
    let session = chat.begin("one").await;
    chat.ask(SESSIONS, "close", json!({"sessionId": session})).await;
    let chat = chat.restart().await;
    assert_eq!(
        chat.refusal(AGENTS, "$prompt", json!({"sessionId": session, "text": "two"})).await.code,
        Code::Closed
    );
    chat.ask(SESSIONS, "close", json!({"sessionId": session, "closed": false})).await;
    chat.follow_up(&session, "three").await;
    assert_eq!(chat.dialogue(&session).await[2..], ["user: three", "complete: re: three"]);
}

#[tokio::test]
async fn replies_count_as_unread_by_session_and_by_target_until_they_are_marked() {
    let chat = Chat::on_disk().await;
    let (twice, read, deleted) =
        (chat.begin("twice").await, chat.begin("read").await, chat.begin("deleted").await);
    chat.follow_up(&twice, "again").await;
    chat.turn(json!({"text": "elsewhere", "target": CONFIG})).await;
    chat.as_user("bob").begin("not ours").await;
    chat.fork(&twice, 2).await;
    chat.ask(SESSIONS, "mark_read", json!({"sessionId": read})).await;
    chat.ask(SESSIONS, "delete", json!({"sessionId": deleted})).await;

    let chat = chat.restart_after(crate::store::remove_index).await;
    assert_eq!(chat.ask(SESSIONS, "unread", json!(null)).await, json!({"targets": {AGENTS: 2, CONFIG: 1}}));
    assert_eq!(
        column(&chat.ask(SESSIONS, "list", json!({})).await["sessions"], "unread"),
        json!([0, 1, 2, 0])
    );
}

#[tokio::test]
async fn branches_are_the_turns_at_which_a_family_of_forks_parts_ways() {
    let chat = Chat::start().await;
    let original = chat.begin("one").await;
    chat.follow_up(&original, "two").await;
    let branch = async |from: &str, turns| {
        let fork = chat.fork(from, turns).await;
        chat.follow_up(&fork, "edited").await;
        fork
    };
    let second_edited = branch(&original, 1).await;
    let (edited_again, first_edited) = (branch(&second_edited, 1).await, branch(&second_edited, 0).await);
    chat.fork(&original, 2).await;

    let branches = async |session| {
        chat.ask(SESSIONS, "branches", json!({"sessionId": session})).await["branches"].take()
    };
    assert_eq!(
        branches(&second_edited).await,
        json!([
            {"turn": 1, "sessions": [second_edited, first_edited], "current": 0},
            {"turn": 2, "sessions": [original, second_edited, edited_again], "current": 1},
        ])
    );
    chat.ask(SESSIONS, "delete", json!({"sessionId": second_edited})).await;
    assert_eq!(
        branches(&edited_again).await[1],
        json!({"turn": 2, "sessions": [original, edited_again], "current": 1})
    );
}

#[tokio::test]
async fn hundreds_of_sessions_are_each_listed_once_as_they_move_up_the_list() {
    let chat = Chat::on_disk().await;
    let mut sessions = join_all((0..400).map(async |n| chat.begin(&n.to_string()).await)).await;
    let moved: Vec<_> = sessions.iter().step_by(20).cloned().collect();
    for session in moved.iter().rev() {
        chat.follow_up(session, "again").await;
    }
    let listed = column(&json!(chat.transcripts().await), "sessionId");
    let mut listed: Vec<String> = serde_json::from_value(listed).unwrap();
    assert_eq!(listed[..moved.len()], moved);
    listed.sort();
    sessions.sort();
    assert_eq!(listed, sessions);
}
