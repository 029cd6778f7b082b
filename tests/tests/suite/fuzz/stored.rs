//! The lines of the journal, and of a table.

use mountbus_tests::{Folder, Provider, SESSIONS, column};
use serde_json::json;

use super::{
    assert_unharmed, check_async,
    inputs::{damage, damaged},
};

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn a_damaged_home_opens_shows_nothing_that_was_not_written_and_takes_more() {
    let provider = Provider::start().await;
    let sound = Folder::using(&provider);
    let server = sound.serve().await;
    let link = server.link().await;
    for name in ["plum", "pear"] {
        let session = link.begin(name).await;
        link.follow_up(&session, name).await;
        link.ask("system.projects", "create", json!({"name": name})).await;
    }
    server.stop().await;
    let file = |name| std::fs::read(sound.path(name)).unwrap();
    let mut journal = file("store/journal");
    while journal.pop_if(|byte| *byte != b'\n').is_some() {}

    check_async(16, (damage(), damage()), async |(to_journal, to_table)| {
        let folder = Folder::using(&provider);
        folder.write("store/format", file("store/format"));
        folder.write("store/journal", damaged(journal.clone(), &to_journal));
        folder.write("projects", damaged(file("projects"), &to_table));
        let server = folder.serve_confined(1024).await;
        let link = server.link().await;
        let projects = column(&link.ask("system.projects", "list", json!(null)).await["projects"], "name");
        assert!(
            projects.as_array().unwrap().iter().all(|name| name == "plum" || name == "pear"),
            "{projects}"
        );
        let transcripts = link.transcripts().await;
        assert!(!to_journal.is_empty() || transcripts.len() == 2);
        for transcript in transcripts {
            for text in column(&transcript["messages"], "text").as_array().unwrap() {
                let text = text.as_str().unwrap().replace("re: ", "");
                let rest = text.replace("plum", "").replace("pear", "");
                assert!(rest.is_empty() || rest == "(damaged on disk)", "{transcript}");
            }
            let session = transcript["sessionId"].as_str().unwrap();
            assert_eq!(link.follow_up(session, "more").await.text, "re: more");
            link.ask(SESSIONS, "delete", json!({"sessionId": session})).await;
        }
        assert_eq!(link.dialogue(&link.begin("new").await).await, ["user: new", "complete: re: new"]);
        assert_unharmed(server).await;
    });
}
