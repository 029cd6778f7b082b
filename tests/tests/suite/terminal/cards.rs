use mountbus_tests::{Script, Server};
use serde_json::json;

use super::Scene;

const RESTOCK: &str = "shop_stock__restock";

async fn at_the_shop() -> (Scene, Server) {
    let scene = Scene::at_shell("").await;
    let shop = open_shop(&scene).await;
    scene.chat("--mount shop.stock").await;
    (scene, shop)
}

async fn open_shop(scene: &Scene) -> Server {
    scene.folder.host("shop", &["--base-url", &scene.provider.url, "--model", "small"]).await
}

/// The model asks to restock this many kettles, and then says `after` and that number.
fn order(scene: &Scene, quantity: u32) {
    let call = Script::calls(&[(RESTOCK, json!({"item": "kettle", "quantity": quantity}))]);
    scene.provider.will(call).will(Script::says(&format!("after {quantity}")));
    scene.enter("restock");
}

async fn decisions(scene: &Scene) -> Vec<String> {
    let audit = scene.link().await.ask("system.approvals", "audit", json!({})).await;
    let entries = audit["entries"].as_array().unwrap().iter().rev();
    entries.filter_map(|entry| Some(entry["event"]["answered"].as_str()?.into())).collect()
}

#[tokio::test]
async fn a_card_is_answered_by_its_keys_or_a_click() {
    let (scene, _shop) = at_the_shop().await;
    order(&scene, 5);
    scene.until("[Deny").await;
    scene.assert_screen("card").await;
    scene.press("M-y").await;
    scene.until("after 5").await;
    scene.click("shop.stock restock").await;
    scene.assert_screen("tool-row").await;

    for (quantity, key) in [(6, Some("M-n")), (7, None), (8, Some("M-a"))] {
        order(&scene, quantity);
        scene.until("[Deny").await;
        match key {
            Some(key) => scene.press(key).await,
            None => scene.click("[Once").await,
        }
        scene.until(&format!("after {quantity}")).await;
        scene.until_gone("Esc stop").await;
    }
    order(&scene, 9);
    scene.until("after 9").await;
    assert_eq!(decisions(&scene).await, ["once", "deny", "once", "chat"]);
    scene.enter("/permissions");
    scene.click("audit log").await;
    scene.until("restock  answered deny").await;
    scene.press("Escape").await;
    scene.until_gone("answered").await;
    scene.enter("/permissions");
    scene.click("in one chat").await;
    scene.until("Revoked").await;
    order(&scene, 10);
    scene.until("[Deny").await;
}

#[tokio::test]
async fn typing_and_pasting_approve_nothing() {
    let (scene, _shop) = at_the_shop().await;
    order(&scene, 5);
    let click = scene.mouse_on(0, "[Once").await;
    scene.press("y Y a").await;
    let pastes = [
        "y\n".into(),
        "\x1by".into(),
        "\x1b[201~\x1by".into(),
        "\x1b[201~\r\x1ba\x1b[200~".into(),
        format!("\x1b[201~{click}"),
    ];
    for pasted in pastes {
        scene.paste(&pasted, true).await;
        scene.press("C-u BSpace C-u BSpace C-u").await;
    }
    // As from a terminal that does not mark its pastes.
    for pasted in
        ["y\x1by".into(), "\x1byes".into(), "\x1ba\x1by".into(), "\x1b[121;3u ".into(), format!("{click}y")]
    {
        scene.paste(&pasted, false).await;
    }
    scene.press("C-u z z").await;
    scene.until("› zz").await;
    scene.until("[Once").await;
    assert_eq!(decisions(&scene).await, [""; 0]);

    // Enter sends a message, which takes the card away.
    scene.paste("y\n", false).await;
    scene.until("▌ zzy").await;
    scene.until("restock denied").await;
    assert_eq!(decisions(&scene).await, [""; 0]);
    let stock = scene.link().await.ask("shop.stock", "$snapshot", json!(null)).await;
    assert_eq!(stock["snapshotTree"]["state"]["kettle"]["onHand"], 1);
}

#[tokio::test]
async fn a_card_comes_back_with_the_server() {
    let (scene, shop) = at_the_shop().await;
    order(&scene, 5);
    scene.until("[Once").await;
    shop.stop().await;
    scene.until("Reconnecting").await;
    let _shop = open_shop(&scene).await;
    scene.until_gone("Reconnecting").await;
    scene.until("[Once").await;
    scene.press("M-y").await;
    scene.until("after 5").await;
}
