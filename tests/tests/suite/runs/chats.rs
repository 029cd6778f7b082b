//! What a model can and cannot do with runs.

use mountbus_tests::{Exchange, Script, assert_mentions};

use super::*;

const START: &str = "system_runs__start";
const CONTROL: &str = "system_runs__control";

async fn calling(chat: &Chat, mut prompt: Value, tool: &str, arguments: Value) -> Exchange {
    chat.provider.will(Script::calls(&[(tool, arguments)]));
    prompt["text"] = "go".into();
    chat.prompt(prompt).await
}

async fn allow(chat: &Chat, turn: &mut Exchange) -> Value {
    let card = turn.next_of("approval").await;
    chat.ask("system.approvals", "answer", json!({"approvalId": card["approvalId"], "decision": "once"}))
        .await;
    turn.outcome().await;
    card
}

/// The error that the call got, with no card shown.
async fn refused(mut turn: Exchange) -> Value {
    let result = turn.next_of("tool_result").await;
    turn.outcome().await;
    assert_eq!(turn.all_of("approval"), [] as [Value; 0]);
    result["error"].clone()
}

fn offered(chat: &Chat) -> Vec<String> {
    let tools = chat.provider.last().body["tools"].take();
    tools.as_array().into_iter().flatten().map(|tool| text(&tool["function"]["name"]).into()).collect()
}

#[tokio::test]
async fn a_chat_is_offered_the_tools_only_once_there_is_an_agent_or_a_task() {
    let chat = Chat::start().await;
    chat.begin("one").await;
    assert!(offered(&chat).is_empty());
    chat.set("agents.buyer.role", "buying").await;
    chat.begin("two").await;
    let four = ["system_roster__list", "system_runs__tasks", START, "system_runs__progress"];
    let plans = ["system_plans__definitions", "system_plans__propose", "system_plans__change"];
    assert_eq!(offered(&chat), [&four[..], &plans].concat());
    chat.set("tasks.job.steps", json!([{"gate": "Go?"}])).await;
    chat.begin("three").await;
    assert_eq!(offered(&chat), [&four[..], &[CONTROL], &plans].concat());
}

#[tokio::test]
async fn a_model_cannot_start_or_control_work_from_a_scratch_thread() {
    let (chat, _) = with_job(GATED, "approvals.allow = '*'").await;
    for arguments in [json!({"task": "job"}), json!({"task": "job", "project": "p"})] {
        assert_eq!(refused(calling(&chat, json!({}), START, arguments).await).await["code"], "needs_project");
    }
    let passed_on = json!({"op": "start", "payload": {"task": "job", "project": "p"}});
    let turn = calling(&chat, json!({"target": "till"}), "till__forward", passed_on).await;
    assert_eq!(refused(turn).await["code"], "needs_project");
    assert!(listed(&chat, json!({})).await.is_empty());

    let run = rests(&chat, &start(&chat).await, "waiting").await;
    let stop = json!({"action": "stop", "runId": run["runId"]});
    assert_eq!(
        refused(calling(&chat, json!({}), CONTROL, stop.clone()).await).await["code"],
        "needs_project"
    );
    assert_eq!(
        refused(calling(&chat, json!({"project": "q"}), CONTROL, stop).await).await["code"],
        "no_such_run"
    );
    rests(&chat, &run, "waiting").await;
}

#[tokio::test]
async fn a_model_cannot_decide_a_gate_or_write_its_note() {
    let (chat, till) = with_job(GATED, "approvals.allow = '*'").await;
    let run = rests(&chat, &start(&chat).await, "waiting").await;
    let payload = json!({"gateId": run["gates"][0]["gateId"], "approve": true, "text": "fine"});
    for op in ["decide", "note"] {
        let tool = format!("system_runs__{op}");
        let direct = calling(&chat, json!({"target": RUNS, "project": "p"}), &tool, payload.clone());
        assert_eq!(refused(direct.await).await["code"], "no_such_op");
        let frame = json!({"op": op, "payload": payload});
        let passed_on = calling(&chat, json!({"target": "till", "project": "p"}), "till__forward", frame);
        assert_eq!(refused(passed_on.await).await["code"], "forbidden");
    }
    assert_eq!((progress(&chat, &run).await, till.paid()), (run, vec![]));
}

#[tokio::test]
async fn a_run_belongs_to_the_chat_that_started_it_and_gets_round_no_card() {
    let (chat, till) = with_job(r#"{ call = "till:pay", with.cents = 5 }"#, "").await;
    let mut turn = calling(&chat, json!({"project": "p"}), START, json!({"task": "job"})).await;
    allow(&chat, &mut turn).await;
    let [run] = &listed(&chat, json!({"sessionId": turn.session()})).await[..] else { panic!("not one run") };
    assert_eq!(run["turnId"], turn.turn());
    assert!(listed(&chat, json!({"sessionId": chat.fork(&turn.session(), 1).await})).await.is_empty());

    rests(&chat, run, "waiting").await;
    assert!(till.paid().is_empty());
    decide(&chat, run, true).await;
    rests(&chat, run, "complete").await;
    assert_eq!(till.paid(), [5]);
}

#[tokio::test]
async fn a_named_agent_starts_only_its_own_tasks() {
    let (chat, _) = with_job(GATED, "agents.a.role = 'x'\nagents.b.role = 'y'\ntasks.job.agent = 'a'").await;
    let of = |agent| json!({"target": agent, "project": "p"});
    assert_eq!(
        refused(calling(&chat, of("agents.b"), START, json!({"task": "job"})).await).await["code"],
        "no_such_run"
    );
    allow(&chat, &mut calling(&chat, of("agents.a"), START, json!({"task": "job"})).await).await;
    assert_eq!(listed(&chat, json!({})).await[0]["agent"], "agents.a");
}

#[tokio::test]
async fn control_from_a_chat_needs_a_clear_run_and_a_card_to_which_the_record_links() {
    let (chat, _) = with_job(GATED, "approvals.allow = 'system.runs'").await;
    let (run, other) = (start(&chat).await, start(&chat).await);
    let (run, other) = (rests(&chat, &run, "waiting").await, rests(&chat, &other, "waiting").await);
    let unclear =
        refused(calling(&chat, json!({"project": "p"}), CONTROL, json!({"action": "stop"})).await).await;
    assert_mentions(
        text(&unclear["message"]),
        &["Ask the user", &text(&run["runId"])[28..], &text(&other["runId"])[28..]],
    );

    // A card for another op confirms nothing.
    let frame = json!({"op": "control", "payload": {"action": "stop", "runId": run["runId"]}});
    let mut turn = calling(&chat, json!({"target": "till", "project": "p"}), "till__forward", frame).await;
    allow(&chat, &mut turn).await;
    assert_eq!(turn.all_of("tool_result")[0]["error"]["code"], "forbidden");

    let aimed = json!({"target": format!("{RUNS}.{}", text(&run["runId"])), "project": "p"});
    let mut turn = calling(&chat, aimed, CONTROL, json!({"action": "pause"})).await;
    let card = allow(&chat, &mut turn).await;
    assert_eq!(card["arguments"], json!({"action": "pause", "runId": run["runId"], "task": "job"}));
    assert_eq!(card["choices"], json!(["once", "deny"]));
    let controls = rests(&chat, &run, "paused").await["controls"].take();
    assert_eq!(
        json!([controls[0]["approvalId"], controls[0]["turnId"], controls[1]]),
        json!([card["approvalId"], turn.turn(), null])
    );
    rests(&chat, &other, "waiting").await;
}

#[tokio::test]
async fn asking_about_a_step_shows_its_evidence_and_none_of_the_reasoning() {
    let (chat, _) = with_job(
        r#"{ name = "think", ask = "Well?" }, { name = "open", call = "till:jam" }"#,
        "approvals.allow = 'till'",
    )
    .await;
    chat.provider.will(Script::stream().thinking("private musing").token("Looks fine.").finish());
    let run = rests(&chat, &start(&chat).await, "failed").await;
    let (mount, raised) = (format!("{RUNS}.{}", text(&run["runId"])), escalations(&chat).await);
    for (target, fact) in [
        (mount.clone(), "Looks fine."),
        (format!("{mount}.open"), "the drawer is stuck"),
        (format!("{INBOX}.{}", text(&raised[0]["escalationId"])), "the drawer is stuck"),
    ] {
        chat.turn(json!({"text": "Why?", "target": target, "project": "p"})).await;
        let shown = chat.provider.last().snapshot().to_string();
        assert!(shown.contains(fact) && !shown.contains("musing") && !shown.contains("hunter2"), "{shown}");
    }
}

#[tokio::test]
async fn a_chat_takes_no_prompt_while_its_run_is_at_work() {
    let (chat, till) = with_job(r#"{ call = "till:pay_slowly" }"#, "approvals.allow = '*'").await;
    let mut turn = calling(&chat, json!({"project": "p"}), START, json!({"task": "job"})).await;
    turn.outcome().await;
    let prompt = json!({"text": "And?", "sessionId": turn.session()});
    let refusal = chat.refusal("system.agents", "$prompt", prompt.clone()).await;
    mountbus_tests::assert_error(&refusal, mountbus::Code::Busy, &["job", "pause"]);
    chat.begin("Another chat is free.").await;

    till.slow.open();
    rests(&chat, &listed(&chat, json!({})).await[0], "complete").await;
    assert_eq!(chat.turn(prompt).await.reason, "complete");
}
