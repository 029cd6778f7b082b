//! What an author gets without writing it: `$introspect`, and a place in `system.mounts`.

use mountbus::{Streamed, actor};
use mountbus_tests::{Chat, MOUNTS, column};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::probe::{Log, Probe};

struct Till;

#[derive(Deserialize, JsonSchema)]
struct Refund {
    /// How much.
    cents: u32,
}

/// Holds the money.
#[actor]
impl Till {
    /// Pays a customer back.
    #[op(dangerous, name = "refund.make")]
    fn refund(&self, refund: Refund) -> bool {
        refund.cents > 0
    }

    /// Each sale, as it is made.
    #[op(read)]
    fn sales(&self) -> Streamed<(), String> {
        Streamed::new((), futures::stream::empty())
    }

    #[op(write, internal)]
    fn tally(&self) {}
}

#[tokio::test]
async fn ops_are_described_from_their_types_and_comments() {
    let chat = Chat::start().await;
    chat.bus().mount("till", || Till).await.unwrap();
    let described = chat.ask("till", "$introspect", json!(null)).await;
    assert_eq!([&described["componentClass"], &described["description"]], ["Till", "Holds the money."]);

    let ops = &described["ops"];
    assert_eq!(column(ops, "name"), json!(["refund.make", "sales"]));
    assert_eq!(column(ops, "effect"), json!(["dangerous", "read"]));
    assert_eq!(column(ops, "description"), json!(["Pays a customer back.", "Each sale, as it is made."]));
    assert_eq!(
        ops[0]["inputSchema"]["properties"],
        json!({"cents": {"description": "How much.", "type": "integer", "format": "uint32", "minimum": 0}})
    );
    assert_eq!([&ops[0]["outputSchema"]["type"], &ops[1]["itemSchema"]["type"]], ["boolean", "string"]);
    assert_eq!(chat.ask("till", "refund.make", json!({"cents": 5})).await, true);
}

#[tokio::test]
async fn every_system_mount_answers_the_built_in_ops() {
    let chat = Chat::start().await;
    for name in ["agents", "browsers", "config", "inference", "mounts", "session_state"] {
        let mount = format!("system.{name}");
        assert_eq!(chat.ask(&mount, "$ping", json!(null)).await, json!({"status": "ok"}));
        assert_ne!(chat.ask(&mount, "$introspect", json!(null)).await["ops"], json!([]));
        assert!(
            chat.ask(&mount, "$snapshot", json!(null)).await["snapshotTree"]["state"].is_object(),
            "{mount}"
        );
        assert_eq!(chat.bus().unmount(&mount).await.unwrap_err().code, mountbus::Code::Forbidden);
    }
}

#[tokio::test]
async fn the_live_tree_is_paged_searched_and_counted() {
    let chat = Chat::start().await;
    for mount in ["shop", "shop.a", "shop.a.x", "shop.b", "shop-2"] {
        Probe::at(&chat.bus(), mount, &Log::default()).await.unwrap();
    }
    chat.ask("shop.b", "add", json!(1)).await;
    chat.refusal("shop.b", "panic", json!(null)).await;

    let first = chat.ask(MOUNTS, "list", json!({"under": "shop", "limit": 3})).await;
    assert_eq!(column(&first["mounts"], "mount"), json!(["shop", "shop.a", "shop.a.x"]));
    let second =
        chat.ask(MOUNTS, "list", json!({"under": "shop", "limit": 3, "cursor": first["next"]})).await;
    assert_eq!(json!([column(&second["mounts"], "mount"), second["next"]]), json!([["shop.b"], null]));
    let counters = &second["mounts"][0]["counters"];
    assert_eq!([&counters["calls"], &counters["errors"], &counters["restarts"]], [2, 1, 1]);

    let found = chat.ask(MOUNTS, "list", json!({"search": "P/A"})).await;
    assert_eq!(column(&found["mounts"], "mount"), json!(["shop.a", "shop.a.x"]));
}

#[tokio::test]
async fn one_level_of_the_tree_is_the_same_in_pages_of_any_size() {
    let chat = Chat::start().await;
    for mount in ["t.a", "t.a-b", "t.a.x", "t.gap.x", "t.gap.y", "t.z"] {
        Probe::at(&chat.bus(), mount, &Log::default()).await.unwrap();
    }
    for limit in 1..=5 {
        let (mut query, mut level) = (json!({"of": "t", "limit": limit}), Vec::new());
        while level.is_empty() || !query["cursor"].is_null() {
            let mut page = chat.ask(MOUNTS, "children", query.clone()).await;
            let row = |node: &Value| json!([node["mount"], node["entry"].is_object(), node["hasChildren"]]);
            level.extend(page["nodes"].as_array().unwrap().iter().map(row));
            query["cursor"] = page["next"].take();
        }
        let expected = json!([
            ["t.a", true, true],
            ["t.a-b", true, false],
            ["t.gap", false, true],
            ["t.z", true, false]
        ]);
        assert_eq!(json!(level), expected, "{limit} to a page");
    }
}

#[tokio::test]
async fn recent_frames_are_few_and_show_an_id_only_to_its_user() {
    let chat = Chat::start().await;
    Probe::at(&chat.bus(), "probe", &Log::default()).await.unwrap();
    for _ in 0..40 {
        chat.as_user("bob").ask("probe", "add", json!(1)).await;
    }
    chat.send_as("mine", "probe", "parse", json!("x")).await.refusal().await;
    let frames = chat.ask(MOUNTS, "frames", json!({"mount": "probe"})).await["frames"].take();
    let row = |place: usize| json!(["op", "id", "user", "error"].map(|field| &frames[place][field]));
    assert_eq!(
        [row(0), row(1)],
        [json!(["parse", "mine", "local", "failed"]), json!(["add", null, "bob", null])]
    );
    assert_eq!(frames.as_array().unwrap().len(), 32);
}
