//! Actors that a factory mounts when they are called.

use std::{collections::HashMap, sync::Arc, time::Duration};

use futures::future::try_join_all;
use mountbus::{
    App, Bus, Caller, Code, Error, OnDemand, Runtime, Scope, actor,
    protocol::{Effect, access::Rights, mounts::List},
};
use mountbus_tests::{Gate, Link, eventually};
use parking_lot::Mutex;
use serde_json::{Value, json};

use crate::embedding::{host, last_shown};

/// Where orders are kept while they are not mounted.
#[derive(Clone, Default)]
struct Database {
    notes: Arc<Mutex<HashMap<String, u32>>>,
    loaded: Arc<Mutex<Vec<String>>>,
    may_save: Gate,
}

struct Order {
    id: String,
    notes: u32,
    database: Database,
}

#[actor]
impl Order {
    #[op(write)]
    fn note(&mut self) -> u32 {
        self.notes += 1;
        self.notes
    }

    #[snapshot]
    fn overview(&self) -> String {
        format!("order {} has {} notes", self.id, self.notes)
    }

    #[on_stop]
    async fn save(&mut self) {
        self.database.may_save.opened().await;
        self.database.notes.lock().insert(self.id.clone(), self.notes);
    }
}

impl Database {
    fn quick() -> Self {
        let database = Self::default();
        database.may_save.open();
        database
    }

    fn serve(&self, bus: &Bus) -> OnDemand {
        let database = self.clone();
        bus.mount_on_demand("Shop.Orders.*", move |id: String, scope: Scope| {
            let database = database.clone();
            async move {
                database.loaded.lock().push(id.clone());
                id.parse::<u32>().map_err(|_| Error::new(Code::NoSuchMount, "there is no such order"))?;
                scope.bus().expose(&format!("{}.lines", scope.mount())).value(["a kettle"]).await?;
                let notes = database.notes.lock().get(&id).copied().unwrap_or(0);
                Ok(Order { id, notes, database })
            }
        })
    }
}

fn mounted(bus: &Bus) -> Vec<String> {
    let page = bus.mounts(List { under: "shop".parse().ok(), ..List::default() });
    page.mounts
        .iter()
        .map(|entry| entry.mount.to_string())
        .filter(|mount| !mount.ends_with("lines"))
        .collect()
}

fn note(bus: &Bus, id: &str) -> impl Future<Output = mountbus::Result<u32>> + use<> {
    bus.ask(&format!("shop.orders.{id}"), "note", ())
}

#[tokio::test]
async fn the_first_calls_start_one_actor_and_keep_their_order() {
    let (runtime, database) = (Runtime::start().unwrap(), Database::quick());
    let bus = runtime.bus();
    database.serve(&bus).await.unwrap();
    assert_eq!(try_join_all((0..4).map(|_| note(&bus, "7"))).await.unwrap(), [1, 2, 3, 4]);
    assert_eq!(*database.loaded.lock(), ["7"]);

    let link = Link::direct(bus.clone());
    let beneath = link.ask("/Shop/Orders/8/Lines", "$snapshot", Value::Null).await;
    assert_eq!(beneath["snapshotTree"]["state"], json!(["a kettle"]));
    assert_eq!(link.refusal("shop.orders.8.other", "$ping", Value::Null).await.code, Code::NoSuchMount);
    assert_eq!(database.serve(&bus).await.unwrap_err().code, Code::AlreadyMounted);

    bus.unmount("shop.orders").await.unwrap();
    assert_eq!(note(&bus, "7").await.unwrap_err().code, Code::NoSuchMount);
}

#[tokio::test]
async fn a_factory_may_refuse_and_is_not_run_for_a_caller_without_rights() {
    let (runtime, database) = (Runtime::start().unwrap(), Database::quick());
    database.serve(&runtime.bus()).await.unwrap();
    let rights =
        Rights { mounts: vec!["other.*".parse().unwrap()], effect: Effect::Write, may_mount: Vec::new() };
    let narrow = runtime.bus().with_caller(Caller::user("narrow").limited_to(rights));
    assert_eq!(note(&narrow, "7").await.unwrap_err().code, Code::NoSuchMount);
    assert!(database.loaded.lock().is_empty());

    for op in ["note", "$ping", "$introspect", "$snapshot", "$subscribe"] {
        let mount = format!("shop.orders.no-{}", op.trim_start_matches('$'));
        let refusal = Link::direct(runtime.bus()).refusal(&mount, op, Value::Null).await;
        assert_eq!((refusal.code, &*refusal.message), (Code::NoSuchMount, "there is no such order"), "{op}");
    }
}

#[tokio::test]
async fn an_idle_actor_is_evicted_and_its_successor_loads_what_it_saved() {
    let (runtime, database) = (Runtime::start().unwrap(), Database::default());
    let bus = runtime.bus();
    database.serve(&bus).idle(Duration::from_millis(200)).await.unwrap();
    let _watching = bus.subscribe::<Value>("shop.orders.1").await.unwrap();
    assert_eq!(note(&bus, "7").await.unwrap(), 1);
    eventually("the eviction", async || mounted(&bus) == ["shop.orders.1"]).await;

    let next = note(&bus, "7");
    bus.ask::<_, Value, _>("shop.orders.2", "$ping", ()).await.unwrap();
    database.may_save.open();
    assert_eq!(next.await.unwrap(), 2);
    runtime.shutdown().await;
    assert_eq!(database.notes.lock()["7"], 2);
}

#[tokio::test]
async fn no_call_is_lost_while_actors_make_room_for_each_other() {
    let (runtime, database) = (Runtime::start().unwrap(), Database::quick());
    let bus = runtime.bus();
    database.serve(&bus).at_most(3).await.unwrap();
    for round in 1..=10 {
        for id in 0..8 {
            assert_eq!(note(&bus, &id.to_string()).await.unwrap(), round);
            assert!(mounted(&bus).len() <= 3);
        }
    }
    let watched = ["1", "2", "3"].map(async |id| bus.subscribe::<Value>(&format!("shop.orders.{id}")).await);
    let _watching = try_join_all(watched).await.unwrap();
    assert_eq!(note(&bus, "4").await.unwrap_err().code, Code::Overloaded);
}

#[tokio::test]
async fn a_chat_has_the_snapshot_and_the_tools_of_an_actor_that_is_evicted_meanwhile() {
    let ((app, model, link), database) = (host(App::builder()).await, Database::quick());
    database.serve(&app.bus()).idle(Duration::from_millis(200)).await.unwrap();
    model.calls("shop.orders.7", "note", ()).says("Noted.");
    let mut turn = link.prompt(json!({"text": "Add a note", "target": "shop.orders.7"})).await;
    let card = turn.next_of("approval").await;
    assert!(last_shown(&model).contains("order 7 has 0 notes"));
    eventually("the eviction", async || mounted(&app.bus()).is_empty()).await;

    link.ask("system.approvals", "answer", json!({"approvalId": card["approvalId"], "decision": "once"}))
        .await;
    assert_eq!(turn.next_of("tool_result").await["output"], "1");
    assert_eq!(turn.outcome().await.text, "Noted.");
}
