use mountbus_tests::{Gate, Script};
use serde_json::json;

use super::Scene;
use crate::runs::rests;

#[tokio::test]
async fn a_run_shows_in_its_chat_takes_a_note_and_is_decided_by_a_key() {
    let scene = Scene::at_shell("approvals.allow = 'system.runs:start'").await;
    let shop = scene.folder.host("shop", &["--base-url", &scene.provider.url, "--model", "small"]).await;
    let (link, advice) = (shop.link().await, Gate::default());
    let start = json!({"task": "restock", "input": {"item": "kettle", "quantity": 5}});
    // The chat's second request and the run's may come in either order.
    let answer = || Script::stream().wait(&advice).token("Yes.").finish();
    scene.provider.will(Script::calls(&[("system_runs__start", start)])).will(answer()).will(answer());
    let session = link.prompt(json!({"text": "Restock", "project": "shop"})).await.session();
    scene.chat(&format!("--session {session}")).await;
    scene.until("Step 2 of 5: advice").await;
    scene.until("Sending is off while restock runs").await;
    advice.open();

    scene.until("Buy 5 × kettle? Yes.").await;
    scene.enter("approve");
    scene.until("Note: approve").await;
    assert!(scene.screen().contains("shop.supplier buy") && scene.provider.requests().len() == 3);
    scene.press("M-y").await;
    scene.until("Finished").await;
    scene.click("The supplier's ledger").await;
    scene.until("shop.supplier  Supplier").await;
    assert_eq!(scene.folder.read("purchases.txt"), "5 × kettle\n");
}

#[tokio::test]
async fn runs_gates_and_the_inbox_have_their_commands() {
    let scene =
        Scene::at_shell("tasks.job.steps = [{ gate = 'Go on?' }, { name = 'look', ask = 'Look.' }]").await;
    scene.chat("").await;
    let link = scene.link().await;
    let run = link.ask("system.runs", "start", json!({"task": "job", "project": "p"})).await;
    rests(&link, &run, "waiting").await;
    let choose = async |keys: &str, then: &str| {
        scene.press(keys).await;
        scene.until(then).await;
    };
    scene.provider.will(Script::error(400, "boom"));
    scene.enter("/gates");
    scene.until("job: Go on?").await;
    choose("Enter", "Enter goes on").await;
    choose("Enter", "Approve").await;
    choose("Down Enter", "Approved.").await;
    rests(&link, &run, "failed").await;

    scene.enter("/inbox");
    scene.until("job failed at look").await;
    choose("Enter", "boom").await;
    choose("Enter", "Acknowledged.").await;
    scene.enter("/runs");
    scene.until("job: Failed at look").await;
    choose("Enter", "Retry the step").await;
    choose("Down Down Enter", "Step 2 of 2").await;
    scene.enter("/runs");
    scene.until("job: ").await;
    choose("Enter", "Ask about this").await;
    choose("Enter", "RunRecord").await;
    scene.ask("Why?").await;
    assert_eq!(scene.provider.last().snapshot()["state"]["task"], "job");
}
