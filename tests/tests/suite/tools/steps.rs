use mountbus_tests::{Script, assert_mentions, event};
use serde_json::json;

use super::*;

#[tokio::test]
async fn a_read_runs_at_once_and_the_model_is_told_its_result() {
    let (chat, _) = with_desk("").await;
    let mut turn = calling(&chat, &[("desk__echo", json!({"a": 1}))]).await;
    chat.provider.will(Script::says("done"));
    assert_eq!(turn.outcome().await.text, "done");

    let call = json!({"kind": "tool_call", "callId": "call_0", "name": "desk__echo", "arguments": {"a": 1}, "mount": "desk", "op": "echo"});
    let result = json!({"kind": "tool_result", "callId": "call_0", "output": r#"{"a":1}"#});
    assert_eq!(results(&chat.provider.last()), [wrapped(r#"{"a":1}"#)]);
    let stored = chat.transcript(&turn.session()).await;
    assert_eq!(stored["messages"][1]["activity"], json!([call, result, {"kind": "token", "text": "done"}]));
    assert_eq!(audited(&chat).await, json!(["allowed_as_read", "succeeded"]));
}

#[tokio::test]
async fn reads_run_side_by_side_and_their_results_keep_the_calls_order() {
    let (chat, _) = with_desk("").await;
    // The first ends only once the second has run.
    calling(&chat, &[bare("desk__wait"), bare("desk__open")]).await.outcome().await;
    assert_eq!(
        results(&chat.provider.last()),
        [wrapped("waited"), "The call succeeded, and gave no output.".into()]
    );
}

#[tokio::test]
async fn whatever_goes_wrong_with_a_call_the_model_is_told_and_the_turn_goes_on() {
    let (chat, desk) = with_desk("").await;
    for (call, facts) in [
        (("desk__pay", json!({"cents": "ten"})), ["bad_payload", "at /cents"]),
        (("desk__pay", json!({})), ["bad_payload", "\"cents\" is a required property"]),
        (("desk__pay", json!([1])), ["bad_payload", "not run"]),
        (bare("desk__fly"), ["no tool `desk__fly`", "desk__pay"]),
        (bare("desk__private"), ["no_such_op", "no tool"]),
        (bare("desk__hang"), ["timeout", "did not answer `hang`"]),
        (bare("desk__crash"), ["panicked", "the desk fell over"]),
        (
            ("desk__echo", (0..60).fold(json!(1), |inner, _| json!({"a": inner}))),
            ["nested too deeply", "not run"],
        ),
    ] {
        let mut turn = calling(&chat, &[call]).await;
        assert_eq!(turn.outcome().await.reason, "complete");
        assert_mentions(&results(&chat.provider.last())[0], &facts);
        assert_eq!(turn.all_of("approval"), [] as [Value; 0]);
    }
    assert_eq!(desk.done(), [""; 0]);
}

#[tokio::test]
async fn a_payload_that_is_no_object_and_a_stream_are_tools_too() {
    let (chat, _) = with_desk("").await;
    calling(&chat, &[("desk__repeat", json!({"value": 2})), bare("desk__count")]).await.outcome().await;
    let counted = r#"{"ack":null,"items":[1,2],"done":{"reason":"complete"}}"#;
    assert_eq!(results(&chat.provider.last()), [wrapped("éé"), wrapped(counted)]);
}

#[tokio::test]
async fn a_long_result_is_cut_for_the_model_and_bounded_for_the_person() {
    let (chat, _) = with_desk("tools.max_output_bytes = 1001").await;
    let mut turn = calling(&chat, &[("desk__repeat", json!({"value": 5000}))]).await;
    turn.outcome().await;
    let cut = "\n[Cut: these are the first 1000 of 10000 bytes. Ask for less.]";
    assert_eq!(results(&chat.provider.last()), [wrapped(&"é".repeat(500)) + cut]);
    let result = &turn.all_of("tool_result")[0];
    assert_eq!((&result["output"], &result["shownBytes"]), (&json!("é".repeat(5000)), &json!(1000)));

    let mut turn = calling(&chat, &[("desk__repeat", json!({"value": 3 << 20}))]).await;
    assert_eq!(turn.outcome().await.reason, "complete");
    assert!(
        turn.all_of("tool_result")[0]["output"]
            == "é".repeat(2 << 20) + "\n[2097152 more bytes were not kept]"
    );
}

#[tokio::test]
async fn at_the_step_limit_the_model_sums_up_and_the_next_message_has_fresh_steps() {
    let (chat, _) = with_desk("tools.max_steps = 2").await;
    let mut turn = calling(&chat, &[bare("desk__echo")]).await;
    chat.provider.will(Script::calls(&[bare("desk__echo")])).will(Script::says("half way"));
    let outcome = turn.outcome().await;
    assert_eq!((&*outcome.reason, &*outcome.text), ("step_limit", "half way"));
    assert_eq!(chat.provider.last().body["tool_choice"], "none");
    assert_mentions(&chat.provider.last().prompt(), &["Call no more tools"]);

    // This time the model ignores the limit.
    (0..3).for_each(|_| _ = chat.provider.will(Script::calls(&[bare("desk__echo")])));
    let mut turn = chat.prompt(json!({"text": "go on", "sessionId": turn.session()})).await;
    assert_eq!((&*turn.outcome().await.reason, turn.all_of("tool_call").len()), ("step_limit", 2));
    assert_eq!(chat.follow_up(&turn.session(), "hi").await.reason, "complete");
}

#[tokio::test]
async fn arguments_that_are_cut_off_are_never_run_whatever_the_finish_reason() {
    let (chat, desk) = with_desk("approvals.allow = ['desk']").await;
    for (finish, ending) in [("tool_calls", "complete"), ("stop", "complete"), ("length", "length")] {
        let call =
            json!({"index": 0, "id": "a", "function": {"name": "desk__pay", "arguments": r#"{"cents":1"#}});
        chat.provider.will(
            Script::stream().write(event(json!({"tool_calls": [call]}), Some(finish)) + "data: [DONE]\n\n"),
        );
        let mut turn = chat.prompt(json!({"text": "go", "target": "desk"})).await;
        assert_eq!(turn.outcome().await.reason, ending);
        assert_eq!(turn.all_of("tool_call")[0]["flaw"], "cut_off");
        assert_eq!(chat.follow_up(&turn.session(), "hi").await.reason, "complete");
        assert_mentions(&results(&chat.provider.last())[0], &["cut off"]);
    }
    assert_eq!(desk.done(), [""; 0]);
}

#[tokio::test]
async fn a_turn_keeps_its_model_and_sums_its_usage() {
    let (chat, _) = with_desk("").await;
    let usage = "data: {\"choices\":[],\"usage\":{\"prompt_tokens\":5,\"completion_tokens\":2}}\n\n";
    let call = json!({"index": 0, "id": "a", "function": {"name": "desk__wait", "arguments": ""}});
    chat.provider.will(Script::stream().write(event(json!({"tool_calls": [call]}), None) + usage).finish());
    chat.provider.will(Script::stream().token("ok").write(usage).finish());
    let mut turn = chat.prompt(json!({"text": "go", "target": "desk"})).await;
    turn.next_of("tool_call").await;
    chat.set("default_model", "mock/other").await;
    chat.ask("desk", "open", json!({})).await;
    turn.outcome().await;

    assert_eq!(chat.provider.last().body["model"], "small");
    let usage = &chat.transcript(&turn.session()).await["messages"][1]["usage"];
    assert_eq!((&usage["inputTokens"], &usage["outputTokens"]), (&json!(10), &json!(4)));
}
