use mountbus_tests::{Folder, eventually, outside::node_with};

use super::{Shop, script};

#[tokio::test]
async fn an_editor_on_the_acp_sdk_chats_answers_cards_cancels_and_loads() {
    let Some(node) = node_with("@agentclientprotocol/sdk") else { return };
    Shop::everywhere(node, &[&script("tests/programs/acp-editor.js")]).await;
}

#[tokio::test]
async fn with_no_server_one_is_started_and_it_stops_after_the_gateway() {
    let folder = Folder::empty();
    let opening = r#"{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":1}}"#;
    let output = folder.spawn(&["acp"]).feed(format!("{opening}\n")).await.output().await;
    assert_eq!(output.json()["result"]["agentInfo"]["name"], "mountbus");
    eventually("the server to stop", async || folder.home().running_server().is_none()).await;
}
