use mountbus::Code;
use mountbus_tests::{Chat, SESSIONS, assert_error, assert_mentions, column};
use serde_json::json;

use super::{MEMORY, keep, recall};

#[tokio::test]
async fn notes_are_edited_listed_and_exported_and_outlive_a_restart() {
    let chat = Chat::on_disk().await;
    let first = keep(&chat, "\u{feff} The kettle is blue.\r\nIt whistles. \r\n").await;
    let source = json!({"kind": "mount", "mount": "shop.orders", "label": "A gate"});
    chat.ask(MEMORY, "save", json!({"text": "Fence ``` inside", "source": source})).await;
    keep(&chat, "Third").await;
    let page = chat.ask(MEMORY, "list", json!({"limit": 2})).await;
    assert_eq!(column(&page["notes"], "text"), json!(["Third", "Fence ``` inside"]));
    let rest = chat.ask(MEMORY, "list", json!({"limit": 2, "cursor": page["next"]})).await;
    assert_eq!(column(&rest["notes"], "text"), json!(["The kettle is blue.\nIt whistles."]));
    assert!(rest["next"].is_null());

    chat.ask(MEMORY, "save", json!({"noteId": first, "text": "The teapot is green."})).await;
    assert_eq!(recall(&chat, json!({"text": "kettle"})).await, json!([]));
    chat.ask(MEMORY, "depth.set", json!({"depth": 7})).await;
    let chat = chat.restart().await;
    assert_eq!(recall(&chat, json!({"text": "Which TEAPOTS?"})).await, json!(["The teapot is green."]));
    let status = chat.ask(MEMORY, "status.get", json!(null)).await;
    assert_eq!(
        [&status["depth"], &status["notes"], &status["byMeaning"]],
        [&json!(7), &json!(3), &json!(false)]
    );

    let export = async |format| chat.ask(MEMORY, "export", json!({"format": format})).await["content"].take();
    let document: serde_json::Value = serde_json::from_str(export("json").await.as_str().unwrap()).unwrap();
    assert_eq!(
        column(&document["notes"], "text"),
        json!(["The teapot is green.", "Fence ``` inside", "Third"])
    );
    assert_eq!(document["notes"][1]["source"], source);
    assert_mentions(
        export("md").await.as_str().unwrap(),
        &["````\nFence ``` inside", "A gate, at shop.orders"],
    );
}

#[tokio::test]
async fn bad_input_is_refused_with_its_cause() {
    let chat = Chat::start().await;
    let unknown = "01890a5d-ac96-774b-bcce-b302099a8057";
    let from_nowhere = json!({"text": "a", "source": {"kind": "turn", "turnId": format!("{unknown}.1")}});
    for (op, payload, code, fact) in [
        ("save", json!({"text": " \n"}), Code::BadPayload, "blank"),
        ("save", json!({"text": "a".repeat(8193)}), Code::TooLarge, "8 KiB"),
        ("save", from_nowhere, Code::NoSuchSession, unknown),
        ("delete", json!({"noteId": unknown}), Code::BadPayload, unknown),
        ("depth.set", json!({"depth": 51}), Code::BadPayload, "50"),
        ("list", json!({"cursor": "x"}), Code::BadPayload, "cursor"),
        ("export", json!({"format": "html"}), Code::BadPayload, "json"),
    ] {
        assert_error(&chat.refusal(MEMORY, op, payload).await, code, &[fact]);
    }
    assert_eq!(chat.ask(MEMORY, "list", json!({})).await, json!({"notes": []}));
}

#[tokio::test]
async fn keywords_need_no_built_in_model_and_work_in_scripts_without_spaces() {
    let chat = Chat::start().await;
    for text in ["今天修复订单问题", "仓库在上海，编号W7", "注文は月曜日に発送します"]
    {
        keep(&chat, text).await;
    }
    for (text, found) in [
        ("订单", json!(["今天修复订单问题"])),
        ("我们的仓库在哪里？", json!(["仓库在上海，编号W7"])),
        ("w7", json!(["仓库在上海，编号W7"])),
        ("発送はいつ", json!(["注文は月曜日に発送します"])),
        ("天气", json!([])),
    ] {
        assert_eq!(recall(&chat, json!({"text": text})).await, found, "{text}");
    }
}

#[tokio::test]
async fn what_is_deleted_or_edited_away_leaves_the_disk() {
    let chat = Chat::on_disk().await;
    let (gone, edited) =
        (keep(&chat, "The safe is behind the zebrafish").await, keep(&chat, "Old narwhal").await);
    let session = chat.begin("hello").await;
    let source = json!({"kind": "turn", "turnId": format!("{session}.1")});
    chat.ask(MEMORY, "save", json!({"text": "From a chat: axolotl", "source": source})).await;
    chat.provider.will(mountbus_tests::Script::says("I know."));
    chat.begin("Where is the safe?").await;
    assert_mentions(&chat.provider.last().prompt(), &["zebrafish"]);

    chat.ask(MEMORY, "delete", json!({"noteId": gone})).await;
    chat.ask(MEMORY, "save", json!({"noteId": edited, "text": "New walrus"})).await;
    chat.ask(SESSIONS, "delete", json!({"sessionId": session})).await;
    for word in ["zebrafish", "narwhal", "axolotl"] {
        assert_eq!(chat.folder().files_holding(word), [""; 0], "{word}");
        assert_eq!(recall(&chat, json!({"text": word})).await, json!([]));
    }
    assert_eq!(chat.folder().files_holding("walrus").len(), 1);
}

#[tokio::test]
async fn nothing_crosses_between_users_or_projects() {
    let chat = Chat::start().await;
    let bob = chat.as_user("bob");
    let mine = keep(&chat, "The launch is in March").await;
    chat.ask(MEMORY, "save", json!({"text": "The launch is in April", "project": "Apollo"})).await;
    // An id that another user has names another note.
    bob.ask(MEMORY, "save", json!({"text": "The launch is in May", "noteId": mine})).await;

    for (link, project, month) in
        [(&*chat, None, "March"), (&*chat, Some("APOLLO"), "April"), (&bob, None, "May")]
    {
        let only = json!([format!("The launch is in {month}")]);
        assert_eq!(recall(link, json!({"text": "launch", "project": project})).await, only);
        assert_eq!(
            column(&link.ask(MEMORY, "list", json!({"project": project})).await["notes"], "text"),
            only
        );
        link.turn(json!({"text": "When is the launch?", "project": project})).await;
        let sent = chat.provider.last().prompt();
        assert_eq!(
            ["March", "April", "May"].map(|each| sent.contains(each)),
            ["March", "April", "May"].map(|each| each == month)
        );
    }
    assert_eq!(recall(&bob, json!({"text": "launch", "project": "Apollo"})).await, json!([]));
    bob.ask(MEMORY, "delete", json!({"noteId": mine})).await;
    assert_eq!(
        column(&chat.ask(MEMORY, "get", json!({"noteIds": [mine]})).await["notes"], "text"),
        json!(["The launch is in March"])
    );
    assert_eq!(bob.ask(MEMORY, "get", json!({"noteIds": [mine]})).await["notes"], json!([]));
}
