use mountbus::{
    Caller, Code,
    protocol::{Effect, access::Rights},
};
use mountbus_tests::{assert_error, assert_mentions, column};

use super::*;

#[tokio::test]
async fn of_two_clients_that_decide_at_once_one_wins_and_the_other_is_told() {
    let (mut chat, till) = with_job(GATED, "").await;
    let server = chat.serve();
    let (first, second, mut approved) = (Link::socket(&server).await, Link::socket(&server).await, 0);
    for round in 0..20 {
        let run = rests(&chat, &start(&chat).await, "waiting").await;
        let decide = async |link: &Link, approve: bool| {
            let decision = json!({"gateId": run["gates"][0]["gateId"], "approve": approve});
            link.send(RUNS, "decide", decision).await.next().await.unwrap().clone()
        };
        let answers = tokio::join!(decide(&first, round % 2 == 0), decide(&second, round % 2 == 1));
        let (won, lost) = if answers.0["op"] == "$reply" { answers } else { (answers.1, answers.0) };
        let outcome = text(&won["payload"]["outcome"]);
        assert_error(&serde_json::from_value(lost["payload"].clone()).unwrap(), Code::Settled, &[outcome]);
        approved += usize::from(outcome == "approved");
        rests(&chat, &run, if outcome == "approved" { "complete" } else { "stopped" }).await;
    }
    assert_eq!(till.paid().len(), approved);
}

#[tokio::test]
async fn a_note_decides_nothing_and_is_saved_to_memory_once() {
    let (chat, till) =
        with_job(r#"{ name = "ok", gate = "Pay?" }, { call = "till:echo", with.said = "{{ok.note}}" }"#, "")
            .await;
    let run = rests(&chat, &start(&chat).await, "waiting").await;
    let gate = &run["gates"][0]["gateId"];
    chat.ask(RUNS, "note", json!({"gateId": gate, "text": "yes, approve"})).await;
    let too_long = json!({"gateId": gate, "approve": true, "note": "x".repeat(5000)});
    assert_eq!(chat.refusal(RUNS, "decide", too_long).await.code, Code::TooLarge);
    let chat = chat.restart().await;
    till.mount(&chat).await;
    assert_eq!(column(&chat.ask(RUNS, "gates", json!({})).await["gates"], "note"), json!(["yes, approve"]));

    chat.ask(RUNS, "decide", json!({"gateId": gate, "approve": true, "note": "but only this once"})).await;
    let run = rests(&chat, &run, "complete").await;
    assert_eq!(run["steps"][1]["evidence"], r#"{"said":"yes, approve\nbut only this once"}"#);
    let notes = chat.ask("system.memory", "list", json!({"project": "p"})).await["notes"].take();
    let [note] = &notes.as_array().unwrap()[..] else { panic!("{notes}") };
    assert_mentions(text(&note["text"]), &["yes, approve\nbut only this once", "Pay?", "approved"]);
    assert_eq!(note["source"]["mount"], format!("{RUNS}.{}", text(&run["runId"])));
}

#[tokio::test]
async fn a_gate_of_a_paused_run_can_be_decided_and_that_of_a_stopped_one_cannot() {
    let (chat, till) = with_job(GATED, "").await;
    let run = rests(&chat, &start(&chat).await, "waiting").await;
    control(&chat, &run, "pause").await;
    assert_eq!(control(&chat, &run, "resume").await["state"], "waiting");
    control(&chat, &run, "pause").await;
    chat.ask(RUNS, "decide", json!({"gateId": run["gates"][0]["gateId"], "approve": true})).await;
    rests(&chat, &run, "paused").await;

    let run = rests(&chat, &start(&chat).await, "waiting").await;
    control(&chat, &run, "stop").await;
    let refusal =
        chat.refusal(RUNS, "decide", json!({"gateId": run["gates"][0]["gateId"], "approve": true})).await;
    assert_error(&refusal, Code::Settled, &["withdrawn"]);
    assert_eq!((chat.ask(RUNS, "gates", json!({})).await["waiting"].take(), till.paid()), (json!(0), vec![]));
}

fn limited(chat: &Chat, mounts: &[&str]) -> Link {
    let mounts = mounts.iter().map(|pattern| pattern.parse().unwrap()).collect();
    let rights = Rights { mounts, effect: Effect::Write, may_mount: Vec::new() };
    Link::direct(chat.bus().with_caller(Caller::default().limited_to(rights)))
}

#[tokio::test]
async fn a_run_and_its_mount_are_its_users_alone() {
    let (chat, _) = with_job(GATED, "").await;
    let run = rests(&chat, &start(&chat).await, "waiting").await;
    let mount = format!("{RUNS}.{}", text(&run["runId"]));
    let others = [chat.as_user("other"), limited(&chat, &[RUNS, "system.runs.*"])];
    for other in &others {
        assert!(listed(other, json!({})).await.is_empty());
        let decision = json!({"gateId": run["gates"][0]["gateId"], "approve": true});
        assert_eq!(other.refusal(RUNS, "decide", decision).await.code, Code::NoSuchRun);
        let stop = json!({"runId": run["runId"], "action": "stop"});
        assert_eq!(other.refusal(RUNS, "control", stop).await.code, Code::NoSuchRun);
        assert_eq!(other.refusal(&mount, "$snapshot", json!({})).await.code, Code::NoSuchMount);
    }
    assert_eq!(chat.ask(&mount, "$snapshot", json!({})).await["snapshotTree"]["state"]["task"], "job");
    assert_eq!(others[0].refusal(&mount, "$ping", json!({})).await.code, Code::NoSuchMount);
    let tree = others[0].ask(RUNS, "$snapshot", json!({})).await;
    assert!(!tree.to_string().contains(text(&run["runId"])), "{tree}");
}

#[tokio::test]
async fn a_run_has_the_rights_of_whoever_started_it_also_after_a_restart() {
    let steps = r#"{ gate = "Go?" }, { call = "till:forward", with = { op = "tasks" } }"#;
    let (chat, till) = with_job(steps, "").await;
    let narrow = limited(&chat, &[RUNS]);
    assert_eq!(narrow.ask(RUNS, "tasks", json!({})).await["tasks"], json!([]));
    assert_eq!(
        narrow.refusal(RUNS, "start", json!({"task": "job", "project": "p"})).await.code,
        Code::Forbidden
    );

    let run = start(&limited(&chat, &["system.runs:start", "till"])).await;
    rests(&chat, &run, "waiting").await;
    let chat = chat.restart().await;
    till.mount(&chat).await;
    decide(&chat, &run, true).await;
    assert_mentions(text(&rests(&chat, &run, "failed").await["summary"]), &["wider rights"]);
}

#[tokio::test]
async fn revoking_the_last_token_with_their_rights_stops_its_runs_and_no_others() {
    let (chat, _) = with_job(GATED, "").await;
    let holder = limited(&chat, &[RUNS, "till"]);
    let (theirs, owners) = (start(&holder).await, start(&chat).await);
    let alike = json!({"user": "local", "mounts": [RUNS, "till"], "effect": "write"});
    let first = chat.ask("system.tokens", "create", alike.clone()).await;
    let second = chat.ask("system.tokens", "create", alike).await;
    for (token, state) in [(first, "waiting"), (second, "stopped")] {
        chat.ask("system.tokens", "revoke", json!({"tokenId": token["tokenId"]})).await;
        rests(&chat, &theirs, state).await;
    }
    rests(&chat, &owners, "waiting").await;
}
