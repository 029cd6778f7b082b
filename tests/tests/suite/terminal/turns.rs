use mountbus_tests::{End, Gate, Script, eventually};
use serde_json::json;

use super::Scene;

#[tokio::test]
async fn a_reply_is_drawn_as_it_streams_and_the_next_message_continues_it() {
    let (scene, gate) = (Scene::open().await, Gate::default());
    scene.assert_screen("welcome").await;
    scene
        .provider
        .will(Script::stream().token("The first half").wait(&gate).token(", and the rest.").finish());
    scene.enter("one");
    scene.until("The first half").await;
    scene.enter("two");
    scene.until("Will be sent").await;
    gate.open();
    scene.until("The first half, and the rest.").await;
    scene.until("re: two").await;
    assert_eq!(
        scene.provider.last().dialogue(),
        ["user: one", "assistant: The first half, and the rest.", "user: two"]
    );
}

#[tokio::test]
async fn each_of_three_keys_cancels() {
    let scene = Scene::open().await;
    for (place, key) in ["Escape", "M-x", "C-c"].into_iter().enumerate() {
        scene.provider.will(Script::stream().token(&format!("until {key}")).hang());
        scene.enter("go");
        scene.until(&format!("until {key}")).await;
        scene.press(key).await;
        scene.until(&format!("until {key}\n\n   The reply was cancelled.")).await;
        assert_eq!(scene.provider.end_of(place).await, End::ClosedByClient);
    }
}

#[tokio::test]
async fn a_turn_runs_on_when_the_terminal_is_closed_and_is_taken_up_again() {
    let (scene, away, back) = (Scene::open().await, Gate::default(), Gate::default());
    scene.provider.will(
        Script::stream().token("before, ").wait(&away).token("away, ").wait(&back).token("back.").finish(),
    );
    scene.enter("go");
    scene.until("before,").await;
    scene.command(&["respawn-pane", "-k"]);
    scene.until("shell>").await;
    away.open();
    scene.chat(&format!("--session {}", scene.latest_session().await)).await;
    scene.until("before, away,").await;
    back.open();
    scene.until("  before, away, back.\n").await;
    assert_eq!(scene.provider.end_of(0).await, End::Finished);
}

#[tokio::test]
async fn it_reconnects_and_sends_what_was_entered_meanwhile_once() {
    let scene = Scene::at_shell("").await;
    let server = scene.folder.serve().await;
    scene.chat("").await;
    scene.provider.will(Script::stream().token("half").hang());
    scene.enter("one");
    scene.until("half").await;
    server.stop().await;
    scene.until("Reconnecting").await;
    scene.until("interrupted").await;
    scene.enter("two");
    scene.until("▌ two").await;
    let _server = scene.folder.serve().await;
    scene.until("re: two").await;
    let stored = scene.link().await.transcript(&scene.latest_session().await).await;
    assert_eq!(stored["turns"], 2);
}

#[tokio::test]
async fn it_follows_a_turn_that_another_client_starts() {
    let scene = Scene::open().await;
    scene.ask("one").await;
    scene.provider.will(Script::stream().token("from elsewhere").hang());
    let link = scene.link().await;
    let _turn = link.prompt(json!({"text": "two", "sessionId": scene.latest_session().await})).await;
    scene.until("▌ two\n\n   from elsewhere").await;
}

#[tokio::test]
async fn silence_is_probed_and_a_refused_message_is_kept() {
    let scene = Scene::open().await;
    scene.provider.will(Script::stream().hang()).will(Script::stream().hang());
    scene.enter("one");
    scene.until("Waiting for the model").await;
    scene.press("Escape").await;
    scene.until("cancelled").await;

    scene.enter("two");
    eventually("the request", async || {
        scene.provider.requests().iter().any(|request| request.body.to_string().contains("two"))
    })
    .await;
    scene.link().await.set("providers.mock.base_url", scene.provider.url.replace("/v1", "/moved")).await;
    scene.until("Dependency Unavailable").await;
    scene.press("Escape").await;
    scene.until_gone("Esc stop").await;

    scene.enter("/close");
    scene.until("is closed").await;
    scene.enter("three");
    scene
        .until_screen("the refusal, and the text back", |screen| {
            screen.contains("› three") && screen.contains("closed")
        })
        .await;
}

#[tokio::test]
async fn a_message_may_have_many_lines_and_comes_back_from_the_history() {
    let scene = Scene::open().await;
    scene.press("a M-Enter b C-j").await;
    scene.paste("c\r\nd \x1b[31m", true).await;
    scene.until("d ␛[31m").await;
    assert_eq!(scene.provider.requests().len(), 0);
    scene.press("Enter").await;
    scene.until("re: d").await;
    scene.until_gone("Esc stop").await;
    assert_eq!(scene.provider.last().prompt(), "a\nb\nc\nd ␛[31m");

    scene.ask("second").await;
    scene.press("x Up").await;
    scene.until("› second").await;
    scene.press("Up").await;
    scene.until("› a").await;
    scene.press("Down Down").await;
    scene.until("› x").await;
}
