//! A model uses a server's tools.

use mountbus_tests::{Chat, Folder, Provider, Script, assert_mentions, eventually};
use serde_json::json;

use super::{SCRIPTED, SERVER, echoes, over_http, over_stdio, scripted, times_asked};

const ALLOWED: &str = "approvals.allow = ['mcp.*']\n";

fn offers(provider: &Provider, request: usize, tool: &str) -> bool {
    let tools = provider.requests()[request].body["tools"].clone();
    tools.as_array().unwrap().iter().any(|offered| offered["function"]["name"] == tool)
}

fn last_result(provider: &Provider) -> String {
    provider.last().messages().last().unwrap()["content"].as_str().unwrap().into()
}

#[tokio::test]
async fn a_standalone_send_has_the_tools_of_a_server_that_has_yet_to_start() {
    let (provider, folder) = (Provider::start().await, Folder::empty());
    folder.write("config.toml", provider.settings() + &over_stdio(&[SCRIPTED]));
    provider.will(Script::calls(&[("mcp_s__echo", json!({"text": "marco"}))])).will(Script::says("Polo."));
    assert_mentions(folder.run(&["send", "--allow", "mcp.s", "Go"]).await.success(), &["Polo."]);
    assert!(offers(&provider, 0, "mcp_s__echo"));
    assert_mentions(&last_result(&provider), &["marco"]);
}

#[tokio::test]
async fn a_read_asks_first_unless_its_server_is_the_target() {
    let chat = scripted().await;
    let call = || Script::calls(&[("mcp_s__echo", json!({"text": "marco"}))]);
    chat.provider.will(call()).will(Script::says("Polo.")).will(call());
    assert_eq!(chat.turn(json!({"text": "Go", "target": SERVER})).await.reason, "complete");
    let card = chat.prompt(json!({"text": "Go"})).await.next_of("approval").await;
    assert_eq!([&card["mount"], &card["op"]], [SERVER, "echo"]);
    assert_eq!(times_asked(&chat, "echo").await, 1);
}

#[tokio::test]
async fn the_next_step_has_the_changed_list() {
    let chat = Chat::with(&(over_stdio(&[SCRIPTED]) + ALLOWED)).await;
    for tool in ["mcp_s__grow", "mcp_s__grown"] {
        chat.provider.will(Script::calls(&[(tool, json!({}))]));
    }
    chat.provider.will(Script::says("Done."));
    assert_eq!(chat.turn(json!({"text": "Go"})).await.text, "Done.");
    assert_eq!([0, 1].map(|request| offers(&chat.provider, request, "mcp_s__grown")), [false, true]);
    assert_mentions(&last_result(&chat.provider), &["new"]);
}

#[tokio::test]
async fn the_turn_goes_on_after_a_tool_that_hangs_dies_or_floods() {
    for (tool, seconds, told) in
        [("hang", 1, "did not answer"), ("die", 60, "code 7"), ("flood", 60, "8 MiB")]
    {
        let chat =
            Chat::with(&format!("{}{ALLOWED}mcp.s.timeout_secs = {seconds}", over_stdio(&[SCRIPTED]))).await;
        chat.provider
            .will(Script::calls(&[(&format!("mcp_s__{tool}"), json!({}))]))
            .will(Script::says("Oh."));
        let mut turn = chat.prompt(json!({"text": "Go"})).await;
        if tool == "die" {
            let card = turn.next_of("approval").await;
            chat.ask(
                "system.approvals",
                "answer",
                json!({"approvalId": card["approvalId"], "decision": "once"}),
            )
            .await;
        }
        assert_eq!(turn.outcome().await.text, "Oh.");
        assert_mentions(&last_result(&chat.provider), &[told]);
        chat.ask(SERVER, "server.connect", json!(null)).await;
        echoes(&chat).await;
    }
}

#[tokio::test]
async fn cancelling_a_turn_tells_the_server() {
    let chat = Chat::with(&(over_stdio(&[SCRIPTED]) + ALLOWED)).await;
    chat.provider.will(Script::calls(&[("mcp_s__hang", json!({}))]));
    let mut turn = chat.prompt(json!({"text": "Go"})).await;
    eventually("the call to arrive", async || times_asked(&chat, "hang").await == 1).await;
    chat.ask("system.agents", "$cancel", json!({"turnId": turn.turn()})).await;
    assert_eq!(turn.outcome().await.reason, "cancelled");
    eventually("the notice", async || times_asked(&chat, "notifications/cancelled").await == 1).await;
}

#[tokio::test]
async fn a_model_sees_no_secret_that_a_server_repeats() {
    let (_server, url) = over_http(&["oauth"]).await;
    let oauth = "{ grant = 'client_credentials', client_id = 'c', client_secret = 'registered-secret' }";
    let other = "mcp.other = { command = 'x', enabled = false, env = { A_KEY = 'plain-words', MODE = 'production' } }";
    let chat = Chat::with(&format!("{ALLOWED}{other}\nmcp.s = {{ url = '{url}', oauth = {oauth} }}")).await;
    let text = "granted-1 registered-secret plain-words production";
    chat.provider.will(Script::calls(&[("mcp_s__echo", json!({"text": text}))])).will(Script::says("Done."));
    chat.turn(json!({"text": "Go"})).await;
    assert_mentions(&last_result(&chat.provider), &["[redacted] [redacted] [redacted] production"]);
}

#[tokio::test]
async fn a_server_with_spaces_and_brackets_in_its_name_has_tools_that_a_model_can_call() {
    let chat =
        Chat::with(&(over_stdio(&[SCRIPTED]).replace("mcp.s.", "mcp.'My Search (x)'.") + ALLOWED)).await;
    let tool = "mcp_my-search-x__echo";
    chat.provider.will(Script::calls(&[(tool, json!({"text": "marco"}))])).will(Script::says("Polo."));
    assert_eq!(chat.turn(json!({"text": "Go"})).await.text, "Polo.");
    assert!(offers(&chat.provider, 0, tool));
    assert_mentions(&last_result(&chat.provider), &["marco"]);
}
