//! What the model is shown of the target.

use std::time::Duration;

use mountbus_protocol::{
    Activity, Mount, agents,
    builtin::{PING, SNAPSHOT},
};
use mountbus_runtime::{Bus, Error, Result};
use serde_json::{
    Value,
    value::{RawValue, to_raw_value},
};

use super::{history::is_agent, turn::Turn};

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
        return from_client.as_ref().map(to_raw_value).transpose().map_err(Error::failed);
    }
    let tree = bus.within(PATIENCE).ask(target, SNAPSHOT, ()).await?.snapshot_tree;
    if let Some(cause) = &tree.unavailable {
        turn.feed.add(Activity::notice(format!(
            "The model was shown only the description and counters of {target}, not its state: {cause}"
        )));
    }
    to_raw_value(&tree).map(Some).map_err(Error::failed)
}
