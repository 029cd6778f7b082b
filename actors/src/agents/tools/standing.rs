//! The ops that every chat is offered, whatever its target.

use std::time::Duration;

use mountbus_protocol::{Mount, Pattern, memory};
use mountbus_runtime::Bus;

use crate::{agents::history::agent_of, config::Settings, memory::ops::IN_USE, runs::check::QUIET_OPS};

/// The turn has waited for memory once already.
const PATIENCE: Duration = Duration::from_millis(250);

pub async fn patterns(bus: &Bus, settings: &Settings, target: &Mount) -> Vec<Pattern> {
    // A run's agent is in no chat.
    let system =
        if bus.caller().run.is_some() { QUIET_OPS.into() } else { in_use(bus, settings, target).await };
    let system = system.into_iter().map(|pattern| pattern.parse().expect("a valid pattern"));
    system.chain(settings.granted_to(&agent_of(target)).cloned()).collect()
}

/// A system op is offered only while its feature is in use, since a model that cannot call tools is better off
/// with none.
async fn in_use(bus: &Bus, settings: &Settings, target: &Mount) -> Vec<&'static str> {
    let keeps_notes =
        bus.within(PATIENCE).ask(memory::MOUNT, IN_USE, ()).await.is_ok_and(|memory| memory.at_all);
    let has_topics = settings.topics.agents.contains(target);
    let has_tasks = !settings.tasks.is_empty();
    let has_work = has_tasks || !settings.agents.is_empty();
    let system: [(bool, &str); _] = [
        (keeps_notes, "system.memory:propose"),
        (has_topics, "system.topics"),
        (has_work, "system.roster:list"),
        (has_work, "system.runs:tasks"),
        (has_work, "system.runs:start"),
        (has_work, "system.runs:progress"),
        (has_tasks, "system.runs:control"),
        (has_work, "system.plans:definitions"),
        (has_work, "system.plans:propose"),
        (has_work, "system.plans:change"),
    ];
    system.into_iter().filter_map(|(is_in_use, pattern)| is_in_use.then_some(pattern)).collect()
}
