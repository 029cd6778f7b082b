//! Makes one call. It goes in as a frame, so a model reaches no more than a link does.

use std::time::Duration;

use futures::StreamExt;
use mountbus_protocol::{
    Activity, Answer, Request, RequestId,
    approvals::{self, Audited},
    builtin::{CANCEL, Select},
};
use mountbus_runtime::{Answers, Bus, Caller, Code, Error, Origin, Result};
use serde::Serialize;
use serde_json::{
    Value, json,
    value::{RawValue, to_raw_value},
};
use tokio::{
    sync::oneshot,
    time::{Instant, timeout_at},
};
use tracing::Instrument;

use super::output::MAX_KEPT_BYTES;
use crate::approvals::ops::{NOTE, Subject};

/// How long an op that answers with a stream is listened to.
const STREAM_PATIENCE: Duration = Duration::from_secs(30);

/// Dropping the future cancels the call. A write goes on, and how it ends still reaches the audit log.
pub async fn invoke(bus: &Bus, subject: Subject, payload: Value) -> Result<Box<RawValue>> {
    let Subject { turn: turn_id, mount, op, approval_id, .. } = subject.clone();
    let origin = Some(Origin { turn_id, mount, op, approval_id }.into());
    let (bus, (mut outcome, heard)) =
        (bus.with_caller(Caller { origin, ..bus.caller().clone() }), oneshot::channel());
    let call = async move {
        let id = RequestId::from(&*uuid::Uuid::new_v4().to_string());
        let mut answer = std::pin::pin!(gather(send(&bus, &id, &subject.mount, &subject.op, payload)));
        let answer = tokio::select! {
            answer = &mut answer => answer,
            () = outcome.closed() => {
                let select = Select { request_id: Some(id), ..Select::default() };
                _ = bus.ask(&subject.mount, CANCEL, select).await;
                answer.await
            }
        };
        let event = answer.as_ref().map_or_else(|error| Audited::Failed(error.code), |_| Audited::Succeeded);
        _ = bus.tell(approvals::MOUNT, NOTE.name, (subject, event));
        _ = outcome.send(answer);
    };
    tokio::spawn(call.in_current_span());
    heard.await.unwrap_or_else(|_| {
        Err(Error::new(Code::Unavailable, "the call was lost, and its outcome is unknown"))
    })
}

fn send(bus: &Bus, id: &RequestId, to: &str, op: &str, payload: impl Serialize) -> Answers {
    let payload = to_raw_value(&payload).ok();
    let request = Request { id: id.clone(), to: to.into(), op: op.into(), payload, deadline_ms: None };
    bus.receive(&serde_json::to_vec(&request).expect("a frame has only string keys"))
}

async fn gather(mut answers: Answers) -> Result<Box<RawValue>> {
    let parse =
        |frame: Option<String>| Ok(Answer::parse(&frame.unwrap_or_default()).map_err(Error::failed)?.1);
    let ack = match parse(answers.next().await)? {
        Answer::Reply(reply) => return Ok(reply),
        Answer::Error(error) => return Err(error),
        Answer::Ack(ack) => ack,
        Answer::Activity(_) => unreachable!("a stream starts with its `$ack`"),
    };
    let (deadline, mut items, mut bytes, mut ending) =
        (Instant::now() + STREAM_PATIENCE, Vec::new(), 0, None);
    while ending.is_none()
        && bytes < MAX_KEPT_BYTES
        && let Ok(frame) = timeout_at(deadline, answers.next()).await
    {
        bytes += frame.as_ref().map_or(0, String::len);
        let Answer::Activity(next) = parse(frame)? else { break };
        match next.activity {
            Activity::Done(done) => ending = Some(done),
            Activity::Item { value } => items.push(value),
            other => items.push(json!(other)),
        }
    }
    let done = ending.map_or_else(|| json!("not yet: the stream was left here"), |ending| json!(ending));
    to_raw_value(&json!({"ack": ack, "items": items, "done": done})).map_err(Error::failed)
}
