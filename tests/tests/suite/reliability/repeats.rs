//! A write whose outcome is in doubt is not made again without a person, and nothing waits for a caller who is gone.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering::Relaxed},
};

use mountbus::{Code, Error, Result, actor};
use mountbus_tests::{Chat, Script, assert_mentions, eventually, http_client};
use serde_json::{Value, json};

use super::{APPROVALS, RUNS, list, scene::Scene, text};
use crate::runs::rests;

#[derive(Clone, Default)]
struct Bank(Arc<AtomicUsize>);

/// Each op has its effect, and then goes wrong.
#[actor]
impl Bank {
    /// As with `?` on a call to a mount that is full.
    #[op(write)]
    fn pay_and_pass_on(&self) -> Result<()> {
        self.0.fetch_add(1, Relaxed);
        Err(Error::new(Code::Overloaded, "the receipts are busy").retryable())
    }

    #[op(write, deadline_secs = 1)]
    async fn pay_and_hang(&self) {
        self.0.fetch_add(1, Relaxed);
        std::future::pending().await
    }
}

/// The model makes the same call twice.
async fn with_bank(step: &str) -> (Chat, Bank) {
    let chat =
        Chat::with(&format!("tools.mounts = 'bank'\napprovals.allow = 'bank'\ntasks.job.steps = [{step}]"))
            .await;
    let (bank, call) = (Bank::default(), Script::calls(&[("bank__pay_and_hang", json!({}))]));
    let mounted = bank.clone();
    chat.bus().mount("bank", move || mounted.clone()).await.unwrap();
    chat.provider.will(call.clone()).will(call);
    (chat, bank)
}

#[tokio::test]
async fn a_run_leaves_a_write_that_may_have_happened_to_a_person() {
    for (step, state) in [("{ call = 'bank:pay_and_pass_on' }", "failed"), ("{ ask = 'Pay.' }", "unknown")] {
        let (chat, bank) = with_bank(step).await;
        rests(&chat, &chat.ask(RUNS, "start", json!({"task": "job", "project": "p"})).await, state).await;
        assert_eq!(bank.0.load(Relaxed), 1, "{step}");
    }
}

#[tokio::test]
async fn a_model_that_repeats_a_write_which_timed_out_needs_a_card() {
    let (chat, bank) = with_bank("{ gate = 'Unused?' }").await;
    let card = chat.prompt(json!({"text": "Pay."})).await.next_of("approval").await;
    assert_mentions(text(&card["why"]), &["may have had its effect"]);
    assert_eq!(bank.0.load(Relaxed), 1);
}

#[tokio::test]
async fn a_gateways_card_does_not_outlive_the_server() {
    let scene = Scene::set().await;
    let (server, link) = scene.serve().await;
    let body =
        json!({"model": "system.agents", "messages": [{"role": "user", "content": "pay 1"}], "stream": true});
    let request = http_client().post(format!("{}/v1/chat/completions", server.announcement.url));
    let _response =
        request.bearer_auth(&server.announcement.token).body(body.to_string()).send().await.unwrap();
    eventually("the card", async || scene.folder.read("store/journal").contains("approvalId")).await;
    let card = link.ask(APPROVALS, "waiting", Value::Null).await["cards"][0].take();
    server.kill().await;

    let (_server, link) = scene.serve().await;
    eventually("the turn to end", async || link.dialogue(text(&card["sessionId"])).await[1] == "cancelled: ")
        .await;
    assert!(list(&link.ask(APPROVALS, "waiting", Value::Null).await["cards"]).is_empty());
    assert_eq!(scene.till.times_paid("pay 1"), 0);
}

#[tokio::test]
async fn a_gates_note_that_memory_could_not_take_is_saved_at_the_next_start() {
    let scene = Scene::set().await;
    std::fs::create_dir(scene.folder.path("memory")).unwrap();
    let (server, link) = scene.serve().await;
    let run = link.ask(RUNS, "start", json!({"task": "job", "project": "p", "input": {"ticket": "1"}})).await;
    let gate = rests(&link, &run, "waiting").await["gates"][0]["gateId"].take();
    link.ask(RUNS, "decide", json!({"gateId": gate, "approve": false, "note": "Too dear."})).await;
    server.kill().await;

    std::fs::remove_dir(scene.folder.path("memory")).unwrap();
    let (_server, link) = scene.serve().await;
    let notes = async || link.ask(super::MEMORY, "list", json!({"project": "p"})).await.to_string();
    eventually("the note", async || notes().await.contains("Too dear.")).await;
}
