use mountbus_tests::{Script, assert_mentions};
use serde_json::json;

use super::Scene;

#[tokio::test]
async fn a_plan_is_read_as_a_diff_and_then_approved() {
    let scene = Scene::at_shell("agents.buyer.role = \"buying\"\n").await;
    scene.chat("").await;
    let plan = json!({"title": "Sharper", "changes": [{"key": "agents.buyer.role", "value": "haggling"}]});
    scene.provider.will(Script::calls(&[("system_plans__propose", plan)])).will(Script::says("proposed"));
    scene.enter("sharpen the buyer");
    scene.until("review it with /plans").await;
    scene.until_gone("Esc stop").await;
    scene.enter("/plans");
    scene.until("waiting ·").await;
    scene.press("Enter").await;
    assert_mentions(&scene.until("Enter goes on").await, &["-role = \"buying\"", "+role = \"haggling\""]);
    scene.press("Enter").await;
    scene.until("apply all of it").await;
    assert_mentions(&scene.folder.read("config.toml"), &["buying"]);
    scene.press("Down Enter").await;
    scene.until("The plan was applied.").await;
    assert_mentions(&scene.folder.read("config.toml"), &["haggling"]);
}
