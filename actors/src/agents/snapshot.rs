//! What the model is shown of the target.

use std::time::Duration;

use mountbus_protocol::{
    Activity, Mount, agents,
    builtin::{PING, SNAPSHOT},
    config,
};
use mountbus_runtime::{Bus, Error, Result};
use serde::Serialize;
use serde_json::{
    Value,
    value::{RawValue, to_raw_value},
};

use super::{history::is_agent, turn::Turn};
use crate::{config::SECRETS, off_thread, redaction::Redactor};

const PATIENCE: Duration = Duration::from_secs(1);

/// Fails if nothing is mounted at the target.
pub async fn take(
    bus: &Bus,
    target: &Mount,
    from_client: Option<Value>,
    turn: &Turn,
) -> Result<Option<Box<RawValue>>> {
    if is_agent(target) || from_client.is_some() {
        if **target != *agents::MOUNT {
            bus.ask(target, PING, ()).await?;
        }
        return match from_client {
            // It may be as large as a frame.
            Some(tree) => {
                let redactor = Redactor(bus.ask(config::MOUNT, SECRETS, ()).await?);
                off_thread(move || redacted(&redactor, &tree)).await.map(Some)
            }
            None => Ok(None),
        };
    }
    let tree = bus.within(PATIENCE).ask(target, SNAPSHOT, ()).await?.snapshot_tree;
    if let Some(cause) = &tree.unavailable {
        turn.feed.add(Activity::notice(format!(
            "The model was shown only the description and counters of {target}, not its state: {cause}"
        )));
    }
    redacted(&Redactor(bus.ask(config::MOUNT, SECRETS, ()).await?), &tree).map(Some)
}

fn redacted(redactor: &Redactor, tree: &impl Serialize) -> Result<Box<RawValue>> {
    let mut value = serde_json::to_value(tree).map_err(Error::failed)?;
    // A `Value` would round the longest numbers.
    if redactor.json(&mut value) { to_raw_value(&value) } else { to_raw_value(tree) }.map_err(Error::failed)
}
