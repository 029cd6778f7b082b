use mountbus::Code;
use mountbus_tests::{AGENTS, CONFIG, Chat, Folder, assert_error, assert_mentions, column, eventually};
use serde_json::{Value, json};

use super::{ROSTER, as_agent, briefed, limited_to};

const CREW: &str = r#"
agents.rae = { role = ["Reviewer", "auditor"], persona = "You distrust round numbers.", team = "Support", model = "mock/large", mounts = "own" }
agents.kit.role = "planner"
teams.support = { description = "Looks after customers", mounts = ["of-team"] }
grants = { everyone = ["of-all"], roles = { reviewer = "of-role" } }
"#;

#[tokio::test]
async fn the_roster_and_each_agents_mount_say_who_does_what() {
    let chat = Chat::with(CREW).await;
    let rae = json!({
        "name": "rae", "mount": "agents.rae", "roles": ["Reviewer", "auditor"], "team": "support",
        "model": "mock/large", "mayUse": ["of-all", "of-role", "of-team", "own"],
    });
    let kit = json!({"name": "kit", "mount": "agents.kit", "roles": ["planner"], "mayUse": ["of-all"]});
    let support = json!({"name": "support", "description": "Looks after customers", "members": ["rae"]});
    assert_eq!(chat.ask(ROSTER, "list", json!({})).await, json!({"agents": [kit, rae], "teams": [support]}));
    assert_eq!(chat.ask("agents.rae", "profile", json!({})).await["persona"], "You distrust round numbers.");
}

#[tokio::test]
async fn an_agent_knows_itself_the_others_and_its_mounts_and_answers_with_its_own_model() {
    let chat = Chat::with(CREW).await;
    let told = briefed(&chat, &chat, json!({"target": " Agents/Rae "})).await;
    let own =
        ["Your name is rae", "Reviewer, auditor", "Looks after customers", "round numbers", "`of-role`"];
    assert_mentions(&told, &own);
    assert!(told.ends_with("\n- kit: planner"), "{told}");
    assert_eq!(chat.provider.last().body["model"], "large");

    briefed(&chat, &chat, json!({"target": "agents.rae", "model": "mock/tiny"})).await;
    assert_eq!(chat.provider.last().body["model"], "tiny");
    let told = briefed(&chat, &chat, json!({})).await;
    assert!(told.ends_with("\n- kit: planner\n- rae (team support): Reviewer, auditor"), "{told}");
    assert_eq!(chat.provider.last().body["model"], "small");
}

#[tokio::test]
async fn a_user_sees_and_talks_to_only_the_agents_that_they_reach() {
    let chat = Chat::with(CREW).await;
    let ann = limited_to(&chat, &["agents.kit"]);
    let roster = ann.ask(ROSTER, "list", json!({})).await;
    assert_eq!((column(&roster["agents"], "name"), &roster["teams"]), (json!(["kit"]), &json!([])));
    assert!(!briefed(&chat, &ann, json!({"target": "agents.kit"})).await.contains("- rae"));
    let refusal = ann.refusal(AGENTS, "$prompt", json!({"text": "hi", "target": "agents.rae"})).await;
    assert_eq!(refusal.code, Code::NoSuchMount);
}

#[tokio::test]
async fn mounts_follow_the_settings_and_a_removed_agents_chats_stay() {
    let folder = Folder::empty();
    folder.write("config.toml", "\u{feff}# The crew.\r\n[Agents.Bare]\r\n");
    let chat = Chat::at(folder).await;
    chat.set("agents.rae", json!({"role": "reviewer"})).await;
    let mut turn = chat.prompt(json!({"text": "one", "target": "agents.rae"})).await;
    turn.outcome().await;
    assert_eq!(column(&chat.ask(ROSTER, "list", json!({})).await["agents"], "name"), json!(["bare", "rae"]));
    assert_mentions(&chat.folder().read("config.toml"), &["# The crew.\r\n", "role = \"reviewer\"\r\n"]);

    chat.set("agents.rae", Value::Null).await;
    let refusal = chat.refusal(AGENTS, "$prompt", json!({"text": "two", "sessionId": turn.session()})).await;
    assert_eq!(refusal.code, Code::NoSuchMount);
    assert_eq!(chat.dialogue(&turn.session()).await, ["user: one", "complete: re: one"]);

    chat.folder().write("config.toml", "agents.kit.role = \"planner\"");
    eventually("its mount", async || chat.bus().describe("agents.kit", "profile").is_ok()).await;
}

#[tokio::test]
async fn a_faulty_agent_is_refused_with_its_place_and_no_agent_may_change_one() {
    let chat = Chat::start().await;
    for (key, value, fact) in [
        ("agents.two words.role", json!("x"), "letters a-z"),
        ("agents.rae.model", json!("large"), "provider/model"),
        ("agents.rae.mounts", json!(["shop orders"]), "not a pattern"),
        ("agents.rae.persona", json!("x".repeat(40_000)), "32 KiB"),
        ("agents.rae.rol", json!("x"), "`role`"),
    ] {
        let refusal = chat.refusal(CONFIG, "set", json!({"key": key, "value": value})).await;
        assert_error(&refusal, Code::BadConfig, &["`agents.", fact]);
    }
    for key in ["agents.rae.mounts", "teams.support.mounts", "grants.everyone", "grants.roles.reviewer"] {
        let refusal = as_agent(&chat).refusal(CONFIG, "set", json!({"key": key, "value": ["*"]})).await;
        assert_eq!(refusal.code, Code::Forbidden, "{key}");
    }
}
