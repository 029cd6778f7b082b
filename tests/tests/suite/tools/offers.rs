use std::{collections::BTreeSet, time::Duration};

use mountbus::{
    Scope,
    protocol::{Effect, builtin::OpDescription},
};
use mountbus_tests::assert_mentions;

use super::*;

/// Stands for a server in another process.
struct Remote;

#[actor]
impl Remote {
    #[declared_ops]
    fn answer(&self, _payload: Value, call: &Call) -> String {
        call.op().into()
    }
}

async fn remote(chat: &Chat, mount: &str, ops: &[&str]) {
    let op = |name: &&str| OpDescription {
        name: (*name).into(),
        description: String::new(),
        effect: Effect::Read,
        people_only: false,
        input_schema: true.into(),
        output_schema: true.into(),
        item_schema: None,
    };
    let ops: Vec<_> = ops.iter().map(op).collect();
    let factory = move |scope: Scope| {
        scope.declare(ops.clone(), Duration::from_secs(5));
        std::future::ready(Ok(Remote))
    };
    chat.bus().mount_with(mount, factory).external().await.unwrap();
}

async fn mounts_offered(chat: &Chat, target: &str) -> Vec<String> {
    chat.turn(json!({"text": "hi", "target": target})).await;
    let mut mounts: Vec<_> = offered(&chat.provider.last())
        .iter()
        .map(|name| name.split("__").next().unwrap().to_owned())
        .collect();
    mounts.dedup();
    mounts
}

#[tokio::test]
async fn a_turn_is_offered_its_target_its_children_and_what_its_agent_is_given() {
    let (chat, _) = with_desk("").await;
    for mount in ["desk.drawer", "desktop", "other"] {
        Desk::at(&chat, mount).await;
    }
    assert_eq!(mounts_offered(&chat, "desk").await, ["desk", "desk_drawer"]);
    assert_eq!(mounts_offered(&chat, "system.agents").await, [""; 0]);

    chat.set("tools.mounts", json!(["other:echo", "desk.*"])).await;
    chat.set("approvals.never", json!(["desk.drawer"])).await;
    assert_eq!(mounts_offered(&chat, "desk").await, ["desk", "other"]);
    chat.turn(json!({"text": "hi"})).await;
    assert_eq!(offered(&chat.provider.last()), ["other__echo"]);
}

#[tokio::test]
async fn nothing_else_is_reached_by_guessing_its_name() {
    let (chat, _) = with_desk("").await;
    let other = Desk::at(&chat, "other").await;
    let through = |mount: &str, op: &str| ("call_tool", json!({"mount": mount, "op": op}));
    let guesses = [
        bare("other__wait"),
        through("other", "wait"),
        through("system.session_state", "list"),
        through("desk", "private"),
        through("desk", "$subscribe"),
    ];
    calling(&chat, &guesses).await.outcome().await;
    let results = results(&chat.provider.last());
    assert!(results.len() == 5 && results.iter().all(|result| result.contains("no_such_op")), "{results:#?}");
    assert_eq!(other.done(), [""; 0]);
}

#[tokio::test]
async fn names_are_valid_distinct_and_the_same_whatever_else_is_offered() {
    let chat = Chat::start().await;
    let (long, longer) = ("x".repeat(72), "x".repeat(73));
    let ops = ["a.b", "a_b", "a b", "订单", "定单", &long, &longer];
    remote(&chat, "9.my_search", &ops).await;
    chat.turn(json!({"text": "hi", "target": "9.my_search"})).await;
    let names = offered(&chat.provider.last());

    remote(&chat, "9.my.search", &ops).await;
    chat.set("tools.mounts", "9.*").await;
    let calls: Vec<_> = names.iter().map(|name| bare(name)).collect();
    chat.provider.will(Script::calls(&calls));
    assert_eq!(chat.turn(json!({"text": "hi", "target": "9.my_search"})).await.reason, "complete");
    assert_eq!(BTreeSet::from_iter(offered(&chat.provider.last())).len(), 14);
    assert_eq!(BTreeSet::from_iter(results(&chat.provider.last())), ops.map(wrapped).into());
}

#[tokio::test]
async fn a_read_that_leaves_the_process_asks_unless_it_is_in_the_target() {
    let (chat, _) = with_desk("tools.mounts = ['web']").await;
    remote(&chat, "web", &["fetch"]).await;
    let card = calling(&chat, &[bare("web__fetch")]).await.next_of("approval").await;
    assert_mentions(card["why"].as_str().unwrap(), &["out of the program"]);

    chat.provider.will(Script::calls(&[bare("web__fetch")]));
    assert_eq!(chat.turn(json!({"text": "go", "target": "web"})).await.reason, "complete");
    assert_eq!(results(&chat.provider.last()), [wrapped("fetch")]);
}

#[tokio::test]
async fn thousands_of_ops_are_searched_and_not_offered() {
    let (chat, _) = with_desk("").await;
    let mut branches = Vec::new();
    for number in 0..300 {
        branches.push(Desk::at(&chat, &format!("desk.branch.{number}")).await);
    }
    let mut turn = calling(&chat, &[("search_tools", json!({"query": "Money for branch 27"}))]).await;
    let call = json!({"mount": "desk.branch.27", "op": "pay", "arguments": {"cents": 3}});
    chat.provider.will(Script::calls(&[("call_tool", call)]));
    let found: Value = turn.next_of("tool_result").await["output"].as_str().unwrap().parse().unwrap();
    let best = &found["best"][0];
    assert_eq!(
        json!([best["mount"], best["op"], best["parameters"]["required"]]),
        json!(["desk.branch.27", "pay", ["cents"]])
    );

    let card = turn.next_of("approval").await;
    assert_eq!(
        json!([card["mount"], card["op"], card["arguments"]]),
        json!(["desk.branch.27", "pay", {"cents": 3}])
    );
    answer(&chat, &card, "once").await;
    turn.outcome().await;
    assert_eq!(branches[27].done(), ["paid 3"]);
    let others: Vec<_> =
        offered(&chat.provider.last()).into_iter().filter(|name| !name.starts_with("desk__")).collect();
    assert_eq!(others, ["search_tools", "call_tool"]);
}
