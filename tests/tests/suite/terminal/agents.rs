//! The first run, named agents and projects.

use mountbus_tests::{Folder, SESSIONS, Script, assert_mentions};
use serde_json::{Value, json};

use super::Scene;

impl Scene {
    async fn before_first_run() -> Self {
        Self::at(Folder::empty().variable("MOUNTBUS_CHAT__FIRST_RUN", ""), "").await
    }

    async fn answer(&self, question: &str, text: &str) {
        self.until(question).await;
        self.enter(text);
    }

    async fn quit(&self) {
        self.enter("/quit");
        self.until("shell>").await;
    }
}

#[tokio::test]
async fn the_first_run_leads_to_one_greeting_which_the_chat_goes_on_from() {
    let scene = Scene::before_first_run().await;
    scene.provider.will(Script::says("Hello Sam."));
    scene.chat("").await;
    scene.answer("Set up", "").await;
    scene.answer("Your agent's name", "Juno").await;
    scene.click("direct").await;
    scene.click("humour").await;
    scene.click("high").await;
    scene.answer("Keep these", "").await;
    scene.answer("Your name", "Sam").await;
    scene.answer("Your expertise", "new to Rust").await;
    scene.until("Hello Sam.").await;
    scene.until("system.agents  Juno").await;
    scene.ask("thanks").await;
    assert_eq!(scene.provider.last().dialogue()[1..], ["assistant: Hello Sam.", "user: thanks"]);
    assert_mentions(&scene.provider.last().system_prompt(), &["no pleasantries", "playful", "new to Rust"]);

    scene.quit().await;
    scene.chat("").await;
    scene.ask("again").await;
    assert_eq!(scene.provider.last().dialogue(), ["user: again"]);
    assert_eq!(scene.provider.requests().len(), 3);
}

#[tokio::test]
async fn the_first_run_is_not_shown_for_a_named_mount_and_typing_skips_it() {
    let scene = Scene::before_first_run().await;
    let stage = async || scene.link().await.ask("system.identity", "get", json!({})).await["stage"].take();
    scene.chat("--mount system.agents").await;
    scene.ask("one").await;
    assert_eq!(stage().await, "new");
    scene.quit().await;

    scene.chat("").await;
    scene.until("just start typing").await;
    scene.ask("two").await;
    assert_eq!(stage().await, "skipped");
}

#[tokio::test]
async fn an_agent_is_made_and_has_history_and_new_chat_in_the_header() {
    let scene = Scene::open().await;
    scene.enter("/agents");
    scene.answer("New agent…", "").await;
    scene.answer("Its name", "rae").await;
    for (key, text) in
        [("role", "reviewer"), ("persona", ""), ("model", "mock/large"), ("team", ""), ("mounts", "shop.*")]
    {
        scene.answer(&format!("agents.rae: {key}"), text).await;
    }
    scene.until("Saved agents.rae").await;
    scene.enter("/agents rae");
    scene.until("mock/large").await;
    scene.ask("one").await;
    assert_mentions(&scene.provider.last().system_prompt(), &["reviewer", "`shop.*`"]);

    scene.click("New chat").await;
    scene.until("Talk to agents.rae").await;
    scene.click("History").await;
    scene.until("History with agents.rae").await;
    scene.answer("▸ one", "").await;
    scene.until("re: one").await;
}

#[tokio::test]
async fn a_project_is_made_and_a_scratch_thread_is_bound_to_it() {
    let scene = Scene::open().await;
    scene.ask("scratch").await;
    scene.enter("/project");
    scene.click("New project…").await;
    scene.answer("The project's name", "Blue").await;
    scene.answer("Its instructions", "Use metres.").await;
    scene.until("in Blue").await;
    scene.ask("one").await;
    assert_mentions(&scene.provider.last().system_prompt(), &["Use metres."]);

    scene.press("M-,").await;
    scene.until_gone("in Blue").await;
    scene.enter("/bind blue");
    scene.until("in Blue").await;
    assert_eq!(scene.link().await.titles(json!({"project": "blue"})).await, ["one", "scratch"]);
}

#[tokio::test]
async fn a_message_from_the_background_is_plain_text_and_is_not_what_retry_asks() {
    let scene = Scene::open().await;
    scene.ask("one").await;
    let export = json!({"sessionId": scene.latest_session().await, "format": "json"});
    let link = scene.link().await;
    let export = link.ask(SESSIONS, "export", export).await;
    let mut document: Value = serde_json::from_str(export["content"].as_str().unwrap()).unwrap();
    let mut message = document["messages"][1].clone();
    (message["unprompted"], message["text"]) = (json!("background"), json!("**Done**"));
    document["messages"].as_array_mut().unwrap().push(message);
    let copy = link.ask(SESSIONS, "import", json!({"document": document.to_string()})).await;
    scene.quit().await;

    scene.chat(&format!("--session {}", copy["sessionId"])).await;
    scene.until("From work in the background\n   **Done**").await;
    scene.enter("/retry");
    scene.until_gone("**Done**").await;
    scene.until("re: one").await;
    assert_eq!(scene.provider.requests().len(), 2);
}
