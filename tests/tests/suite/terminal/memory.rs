use mountbus_tests::{Script, assert_mentions, column};
use serde_json::json;

use super::Scene;

async fn says(scene: &Scene, message: &str, reply: &str) -> String {
    scene.provider.will(Script::says(reply));
    scene.enter(message);
    scene.until(reply).await;
    scene.until_gone("Esc stop").await
}

#[tokio::test]
async fn a_note_is_kept_recalled_proposed_and_erased() {
    let scene = Scene::open().await;
    scene.enter("/remember The kettle is blue");
    scene.until("The note is saved.").await;
    scene.provider.will(Script::calls(&[("system_memory__propose", json!({"text": "Likes tea"}))]));
    let screen = says(&scene, "Which kettle?", "The blue one.").await;
    assert_mentions(&screen, &["1 note recalled · /recalled 1", "Proposed note: Likes tea · /remember"]);

    scene.enter("/remember");
    scene.until("Keep this note?").await;
    scene.enter(", black");
    scene.until_gone("Keep this note?").await;
    scene.enter("/recalled 1");
    assert_mentions(&scene.until("the model saw it").await, &["The kettle is blue"]);
    scene.press("Enter").await;
    scene.until("Source: written by the user").await;
    scene.click("Erase it").await;
    scene.until("The note is erased.").await;

    scene.enter("/memory");
    scene.until("Likes tea, black").await;
    let notes = scene.link().await.ask("system.memory", "list", json!({})).await;
    assert_eq!(column(&column(&notes["notes"], "source"), "kind"), json!(["turn"]));
}

#[tokio::test]
async fn the_chat_follows_a_message_to_its_topic_and_moves_it() {
    let scene = Scene::open().await;
    scene.enter("/topics on");
    scene.until("Topics are on").await;
    says(&scene, "My sourdough loaf came out dense", "Proof longer.").await;
    let screen = says(&scene, "The bicycle chain slips under load", "Replace cassette.").await;
    assert!(screen.contains("New topic · /move") && !screen.contains("Proof longer."), "{screen}");
    says(&scene, "Should sourdough rise overnight in the fridge?", "Cold works.").await;
    assert!(!scene.until("Proof longer.").await.contains("Replace cassette."));

    scene.provider.will(Script::says("Asked again."));
    scene.enter("/move");
    scene.until("A new topic").await;
    scene.press("Enter").await;
    scene.until("Asked again.").await;
    assert!(!scene.until("Replace cassette.").await.contains("Cold works."));
}
