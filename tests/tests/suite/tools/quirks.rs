//! Calls in the odd forms that servers stream them in, followed through a whole turn and its store.

use mountbus_tests::{Outcome, column, event, however_split};

use super::*;

fn echo(id: &str, arguments: &str) -> Value {
    json!({"index": 0, "id": id, "function": {"name": "desk__echo", "arguments": arguments}})
}

fn streamed(calls: &[Value], finish_reason: Option<&str>) -> String {
    let pieces: String = calls.iter().map(|call| event(json!({"tool_calls": [call]}), None)).collect();
    let finish = finish_reason.map(|reason| event(json!({}), Some(reason))).unwrap_or_default();
    pieces + &finish + "data: [DONE]\n\n"
}

/// The calls and the results that the model is sent, in their own turn and again in the next.
async fn sent_back(chat: &Chat, body: &str) -> (Value, Vec<String>) {
    let run = async |script| {
        chat.provider.will(script).will(Script::says("ok"));
        let mut turn = chat.prompt(json!({"text": "go", "target": "desk"})).await;
        assert_eq!(turn.outcome().await, Outcome::complete("ok"));
        let at_once = chat.provider.last();
        assert_eq!(chat.follow_up(&turn.session(), "hi").await, Outcome::complete("re: hi"));
        let later = chat.provider.last();
        let told = |request: &Received| (request.messages()[2]["tool_calls"].clone(), results(request));
        assert_eq!(told(&at_once), told(&later));
        told(&later)
    };
    however_split(body, run).await
}

#[tokio::test]
async fn two_whole_calls_with_one_index_both_run() {
    let body = streamed(&[echo("a", r#"{"just":1}"#), echo("b", r#"{"just":2}"#)], Some("tool_calls"));
    let (calls, results) = sent_back(&with_desk("").await.0, &body).await;
    assert_eq!((column(&calls, "id"), results), (json!(["a", "b"]), vec![wrapped("1"), wrapped("2")]));
}

#[tokio::test]
async fn a_call_with_blank_arguments_runs_with_none_even_without_a_finish_reason() {
    for finish_reason in [Some("tool_calls"), None] {
        let (calls, results) =
            sent_back(&with_desk("").await.0, &streamed(&[echo("a", "")], finish_reason)).await;
        assert_eq!((&calls[0]["function"]["arguments"], results), (&json!("{}"), vec![wrapped("{}")]));
    }
}

#[tokio::test]
async fn a_signed_call_with_no_index_runs_and_its_signature_outlives_a_restart() {
    let extra = json!({"google": {"thought_signature": "c2ln"}});
    let call = json!({"id": "a", "function": {"name": "desk__echo", "arguments": r#"{"just":1}"#}, "extra_content": extra});
    let body = streamed(&[call], Some("stop"));
    let (calls, results) = sent_back(&with_desk("").await.0, &body).await;
    assert_eq!((&calls[0]["extra_content"], results), (&extra, vec![wrapped("1")]));

    let chat = Chat::on_disk().await;
    let desk = Desk::at(&chat, "desk").await;
    chat.provider.will(Script::stream().write(body));
    let mut turn = chat.prompt(json!({"text": "go", "target": "desk"})).await;
    turn.outcome().await;
    let chat = chat.restart().await;
    desk.mount(&chat, "desk").await;
    assert_eq!(chat.follow_up(&turn.session(), "hi").await, Outcome::complete("re: hi"));
    assert_eq!(chat.provider.last().messages()[2]["tool_calls"], calls);
}
