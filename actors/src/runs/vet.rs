//! Looks at a model's call before any card does. So nobody is asked to allow what would be refused, and a card names
//! the run that it is about.

use mountbus_protocol::{
    Mount, Op,
    runs::{CONTROL, Control, MOUNT, START, Which},
};
use mountbus_runtime::{Bus, Call, Code, Error, OpSummary, Result};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{book::Book, check, control, project, select, start};

const VET: Op<Proposed, Value> = Op::new("vet");

#[derive(Serialize, Deserialize)]
pub struct Proposed {
    op: String,
    payload: Value,
    /// What the chat is aimed at.
    target: Mount,
}

/// Returns the payload to go on with.
pub async fn vetted(bus: &Bus, op: &OpSummary, payload: Value, target: &Mount) -> Result<Value> {
    if bus.caller().run.is_some() {
        check::open_to_runs(&op.mount, &op.name)?;
    } else if *op.mount == *MOUNT {
        return bus
            .ask(MOUNT, VET, Proposed { op: op.name.to_string(), payload, target: target.clone() })
            .await;
    }
    Ok(payload)
}

pub async fn vet(book: &Book, Proposed { op, payload, target }: Proposed, call: &Call) -> Result<Value> {
    let unfit = |cause| Error::new(Code::BadPayload, cause);
    if op == START.name {
        start::admit(call.bus(), Deserialize::deserialize(&payload).map_err(unfit)?).await?;
    } else if op == CONTROL.name {
        let mut control = Control::deserialize(&payload).map_err(unfit)?;
        project::of_chat(call.caller())?;
        let aimed_at = target.strip_prefix(MOUNT).and_then(|beneath| beneath.split('.').nth(1));
        if control.run.run_id.is_none() && control.run.task.is_none() {
            control.run.run_id = aimed_at.map(String::from);
        }
        let run = &select::to_control(book, call.caller(), &control.run, control.action)?.record().run;
        control::check(run, control.action)?;
        control.run = Which { run_id: Some(run.run_id.clone()), task: Some(run.task.clone()) };
        return Ok(json!(control));
    }
    Ok(payload)
}
