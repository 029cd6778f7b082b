//! What a host mounts without writing an actor, and what it replaces.

use std::sync::{
    Arc,
    atomic::{AtomicU32, Ordering::Relaxed},
};

use futures::stream;
use mountbus::{
    App, Code, RecentLogs, Result, Streamed, actor,
    protocol::{
        Activity, Effect,
        inference::{Chosen, Completion},
    },
};
use mountbus_tests::{INFERENCE, assert_mentions};
use serde_json::{Value, json};
use tracing_subscriber::prelude::*;

use super::{host, last_shown};

#[tokio::test]
async fn a_value_and_closures_are_a_mount_like_any_other() {
    let (app, model, link) = host(App::builder()).await;
    let hits = Arc::new(AtomicU32::new(3));
    let (shown, cleared) = (hits.clone(), hits.clone());
    app.bus().expose("app.version").value("1.4.2").await.unwrap();
    let clear = move |()| std::future::ready(Result::<_>::Ok(cleared.swap(0, Relaxed)));
    let cache = app.bus().expose("app.cache").state(move || shown.load(Relaxed));
    let cache = cache.op("clear", Effect::Write, "Empties it.", clear);
    cache.op("parse", Effect::Read, "Reads a size.", async |text: String| text.parse::<u8>()).await.unwrap();

    let state = async |mount| link.ask(mount, "$snapshot", Value::Null).await["snapshotTree"]["state"].take();
    assert_eq!([state("app.version").await, state("app.cache").await], [json!("1.4.2"), json!(3)]);
    assert_eq!(link.refusal("app.cache", "parse", json!(7)).await.code, Code::BadPayload);
    assert_mentions(&link.refusal("app.cache", "parse", json!("x")).await.message, &["invalid digit"]);

    model.calls("app.cache", "clear", ()).says("Emptied.");
    let mut turn = link.prompt(json!({"text": "Empty it", "target": "app.cache"})).await;
    let card = turn.next_of("approval").await;
    assert_eq!(hits.load(Relaxed), 3);
    link.ask("system.approvals", "answer", json!({"approvalId": card["approvalId"], "decision": "once"}))
        .await;
    assert_eq!((&*turn.outcome().await.text, hits.load(Relaxed)), ("Emptied.", 0));
}

#[tokio::test]
async fn the_scripted_model_overrides_the_settings_and_fails_when_told_or_spent() {
    let settings = "default_model = \"real/model\"\nproviders.real.base_url = \"http://127.0.0.1:1/v1\"";
    let (_app, model, link) = host(App::builder().settings(settings)).await;
    model.fails("out of tea");
    link.turn(json!({"text": "one"})).await.assert_failed("", Code::ProviderFailed, &["out of tea"]);
    link.turn(json!({"text": "two"})).await.assert_failed("", Code::ProviderFailed, &["no step left"]);
    assert_eq!(last_shown(&model), "two");
    assert_eq!(link.ask(INFERENCE, "status.get", Value::Null).await["ok"], true);
}

struct Parrot;

#[actor]
impl Parrot {
    #[op(write, open)]
    fn complete(&self, Completion { messages, .. }: Completion) -> Streamed<Chosen, Activity> {
        let text = messages.last().unwrap().text.to_uppercase();
        Streamed::new(
            Chosen { model: "host/parrot".into(), ..Chosen::default() },
            stream::iter([Ok(Activity::Token { text })]),
        )
    }
}

#[tokio::test]
async fn a_system_actor_is_replaced_by_mounting_another() {
    let (app, _, link) = host(App::builder()).await;
    app.bus().mount(INFERENCE, || Parrot).system().replace().await.unwrap();
    let session = link.begin("hello").await;
    assert_eq!(link.dialogue(&session).await, ["user: hello", "complete: HELLO"]);
}

#[tokio::test]
async fn an_error_outlasts_the_chatter_after_it_and_reaches_the_model() {
    let ((app, model, link), logs) = (host(App::builder()).await, RecentLogs::default());
    logs.mount(&app.bus(), "shop.logs").await.unwrap();
    tracing::subscriber::with_default(
        tracing_subscriber::registry().with(logs.layer(tracing::Level::INFO)),
        || {
            tracing::info_span!("checkout", order = 17)
                .in_scope(|| tracing::error!(password = "hunter2hunter2", "card declined"));
            (0..3000).for_each(|number| tracing::info!("tick {number}"));
            tracing::debug!("too fine");
        },
    );
    let search = async |query| link.ask("shop.logs", "search", query).await.as_array().unwrap().clone();
    assert_eq!(search(json!({"limit": 9999})).await.len(), 2001);
    assert_mentions(search(json!({"limit": 1})).await[0].as_str().unwrap(), &["tick 2999"]);
    assert_eq!(search(json!({"text": "DECLINED checkout"})).await.len(), 1);

    model.says("The card was declined.");
    link.turn(json!({"text": "Why did that fail?", "target": "shop.logs"})).await;
    assert_mentions(&last_shown(&model), &["ERROR", "checkout{order=17}", "card declined"]);
    assert!(!last_shown(&model).contains("hunter2"));
}
