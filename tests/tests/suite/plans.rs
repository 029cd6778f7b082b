//! Changes that an agent proposes, and that only a person applies.

use mountbus::{Caller, Code, Mount};
use mountbus_tests::{CONFIG, Chat, Folder, Link, Script, assert_error, assert_mentions};
use serde_json::{Value, json};

const PLANS: &str = "system.plans";
const FILE: &str = "[agents.buyer]\n# Keep it short.\npersona = \"Terse.\"\nrole = \"buying\"\n\n[agents.old]\nrole = \"none\"\n";

async fn with_buyer() -> Chat {
    let folder = Folder::empty();
    folder.write("config.toml", FILE);
    Chat::at(folder).await
}

fn changes() -> Value {
    json!([
        {"key": "Agents.Buyer.role", "value": "haggling"},
        {"key": "agents.old", "value": null},
        {"key": "tasks.restock", "value": {"agent": "seller", "steps": [{"gate": "Go on?\u{202e}"}]}},
        {"key": "agents.seller", "value": {"role": "selling"}},
    ])
}

async fn propose(link: &Link, changes: Value) -> Value {
    json!({"planId": link.ask(PLANS, "propose", json!({"title": "Tidy", "changes": changes})).await["planId"]})
}

#[tokio::test]
async fn a_models_plan_changes_nothing_until_a_person_approves_it_even_after_a_restart() {
    let chat = with_buyer().await;
    chat.provider
        .will(Script::calls(&[("system_plans__propose", json!({"title": "Tidy", "changes": changes()}))]));
    assert_eq!(chat.turn(json!({"text": "tidy up", "target": "agents.buyer"})).await.reason, "complete");
    assert_eq!(chat.folder().read("config.toml"), FILE);

    let chat = chat.restart().await;
    let plan = chat.ask(PLANS, "list", json!(null)).await["plans"][0].take();
    let diff = |place: usize| plan["changes"][place]["diff"].as_str().unwrap();
    assert_eq!(diff(0), " [agents.buyer]\n persona = \"Terse.\"\n-role = \"buying\"\n+role = \"haggling\"\n");
    assert_eq!(diff(1), "-[agents.old]\n-role = \"none\"\n");
    assert_mentions(diff(2), &["+gate = \"Go on?\\u{202e}\""]);
    let named = json!({"planId": plan["planId"]});
    assert_eq!(chat.ask(PLANS, "approve", named.clone()).await["state"], "applied");
    let file = chat.folder().read("config.toml");
    assert_mentions(
        &file,
        &["# Keep it short.\npersona = \"Terse.\"\nrole = \"haggling\"", "selling", "restock"],
    );
    assert!(!file.contains("old"), "{file}");
    assert_error(&chat.refusal(PLANS, "reject", named).await, Code::Conflict, &["applied already"]);
}

#[tokio::test]
async fn a_model_cannot_apply_edit_or_reject_a_plan() {
    let chat = with_buyer().await;
    chat.set("approvals.allow", json!(["*"])).await;
    let named = propose(&chat, changes()).await;
    chat.provider.will(Script::calls(&[("system_plans__approve", named.clone())]));
    let mut turn = chat.prompt(json!({"text": "apply it", "target": PLANS})).await;
    turn.outcome().await;
    assert_eq!(turn.all_of("tool_result")[0]["error"]["code"], "no_such_op");

    let agent = Link::direct(
        chat.bus().with_caller(Caller { agent: Mount::parse("agents.buyer").ok(), ..Caller::default() }),
    );
    let edit = json!({"key": "agents.buyer.role", "value": "boss"});
    for (mount, op, payload) in [
        (PLANS, "approve", named.clone()),
        (PLANS, "reject", named.clone()),
        (PLANS, "edit", json!({"planId": named["planId"], "changes": [edit]})),
        (PLANS, "change", edit.clone()),
        (CONFIG, "set", edit.clone()),
    ] {
        assert_error(&agent.refusal(mount, op, payload).await, Code::Forbidden, &["person"]);
    }
    assert_eq!(chat.ask(CONFIG, "get", json!({"key": "agents.buyer.role"})).await, json!(["buying"]));
}

#[tokio::test]
async fn a_plan_is_refused_whole_once_what_it_changes_has_moved_and_can_be_edited() {
    let chat = with_buyer().await;
    let named = propose(&chat, changes()).await;
    chat.set("agents.old.persona", "Useful after all.").await;
    let moved = chat.folder().read("config.toml");
    assert_error(&chat.refusal(PLANS, "approve", named.clone()).await, Code::Conflict, &["`agents.old`"]);
    assert_eq!(chat.folder().read("config.toml"), moved);

    chat.ask(PLANS, "edit", json!({"planId": named["planId"], "changes": [changes()[0]]})).await;
    let unread = json!({"planId": named["planId"], "revision": 1});
    assert_error(&chat.refusal(PLANS, "approve", unread).await, Code::Conflict, &["edited"]);
    chat.ask(PLANS, "approve", json!({"planId": named["planId"], "revision": 2})).await;
    assert_eq!(chat.folder().read("config.toml"), moved.replace("buying", "haggling"));
}

#[tokio::test]
async fn a_plan_that_could_not_be_applied_is_refused_when_it_is_proposed() {
    let chat = Chat::with("agents.fixed.role = \"host's\"").await;
    for (key, value, code, reason) in [
        ("approvals.allow", json!(["*"]), Code::Forbidden, "agents.NAME"),
        ("agents", json!({"a": {"role": "x"}}), Code::Forbidden, "agents.NAME"),
        ("agents.a.colour", json!("red"), Code::BadConfig, "colour"),
        ("tasks.t", json!({"steps": [{"call": "no.where:op"}]}), Code::BadConfig, "no.where"),
        ("agents.fixed", json!(null), Code::BadConfig, "host"),
        ("agents.a", json!({}), Code::BadPayload, "nothing"),
        ("agents.a", json!({"a.".repeat(100_000) + "a": 1}), Code::TooLarge, "8 parts"),
        ("agents.a.persona", json!("x".repeat(1 << 20)), Code::TooLarge, "256 KiB"),
    ] {
        let plan = json!({"title": "t", "changes": [{"key": key, "value": value}]});
        assert_error(&chat.refusal(PLANS, "propose", plan).await, code, &[reason]);
    }
    assert_eq!(chat.ask(PLANS, "list", json!(null)).await["plans"], json!([]));
}

#[tokio::test]
async fn a_small_direct_change_asks_every_time() {
    let chat = with_buyer().await;
    chat.set("approvals.allow", json!(["*"])).await;
    for (role, decision) in [("first", "once"), ("second", "deny")] {
        let edit = json!({"key": "agents.buyer.role", "value": role});
        chat.provider.will(Script::calls(&[("system_plans__change", edit)]));
        let mut turn = chat.prompt(json!({"text": "change it"})).await;
        let card = turn.next_of("approval").await;
        assert_eq!(card["choices"], json!(["once", "deny"]));
        chat.ask(
            "system.approvals",
            "answer",
            json!({"approvalId": card["approvalId"], "decision": decision}),
        )
        .await;
        turn.outcome().await;
        assert_eq!(chat.ask(CONFIG, "get", json!({"key": "agents.buyer.role"})).await, json!(["first"]));
    }
}

#[tokio::test]
async fn the_command_line_shows_edits_and_settles_a_plan() {
    let folder = Folder::empty();
    folder.write("config.toml", FILE);
    let plan = json!({"title": "Tidy", "changes": changes()}).to_string();
    let id = folder.run(&["call", PLANS, "propose", &plan]).await.json()["planId"].take();
    let id = id.as_str().unwrap();
    assert_mentions(folder.run(&["plans"]).await.success(), &[id, "waiting", "Tidy"]);
    assert_mentions(folder.run(&["plans", "show", id]).await.success(), &["-[agents.old]"]);
    let edited = folder.run(&["plans", "edit", id]).await.success().replace("haggling", "bargaining");
    folder.spawn(&["plans", "edit", id, "-"]).feed(edited).await.output().await.success();
    assert_mentions(folder.run(&["plans", "approve", id]).await.success(), &["(applied)"]);
    assert_mentions(&folder.read("config.toml"), &["bargaining"]);
}
