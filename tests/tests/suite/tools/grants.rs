//! A named agent reaches what is granted to it, within its user's rights, whatever its model asks for.

use mountbus::{
    Caller,
    protocol::{Effect, access::Rights},
};
use mountbus_tests::{Chat, Link, Script, assert_mentions};
use serde_json::json;

use super::{Desk, answer, offered, pay, results, with_desk};

const GRANTED: &str = r#"
tools.mounts = ["default:echo"]
agents.rae = { role = "Reviewer", team = "support", mounts = ["own:echo"] }
agents.kit.role = "planner"
teams.support.mounts = ["team:echo"]
grants = { everyone = ["all:echo"], roles.reviewer = ["role:echo"] }
"#;

#[tokio::test]
async fn an_agent_is_offered_what_is_granted_to_it_its_roles_its_team_and_everyone() {
    let chat = Chat::with(GRANTED).await;
    for mount in ["default", "own", "role", "team", "all"] {
        Desk::at(&chat, mount).await;
    }
    let mounts = ["agents.rae", "team"].map(|pattern| pattern.parse().unwrap()).into();
    let ann = Caller::user("ann").limited_to(Rights { mounts, effect: Effect::Write, may_mount: Vec::new() });
    let ann = Link::direct(chat.bus().with_caller(ann));
    for (link, agent, granted) in [
        (&*chat, "agents.rae", &["own__echo", "role__echo", "team__echo", "all__echo"][..]),
        (&*chat, "agents.kit", &["all__echo"]),
        (&*chat, "system.agents", &["default__echo", "all__echo"]),
        (&ann, "agents.rae", &["team__echo"]),
    ] {
        link.turn(json!({"text": "hi", "target": agent})).await;
        let mut tools = offered(&chat.provider.last());
        assert!(tools.contains(&"system_roster__list".into()), "{tools:?}");
        tools.retain(|tool| !tool.starts_with("system_"));
        assert_eq!(tools, granted, "{agent}");
    }
}

#[tokio::test]
async fn an_op_that_is_not_granted_does_not_run_by_any_name() {
    let (chat, desk) = with_desk("agents.rae.mounts = [\"desk:echo\"]\napprovals.allow = [\"desk\"]\n").await;
    let by_address = ("call_tool", json!({"mount": "desk", "op": "pay", "arguments": {"cents": 2}}));
    chat.provider.will(Script::calls(&[pay(1), by_address]));
    chat.turn(json!({"text": "go", "target": "agents.rae"})).await;
    let told = results(&chat.provider.last());
    assert_mentions(&told[0], &["there is no tool"]);
    assert_mentions(&told[1], &["no op `pay` on desk that this chat may use"]);
    assert!(desk.done.lock().is_empty());
}

#[tokio::test]
async fn a_grant_that_is_taken_back_while_its_card_waits_stops_the_call() {
    let (chat, desk) = with_desk("agents.rae.mounts = [\"desk\"]\n").await;
    chat.provider.will(Script::calls(&[pay(1)]));
    let mut turn = chat.prompt(json!({"text": "go", "target": "agents.rae"})).await;
    let card = turn.next_of("approval").await;
    chat.set("agents.rae.mounts", json!([])).await;
    answer(&chat, &card, "once").await;
    turn.outcome().await;
    assert_mentions(
        turn.all_of("tool_result")[0]["error"]["message"].as_str().unwrap(),
        &["no longer granted"],
    );
    assert!(desk.done.lock().is_empty());
}
