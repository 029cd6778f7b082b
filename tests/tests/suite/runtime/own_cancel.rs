//! An actor that has a `$cancel` op of its own.

use mountbus::{
    Call, Runtime, actor,
    protocol::builtin::{Cancelled, Select},
};
use mountbus_tests::Link;
use serde_json::json;

use super::probe::Log;

struct Jobs(Log);

#[actor]
impl Jobs {
    /// Holds the thread, so that the calls after it queue up.
    #[op(write)]
    fn block(&self) {
        self.0.block();
    }

    #[op(write)]
    fn start(&self, call: &Call) {
        self.0.note(format!("started {}", call.request_id().unwrap()));
    }

    #[op(write, name = "$cancel")]
    fn cancel(&self, select: Select) -> Cancelled {
        self.0.note(format!("cancelled {}", select.request_id.unwrap()));
        Cancelled { cancelled: true }
    }
}

#[tokio::test]
async fn it_neither_overtakes_nor_withdraws_the_call_that_it_is_for() {
    let (runtime, log) = (Runtime::start().unwrap(), Log::default());
    let (link, kept) = (Link::direct(runtime.bus()), log.clone());
    runtime.bus().mount("jobs", move || Jobs(kept.clone())).await.unwrap();
    runtime.bus().tell("jobs", "block", ()).unwrap();
    log.until("blocking").await;
    let start = link.send_as("a", "jobs", "start", json!(null)).await;
    let cancel = link.send("jobs", "$cancel", json!({"requestId": "a"})).await;
    log.unblock();
    assert_eq!((start.reply().await, cancel.reply().await), (json!(null), json!({"cancelled": true})));
    assert_eq!(log.lines(), ["blocking", r#"started "a""#, r#"cancelled "a""#]);
}
