use mountbus::Code;
use mountbus_tests::{Script, assert_error, assert_mentions, column};

use super::*;

#[tokio::test]
async fn steps_pass_their_results_on_and_a_link_is_escaped() {
    let steps = r#"{ name = "price", call = "till:echo", with = { All = [{ netCents = "{{input.cents}}" }] } },
        { name = "pay", call = "till:pay", with = { cents = "{{ price.All.0.netCents }}" } },
        { link = "https://example.com/{{project}}?id={{pay.receiptId}}", title = "Paid {{input.cents}}" }"#;
    let (chat, till) = with_job(steps, "tasks.job.inputs.cents = 'How much'").await;
    let refusal = chat.refusal(RUNS, "start", json!({"task": "job", "project": "p"})).await;
    assert_error(&refusal, Code::BadPayload, &["`cents`", "How much"]);
    let refusal = chat.refusal(RUNS, "start", json!({"task": "job", "input": {"cents": 7}})).await;
    assert_eq!(refusal.code, Code::NeedsProject);

    let run = chat.ask(RUNS, "start", json!({"task": " Job", "project": "p", "input": {"Cents": 7}})).await;
    let run = rests(&chat, &run, "complete").await;
    assert_eq!(till.paid(), [7]);
    assert_eq!(run["links"], json!([{"title": "Paid 7", "url": "https://example.com/p?id=a%26b%20c"}]));
    assert_eq!(column(&run["steps"], "name"), json!(["price", "pay", "step3"]));
}

#[tokio::test]
async fn a_link_from_a_result_cannot_be_a_script() {
    let steps =
        r#"{ name = "a", call = "till:echo", with = { to = "javascript:alert(1)" } }, { link = "{{a.to}}" }"#;
    let (chat, _) = with_job(steps, "").await;
    assert_eq!(rests(&chat, &start(&chat).await, "failed").await["links"], json!([]));
}

#[tokio::test]
async fn a_failed_step_stops_the_run_says_why_and_escalates() {
    let (chat, till) =
        with_job(r#"{ name = "open", call = "till:jam" }, { call = "till:pay", with.cents = 3 }"#, "").await;
    let run = rests(&chat, &start(&chat).await, "failed").await;
    assert_eq!(run["summary"], "Failed at open: the drawer is stuck; password=[redacted]");
    let raised = &escalations(&chat).await[0];
    assert_eq!(
        json!([raised["runId"], raised["step"], raised["project"]]),
        json!([run["runId"], "open", "p"])
    );
    assert_eq!((chat.folder().files_holding("hunter2"), till.paid()), (vec![], vec![]));

    control(&chat, &run, "retry").await;
    rests(&chat, &run, "failed").await;
    assert_eq!(escalations(&chat).await.as_array().unwrap().len(), 1);
    control(&chat, &run, "skip").await;
    let run = rests(&chat, &run, "complete").await;
    assert_eq!((column(&run["steps"], "state"), till.paid()), (json!(["skipped", "done"]), vec![3]));
}

#[tokio::test]
async fn a_write_that_times_out_is_not_run_again() {
    let (chat, till) = with_job(r#"{ call = "till:hang" }"#, "").await;
    let run = rests(&chat, &start(&chat).await, "unknown").await;
    assert_error(
        &chat.refusal(RUNS, "control", json!({"runId": run["runId"], "action": "resume"})).await,
        Code::Settled,
        &["retry, skip"],
    );
    let chat = chat.restart().await;
    rests(&chat, &run, "unknown").await;
    assert_eq!(till.paid(), [2]);
    assert_mentions(text(&escalations(&chat).await[0]["title"]), &["job", "step1"]);
}

#[tokio::test]
async fn a_pause_or_a_stop_lets_a_write_finish_and_starts_no_other() {
    for (action, state) in [("pause", "paused"), ("stop", "stopped")] {
        let (chat, till) =
            with_job(r#"{ call = "till:pay_slowly" }, { call = "till:pay", with.cents = 3 }"#, "").await;
        let run = start(&chat).await;
        eventually("the write", async || till.paid() == [1]).await;
        assert_eq!(control(&chat, &run, action).await["state"], state);
        till.slow.open();
        eventually("its result", async || progress(&chat, &run).await["steps"][0]["state"] == "done").await;
        let chat = chat.restart().await;
        till.mount(&chat).await;
        rests(&chat, &run, state).await;
        assert_eq!(till.paid(), [1]);
        if action == "pause" {
            control(&chat, &run, "resume").await;
            rests(&chat, &run, "complete").await;
            assert_eq!(till.paid(), [1, 3]);
        }
    }
}

#[tokio::test]
async fn a_run_keeps_its_task_and_waits_for_a_mount_that_comes_after_a_restart() {
    let (chat, till) = with_job(GATED, "").await;
    let run = rests(&chat, &start(&chat).await, "waiting").await;
    let chat = chat.restart_after(|folder| folder.write("config.toml", "")).await;
    decide(&chat, &run, true).await;
    let chat = chat.restart().await;
    till.mount(&chat).await;
    rests(&chat, &run, "complete").await;
    assert_eq!(till.paid(), [5]);
}

#[tokio::test]
async fn a_paused_project_holds_its_runs() {
    let (chat, till) = with_job(GATED, "").await;
    let run = rests(&chat, &start(&chat).await, "waiting").await;
    chat.ask("system.projects", "pause", json!({"name": "p"})).await;
    assert_eq!(chat.refusal(RUNS, "start", json!({"task": "job", "project": "P"})).await.code, Code::Closed);
    decide(&chat, &run, true).await;
    rests(&chat, &run, "held").await;
    let chat = chat.restart().await;
    till.mount(&chat).await;
    assert!(till.paid().is_empty());
    chat.ask("system.projects", "pause", json!({"name": "p", "paused": false})).await;
    eventually("the run to end", async || progress(&chat, &run).await["state"] == "complete").await;
    assert_eq!(till.paid(), [5]);
}

#[tokio::test]
async fn a_call_that_may_carry_a_models_words_needs_approval() {
    let steps = r#"{ name = "plan", ask = "How much?" }, { call = "till:pay", with.cents = 4 }, { call = "till:pay", with.cents = 4 }"#;
    let (chat, till) = with_job(steps, "").await;
    chat.provider.will(Script::says("Plenty."));
    let run = start(&chat).await;
    let gate = decide(&chat, &run, true).await;
    assert_eq!(
        gate["call"],
        json!({"mount": "till", "op": "pay", "arguments": {"cents": 4}, "effect": "write"})
    );
    // One approval is for one call.
    decide(&chat, &run, false).await;
    assert_eq!(rests(&chat, &run, "stopped").await["summary"], "Rejected at step3");
    assert_eq!(till.paid(), [4]);

    chat.set("approvals.allow", "till:pay").await;
    rests(&chat, &start(&chat).await, "complete").await;
    chat.set("approvals.never", "till:pay").await;
    rests(&chat, &start(&chat).await, "failed").await;
    assert_eq!(till.paid(), [4, 4, 4]);
}

#[tokio::test]
async fn ended_runs_do_not_pile_up() {
    let chat = Chat::with("tasks.job.steps = [{ link = '?mount=till' }]").await;
    let first = rests(&chat, &start(&chat).await, "complete").await;
    for _ in 0..500 {
        start(&chat).await;
    }
    eventually("the oldest to go", async || listed(&chat, json!({"limit": 1000})).await.len() == 500).await;
    assert_eq!(chat.refusal(RUNS, "progress", json!({"runId": first["runId"]})).await.code, Code::NoSuchRun);
    let page = chat.ask(RUNS, "list", json!({"limit": 499})).await;
    assert_eq!(listed(&chat, json!({"cursor": page["next"]})).await.len(), 1);
    assert_eq!(
        column(&chat.ask("system.mounts", "list", json!({"under": RUNS})).await["mounts"], "mount"),
        json!([RUNS])
    );
}

#[tokio::test]
async fn a_result_too_deep_to_read_back_is_not_stored() {
    let (chat, _) = with_job(r#"{ name = "deep", call = "till:nest" }, { gate = "{{deep}}" }"#, "").await;
    let run = rests(&chat, &start(&chat).await, "failed").await;
    assert_mentions(text(&run["summary"]), &["64 levels"]);
    let chat = chat.restart().await;
    rests(&chat, &run, "failed").await;
}

#[tokio::test]
async fn a_long_result_is_redacted_before_it_is_cut() {
    let steps = r#"{ call = "till:echo", with.all = "{{input.all}}" }"#;
    let (chat, _) = with_job(steps, "tasks.job.inputs.all = 'Anything'").await;
    let all = json!([{"name": "DB_PASSWORD", "value": "hunter2"}, "long ".repeat(1000), 0]);
    let run = chat.ask(RUNS, "start", json!({"task": "job", "project": "p", "input": {"all": all}})).await;
    let run = rests(&chat, &run, "complete").await;
    let evidence = text(&run["steps"][0]["evidence"]);
    assert!(evidence.ends_with('…') && !evidence.contains("hunter2"), "{evidence}");
}
