//! The ops that every chat is offered, whatever its target.

use std::time::Duration;

use mountbus_protocol::{Mount, Pattern, memory};
use mountbus_runtime::Bus;

use crate::{agents::history::agent_of, config::Settings, memory::ops::IN_USE};

/// The turn has waited for memory once already.
const PATIENCE: Duration = Duration::from_millis(250);

/// A system op is offered only while its feature is in use, since a model that cannot call tools is better off
/// with none.
pub async fn patterns(bus: &Bus, settings: &Settings, target: &Mount) -> Vec<Pattern> {
    let keeps_notes =
        bus.within(PATIENCE).ask(memory::MOUNT, IN_USE, ()).await.is_ok_and(|memory| memory.at_all);
    let has_topics = settings.topics.agents.contains(target);
    let system: [(bool, &str); _] = [
        (keeps_notes, "system.memory:propose"),
        (has_topics, "system.topics"),
        (!settings.agents.is_empty(), "system.roster:list"),
    ];
    let in_use = system.into_iter().filter(|(is_in_use, _)| *is_in_use);
    let system = in_use.map(|(_, pattern)| pattern.parse().expect("a valid pattern"));
    system.chain(settings.granted_to(&agent_of(target)).cloned()).collect()
}
