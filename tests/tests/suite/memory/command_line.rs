use mountbus_tests::{Folder, Provider, Script, assert_mentions, column};
use serde_json::json;

/// What follows a command in a hint, such as a turn's id.
fn after<'a>(hints: &'a str, command: &str) -> &'a str {
    let (_, rest) = hints.split_once(command).unwrap_or_else(|| panic!("no `{command}` in {hints}"));
    rest.split([' ', '`']).next().unwrap()
}

#[tokio::test]
async fn notes_are_kept_recalled_proposed_and_erased() {
    let provider = Provider::start().await;
    let folder = Folder::using(&provider);
    let added =
        folder.spawn(&["memory", "add", "-"]).feed("The kettle is blue\r\nand old\r\n").await.output().await;
    let id = added.success().trim();
    let propose = Script::calls(&[("system_memory__propose", json!({"text": "Likes tea"}))]);
    provider.will(propose).will(Script::says("Blue."));
    let sent = folder.run(&["send", "What colour is my kettle?"]).await;
    assert_eq!(sent.success(), "Blue.\n");
    assert_mentions(&sent.stderr, &["1 note recalled"]);
    let recalled = folder.run(&["memory", "recalled", after(&sent.stderr, "memory recalled ")]).await;
    assert_mentions(recalled.success(), &["yes", "written by the user", "The kettle is blue\n"]);

    folder.run(&["memory", "accept", after(&sent.stderr, "memory accept ")]).await.success();
    folder.run(&["memory", "edit", id, "The kettle is red"]).await.success();
    assert_eq!(
        column(&folder.run(&["memory", "--json"]).await.json(), "text"),
        json!(["Likes tea", "The kettle is red"])
    );
    assert_eq!(folder.run(&["memory", "--json", "-p", "other"]).await.json(), json!([]));
    folder.run(&["memory", "delete", id]).await.success();
    assert_eq!(folder.run(&["memory", "edit", id, "Back again"]).await.code, Some(1));
    let exported = folder.run(&["memory", "export"]).await;
    assert!(
        exported.success().contains(sent.session()) && !exported.stdout.contains("kettle"),
        "{}",
        exported.stdout
    );
}

#[tokio::test]
async fn a_topic_is_shown_and_corrected() {
    let provider = Provider::start().await;
    provider.improvise(|_| Script::says("Fine."));
    let folder = Folder::using(&provider);
    folder.run(&["topics", "on"]).await.success();
    let bread = folder.run(&["send", "My sourdough loaf came out dense"]).await;
    assert_mentions(&folder.run(&["send", "--new-topic", "A bicycle chain"]).await.stderr, &["New topic"]);
    let wrong = folder.run(&["send", "More water?"]).await;
    assert_mentions(&wrong.stderr, &["Topic: A bicycle chain"]);

    let moved = folder.run(&["topics", "move", after(&wrong.stderr, "topics move "), bread.session()]).await;
    assert_eq!((moved.success(), moved.session()), ("Fine.\n", bread.session()));
    assert_eq!(
        column(&folder.run(&["topics", "--json"]).await.json(), "asked"),
        json!(["More water?", "A bicycle chain"])
    );
    folder.run(&["topics", "off"]).await.success();
    assert_ne!(folder.run(&["send", "sourdough"]).await.session(), bread.session());
}
