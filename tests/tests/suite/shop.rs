//! The example, as its README tells a reader to use it.

use mountbus_tests::{Folder, Provider};
use serde_json::json;

#[tokio::test]
async fn the_model_is_shown_the_shop_as_it_is_now() {
    let (provider, folder) = (Provider::start().await, Folder::empty());
    let shop = folder.host("shop", &["--base-url", &provider.url, "--model", "small"]).await;
    let first = folder.run(&["send", "--mount", "shop.orders", "What waits?"]).await;
    assert_eq!(first.success(), "re: What waits?\n");
    let kettles =
        json!({"id": 2, "item": "kettle", "quantity": 3, "totalCents": 14700, "status": "waiting_for_stock"});
    assert_eq!(provider.last().snapshot()["state"]["backlog"], json!([kettles]));

    folder.run(&["call", "shop.stock", "restock", r#"{"item":"kettle","quantity":5}"#]).await.success();
    folder.run(&["send", "--session", first.session(), "And now?"]).await.success();
    let second = provider.last();
    let state = &second.snapshot()["state"];
    assert_eq!(json!([state["backlog"], state["latest"][1]["status"]]), json!([[], "shipped"]));
    assert_eq!(second.dialogue()[..2], ["user: What waits?", "assistant: re: What waits?"]);

    let stored = shop.link().await.transcript(first.session()).await;
    let shown: Vec<_> = provider.requests().iter().map(|request| request.snapshot()).collect();
    assert_eq!([0, 2].map(|place| stored["messages"][place]["snapshotTree"].clone())[..], shown);

    folder.run(&["send", "--mount", "shop", "Any kettles?"]).await.success();
    let stock = &provider.last().snapshot()["children"][1];
    assert_eq!(json!([stock["mount"], stock["state"]["kettle"]["onHand"]]), json!(["shop.stock", 3]));

    folder.run(&["send", "--mount", "shop.orders.2", "Where is it?"]).await.success();
    assert_eq!(provider.last().snapshot()["state"]["status"], "shipped");
    assert!(
        folder.run(&["send", "--mount", "shop.orders.9", "And this?"]).await.stderr.contains("no order 9")
    );
    shop.stop().await;
}
