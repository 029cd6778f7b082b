//! A deleted session leaves the disk: its text, and its room.

use std::{fs, os::unix::fs::MetadataExt};

use mountbus_tests::{AGENTS, Chat, Folder, SESSIONS};
use serde_json::json;

use super::{
    APPROVALS, JOURNAL, MEMORY,
    scene::{Scene, at_a_card},
    text,
};
use crate::store::remove_index;

const NOWHERE: [&str; 0] = [];

#[tokio::test]
async fn nothing_that_was_said_in_a_session_is_left_in_any_file() {
    let scene = Scene::set().await;
    let (server, link) = scene.serve().await;
    link.set("topics.agents", json!([AGENTS])).await;
    let (mut turn, mut decision) = at_a_card(&link, "pay zebra").await;
    (decision["decision"], decision["arguments"]) = (json!("chat"), json!({"ticket": "zebra, edited"}));
    link.ask(APPROVALS, "answer", decision).await;
    turn.outcome().await;
    let session = turn.session();
    let attachments = json!([{"name": "zebra.txt", "text": "zebra"}]);
    link.turn(json!({"sessionId": session, "text": "zebra", "attachments": attachments})).await;
    link.ask(SESSIONS, "rename", json!({"sessionId": session, "title": "zebra title"})).await;
    link.ask(
        MEMORY,
        "save",
        json!({"text": "zebra note", "source": {"kind": "turn", "turnId": turn.turn()}}),
    )
    .await;
    let fork = link.fork(&session, 2).await;
    // Another topic's model is reminded of this one, and of its note.
    let mut other = link.prompt(json!({"text": "a note", "route": false})).await;
    other.outcome().await;
    assert!(scene.provider.last().prompt().contains("zebra"));
    link.ask(SESSIONS, "search", json!({"query": "zebra"})).await;
    server.kill().await;
    scene.folder.write(".draft-abcdef", scene.folder.read("memory"));

    let (_server, link) = scene.serve().await;
    link.ask(SESSIONS, "delete", json!({"sessionId": session})).await;
    assert_eq!(scene.folder.files_holding("zebra"), [scene.folder.path(JOURNAL).to_str().unwrap()]);
    link.ask(SESSIONS, "delete", json!({"sessionId": fork})).await;
    assert_eq!(scene.folder.files_holding("zebra"), NOWHERE);
    assert_eq!(link.titles(json!({})).await, ["a note"]);
}

#[tokio::test]
async fn lines_that_are_damaged_or_half_erased_leave_too() {
    let chat = Chat::on_disk().await;
    let damaged = chat.begin("zebra").await;
    let spoil = |folder: &Folder| {
        let half_erased = format!("{:40}the rest of an okapi\"}}}}\n", "");
        folder.write(JOURNAL, half_erased + &folder.read(JOURNAL).replace("re: zebra", "re; zebra"));
        remove_index(folder);
    };
    let chat = chat.restart_after(spoil).await;
    assert_eq!(chat.folder().files_holding("okapi"), NOWHERE);
    chat.ask(SESSIONS, "delete", json!({"sessionId": damaged})).await;
    assert_eq!(chat.folder().files_holding("zebra"), NOWHERE);
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn the_store_takes_room_only_for_what_it_holds() {
    let (chat, mut random) = (Chat::on_disk().await, fastrand::Rng::with_seed(7));
    let (mut kept, mut passing) = (Vec::new(), Vec::new());
    for number in 0..300 {
        // Runs of spaces, as in a line that is erased.
        let words: String = (0..random.usize(1..600)).map(|word| format!("{number}x{word} ")).collect();
        let session = chat.begin(&format!("a{}{words}", " ".repeat(random.usize(..9000)))).await;
        let fate = if number % 100 == 50 { &mut kept } else { &mut passing };
        fate.push(session);
        if number % 10 == 0 {
            chat.ask(SESSIONS, "search", json!({"query": "a"})).await;
        }
        while passing.len() > if number == 299 { 0 } else { 5 } {
            let session = passing.swap_remove(random.usize(..passing.len()));
            chat.ask(SESSIONS, "delete", json!({"sessionId": session})).await;
        }
    }
    let before = chat.transcripts().await;
    assert_eq!(before.len(), kept.len());

    let chat = chat.restart_after(remove_index).await;
    let [journal, words] =
        [JOURNAL, "store/words"].map(|name| fs::metadata(chat.folder().path(name)).unwrap());
    let held = json!(before).to_string().len() as u64;
    assert!(
        journal.len() > 20 * held && journal.blocks() * 512 < held + (64 << 10),
        "{held} bytes take {journal:?}"
    );
    assert!(words.len() < 32 << 10, "{words:?}");
    assert_eq!((chat.transcripts().await, chat.folder().home().check()), (before, Vec::new()));
    let found = chat.ask(SESSIONS, "search", json!({"query": "150x0"})).await;
    assert_eq!(text(&found["hits"][0]["session"]["sessionId"]), kept[1]);
}
