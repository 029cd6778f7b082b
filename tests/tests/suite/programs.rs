//! Agent programs as providers.

use mountbus::Code;
use mountbus_tests::{
    AGENTS, CONFIG, Chat, Folder, INFERENCE, MOUNTS, Outcome, assert_error, assert_mentions, eventually,
    outside,
};
use serde_json::{Value, json};
use tokio::process::Command;

const MODEL: &str = "helper/default";

fn agent_settings() -> Option<String> {
    let (node, script) = (
        outside::node_with("@agentclientprotocol/sdk")?,
        outside::in_repository("tests/programs/acp-agent.js"),
    );
    Some(format!(
        "[programs.helper]\nprofile = 'persistent_process'\ncommand = {node:?}\nargs = [{script:?}]\n"
    ))
}

async fn with_agent() -> Option<Chat> {
    Some(Chat::with(&agent_settings()?).await)
}

/// A new session, and what the agent said of its first prompt.
async fn begin(chat: &Chat) -> (String, Value) {
    let mut turn = chat.prompt(json!({"text": "one", "model": MODEL})).await;
    let outcome = turn.outcome().await;
    assert_mentions(&outcome.notices[0], &["sent to the program `helper`"]);
    (turn.session(), described(outcome))
}

fn described(outcome: Outcome) -> Value {
    assert_eq!((&*outcome.reason, &*outcome.thinking), ("complete", "hm"), "{outcome:?}");
    outcome.text.parse().unwrap()
}

async fn processes(chat: &Chat) -> Vec<Value> {
    let listed = chat.ask(MOUNTS, "list", json!({"search": "programs.helper."})).await;
    listed["mounts"].as_array().unwrap().clone()
}

async fn until_state(chat: &Chat, state: &str) {
    let is_so = |process: &Value| process["detail"].as_str().is_some_and(|detail| detail.starts_with(state));
    eventually(state, async || processes(chat).await.iter().any(is_so)).await;
}

async fn signal(name: &str, pid: &Value) -> bool {
    Command::new("sh")
        .args(["-c", &format!("kill -s {name} {pid} 2>/dev/null")])
        .status()
        .await
        .unwrap()
        .success()
}

#[tokio::test]
async fn an_agent_backs_a_chat_and_when_it_is_killed_the_next_turn_replaces_it() {
    let Some(chat) = with_agent().await else { return };
    let (session, first) = begin(&chat).await;
    let second = described(chat.follow_up(&session, "two").await);
    assert_eq!(
        (&second["pid"], &second["sessionId"], &second["prompt"]),
        (&first["pid"], &first["sessionId"], &json!("two"))
    );
    until_state(&chat, "active").await;

    assert!(signal("KILL", &first["pid"]).await);
    until_state(&chat, "dead").await;
    let third = described(chat.follow_up(&session, "three").await);
    assert_ne!(third["pid"], first["pid"]);
    assert_mentions(
        third["prompt"].as_str().unwrap(),
        &[r#"{"role":"user","text":"one"}"#, r#""text":"two""#, "\n\nthree"],
    );
}

#[tokio::test]
async fn each_session_has_its_own_process_in_the_tree_until_it_is_stopped() {
    let Some(chat) = with_agent().await else { return };
    let (session, first) = begin(&chat).await;
    let other =
        described(chat.turn(json!({"text": "hi", "model": "helper/large", "project": "Q3 plan"})).await);
    assert!(other["pid"] != first["pid"] && other["model"] == "large", "{other}");

    let mounts: Vec<_> =
        processes(&chat).await.iter().map(|process| process["mount"].as_str().unwrap().to_owned()).collect();
    assert_mentions(&mounts[0], &[&format!("programs.helper.chat.{session}")]);
    assert_mentions(&mounts[1], &["programs.helper.chat.q3-plan."]);
    chat.ask(&mounts[0], "stop", json!({})).await;
    eventually("the teardown", async || {
        processes(&chat).await.len() == 1 && !signal("0", &first["pid"]).await
    })
    .await;
    described(chat.follow_up(&session, "again").await);
}

#[tokio::test]
async fn turns_that_another_model_answered_are_told_to_the_agent() {
    let Some(chat) = with_agent().await else { return };
    let (session, _) = begin(&chat).await;
    chat.turn(json!({"text": "two", "sessionId": session, "model": "mock/small"})).await;
    let third = described(chat.turn(json!({"text": "three", "sessionId": session, "model": MODEL})).await);
    assert_mentions(third["prompt"].as_str().unwrap(), &["re: two"]);
}

#[tokio::test]
async fn its_requests_for_permission_are_cards() {
    let Some(chat) = with_agent().await else { return };
    let (session, first) = begin(&chat).await;
    for (kind, op, answer, heard) in [
        ("execute", "run", json!({"decision": "once"}), "allow_once"),
        ("edit", "edit", json!({"decision": "deny"}), "reject_once"),
        ("edit", "edit", json!({"decision": "once", "arguments": {"title": "Other"}}), "reject_once"),
        ("fetch", "fetch", json!({"decision": "always"}), "allow_once"),
    ] {
        let mut turn = chat.prompt(json!({"text": format!("ask {kind}"), "sessionId": session})).await;
        let (card, mut answer) = (turn.next_of("approval").await, answer);
        let shown =
            json!([card["mount"], card["op"], card["arguments"]["title"], card["arguments"]["input"]]);
        assert_eq!(shown, json!(["programs.helper", op, "Tidy up", {"path": "a"}]));
        answer["approvalId"] = card["approvalId"].clone();
        if let Some(edited) = answer.get_mut("arguments") {
            edited["id"] = card["arguments"]["id"].clone();
        }
        chat.ask("system.approvals", "answer", answer).await;
        assert_eq!(turn.outcome().await.text, heard);
    }
    assert_eq!(chat.follow_up(&session, "ask fetch").await.text, "allow_once");

    chat.prompt(json!({"text": "ask edit", "sessionId": session})).await.next_of("approval").await;
    let last = described(chat.follow_up(&session, "no").await);
    assert_eq!((&last["pid"], &last["prompt"]), (&first["pid"], &json!("no")));
}

#[tokio::test]
async fn a_cancel_reaches_it_and_one_that_ignores_that_is_replaced() {
    let Some(chat) = with_agent().await else { return };
    let (session, first) = begin(&chat).await;
    for (order, is_kept) in [("wait", true), ("ignore", false)] {
        let mut turn = chat.prompt(json!({"text": order, "sessionId": session})).await;
        turn.until_text("waiting").await;
        until_state(&chat, "busy").await;
        chat.ask(AGENTS, "$cancel", json!({"sessionId": session})).await;
        assert_eq!(turn.outcome().await, Outcome::ended("cancelled", "waiting"));
        assert_eq!(described(chat.follow_up(&session, "hi").await)["pid"] == first["pid"], is_kept);
    }
}

#[tokio::test]
async fn its_failures_are_shown_and_nothing_else_answers_in_its_place() {
    let Some(chat) = with_agent().await else { return };
    let (session, _) = begin(&chat).await;
    chat.follow_up(&session, "stranger").await.assert_failed(
        "",
        Code::KeyRefused,
        &["not signed in", "pass_env"],
    );
    chat.follow_up(&session, "crash").await.assert_failed(
        "half",
        Code::ProviderFailed,
        &["code 3", "out of cheese, token=[redacted]"],
    );
    assert_eq!(chat.ask(INFERENCE, "status.get", json!({"model": MODEL})).await["ok"], true);

    chat.set("programs.helper.command", "no-such-program").await;
    chat.follow_up(&session, "hi").await.assert_failed(
        "",
        Code::ProviderUnreachable,
        &["programs.helper.command"],
    );
    assert_eq!(chat.ask(INFERENCE, "status.get", json!({"model": MODEL})).await["ok"], false);
    until_state(&chat, "dead").await;
    assert!(chat.provider.requests().is_empty());
}

#[tokio::test]
async fn it_inherits_only_the_keys_that_it_is_given_and_ends_with_mountbus() {
    let Some(settings) = agent_settings() else { return };
    let folder = Folder::empty().variable("ITS_API_KEY", "a").variable("OTHER_API_KEY", "b");
    folder.write("config.toml", format!("default_model = '{MODEL}'\n{settings}pass_env = ['ITS_API_KEY']"));
    let said = folder.run(&["send", "hi"]).await.json();
    assert_eq!(said["keys"], json!(["ITS_API_KEY"]));
    let is_gone = || {
        std::fs::read_to_string(format!("/proc/{}/stat", said["pid"]))
            .map_or(true, |stat| stat.contains(") Z "))
    };
    eventually("the agent to end", async || is_gone()).await;
}

const COMMANDS: &str = r#"
[programs.once]
profile = "one_shot"
command = "sh"
args = ["-c", 'printf "$0 \344\270"; sleep 0.05; printf "\255 "; read -r line; echo "$line"; [ "$line" != fail ] || { echo why >&2; exit 2; }', "{model}"]

[programs.bound]
profile = "session_bound_command"
command = "sh"
args = ["-c", 'echo "new $0"; cat', "{session}"]
resume_args = ["-c", 'echo "resumed $0"; cat', "{session}"]
"#;

async fn task(chat: &Chat, model: Option<&str>, texts: &[&str]) -> Outcome {
    let roles = ["user", "assistant"].into_iter().cycle();
    let messages: Vec<_> = roles.zip(texts).map(|(role, text)| json!({"role": role, "text": text})).collect();
    let completion = json!({"role": "task", "model": model, "sessionId": "s", "messages": messages});
    chat.send(INFERENCE, "complete", completion).await.outcome().await
}

#[tokio::test]
async fn a_command_serves_a_task() {
    let chat = Chat::with(&format!("roles.task = 'once/big'\n{COMMANDS}")).await;
    assert_eq!(task(&chat, None, &["$(id)"]).await.text, "big 中 $(id)\n");
    task(&chat, None, &["fail"]).await.assert_failed("big 中 fail\n", Code::ProviderFailed, &["code 2: why"]);

    let first = task(&chat, Some("bound/default"), &["one"]).await.text;
    let id = first.strip_prefix("new ").and_then(|rest| rest.strip_suffix("\none")).unwrap();
    assert_eq!(
        task(&chat, Some("bound/default"), &["one", "a", "two"]).await.text,
        format!("resumed {id}\ntwo")
    );
    assert!(task(&chat, Some("bound/default"), &["other", "a", "two"]).await.text.starts_with("new "));
}

#[tokio::test]
async fn a_profile_that_does_not_fit_a_role_is_refused_when_it_is_assigned() {
    let chat = Chat::with(COMMANDS).await;
    for (key, model, profile) in
        [("default_model", "once/x", "one_shot"), ("roles.system", "bound/x", "session_bound_command")]
    {
        let refusal = chat.refusal(CONFIG, "set", json!({"key": key, "value": model})).await;
        assert_error(&refusal, Code::BadConfig, &[key, "requires a persistent_process", profile]);
    }
    chat.turn(json!({"text": "hi", "model": "once/x"})).await.assert_failed(
        "",
        Code::NoModel,
        &["role `chat` requires"],
    );
    chat.set("roles.task", "bound/x").await;
}

#[tokio::test]
async fn a_cancel_at_a_card_reaches_it_and_deleting_the_session_ends_it() {
    let Some(settings) = agent_settings() else { return };
    let folder = Folder::empty();
    folder.write("heard", "");
    let chat = Chat::with(&settings.replace("\"]\n", &format!("\", {:?}]\n", folder.path("heard")))).await;
    let mut turn = chat.prompt(json!({"text": "ask edit", "model": MODEL})).await;
    turn.next_of("approval").await;
    chat.ask(AGENTS, "$cancel", json!({"turnId": turn.turn()})).await;
    eventually("the agent to hear", async || folder.read("heard") == "cancelled").await;

    chat.ask("system.session_state", "delete", json!({"sessionId": turn.session()})).await;
    eventually("the teardown", async || processes(&chat).await.is_empty()).await;
}

#[tokio::test]
async fn at_the_step_limit_it_gets_the_last_answer_and_is_asked_to_sum_up() {
    let Some(settings) = agent_settings() else { return };
    let chat =
        Chat::with(&format!("tools.max_steps = 2\napprovals.allow = ['programs.*']\n{settings}")).await;
    let outcome = chat.turn(json!({"text": "ask fetch again", "model": MODEL})).await;
    assert!(
        outcome.reason == "step_limit" && outcome.text.starts_with("allow_onceallow_once{"),
        "{outcome:?}"
    );
    assert_mentions(&outcome.text, &["Call no more tools"]);
}
