use mountbus_tests::{End, Folder, Gate, Outcome, Script, assert_mentions};
use serde_json::{Value, json};

use super::standalone_and_attached;

#[tokio::test]
async fn the_answer_alone_streams_to_stdout_while_stdin_stays_open() {
    standalone_and_attached(async |folder, provider| {
        let gate = Gate::default();
        provider.will(
            Script::stream()
                .thinking("hm")
                .token("中 first, ")
                .wait(&gate)
                .token("\u{1b}[1m second")
                .finish(),
        );
        let mut send = folder.spawn(&["send", "two", "words"]);
        assert_eq!(send.until_stdout("first, ").await, "中 first, ");
        gate.open();
        let first = send.output().await;
        assert_eq!(first.success(), "中 first, \u{1b}[1m second\n");

        assert_eq!(folder.run(&["send", "--session", first.session(), "more"]).await.success(), "re: more\n");
        assert_eq!(
            provider.last().dialogue(),
            ["user: two words", "assistant: 中 first, \u{1b}[1m second", "user: more"]
        );
    })
    .await;
}

#[tokio::test]
async fn a_dash_stands_for_what_is_piped_in() {
    standalone_and_attached(async |folder, provider| {
        for (arguments, piped, prompt) in [
            (&["send", "-"][..], "one\ntwo\n", "one\ntwo"),
            (&["send", "explain", "this", "-"], "\u{feff}  a\r\nb\r\n", "explain this\n\n  a\nb"),
        ] {
            folder.spawn(arguments).feed(piped).await.output().await.success();
            assert_eq!(provider.last().prompt(), prompt);
        }
        for (piped, fact) in [(&b""[..], "blank"), (b"\xff\xfe", "UTF-8")] {
            let refused = folder.spawn(&["send", "-"]).feed(piped).await.output().await;
            assert_eq!(refused.code, Some(1));
            assert_mentions(&refused.stderr, &[fact]);
        }
    })
    .await;
}

#[tokio::test]
async fn options_choose_the_target_the_project_the_model_and_frames() {
    standalone_and_attached(async |folder, provider| {
        let options =
            ["send", "--json", "--mount", "/System/Config", "-p", "blue", "--model", "mock/large", "hi"];
        let sent = folder.run(&options).await;
        let frames: Vec<Value> =
            sent.success().lines().map(|line| serde_json::from_str(line).unwrap()).collect();
        assert_eq!((&frames[0]["op"], Outcome::of(&frames)), (&json!("$ack"), Outcome::complete("re: hi")));
        let (request, listed) = (provider.last(), folder.run(&["sessions", "--json"]).await.json());
        assert_eq!(
            [&request.snapshot()["mount"], &request.body["model"], &listed[0]["project"]],
            ["system.config", "large", "blue"]
        );
    })
    .await;
}

#[tokio::test]
async fn ctrl_c_cancels_the_turn_and_keeps_its_text() {
    standalone_and_attached(async |folder, provider| {
        provider.will(Script::stream().token("so far").hang());
        let mut send = folder.spawn(&["send", "hi"]);
        send.until_stdout("so far").await;
        send.signal("INT").await;
        let output = send.output().await;
        assert_eq!((output.code, &*output.stdout), (Some(130), "so far\n"));
        assert_eq!(provider.end_of(0).await, End::ClosedByClient);
        let reply =
            &folder.run(&["export", output.session(), "--format", "json"]).await.json()["messages"][1];
        assert_eq!([&reply["text"], &reply["done"]["reason"]], ["so far", "cancelled"]);
    })
    .await;
}

#[tokio::test]
async fn a_turn_that_fails_prints_its_text_and_exits_with_one() {
    standalone_and_attached(async |folder, provider| {
        provider.will(Script::stream().token("half").write("data: {\"error\":\"boom \\u001b[2J\"}\n\n"));
        let failed = folder.run(&["send", "hi"]).await;
        assert_eq!((failed.code, &*failed.stdout), (Some(1), "half\n"));
        assert_mentions(&failed.stderr, &["boom \\u001b[2J", "session "]);
    })
    .await;
}

#[tokio::test]
async fn with_no_model_at_all_it_says_how_to_set_one_up_and_keeps_the_message() {
    let folder = Folder::empty();
    let failed = folder.run(&["send", "anyone there?"]).await;
    assert_eq!((failed.code, &*failed.stdout), (Some(1), ""));
    assert_mentions(&failed.stderr, &["no_model", "mountbus model connect"]);
    assert_eq!(folder.run(&["sessions", "--json"]).await.json()[0]["title"], "anyone there?");
}
