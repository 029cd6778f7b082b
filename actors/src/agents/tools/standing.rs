//! The ops that every chat is offered, whatever its target.

use mountbus_protocol::{Mount, Pattern};

use crate::config::Settings;

/// A system op is offered only while its feature is in use, since a model that cannot call tools is better off
/// with none.
pub fn patterns(settings: &Settings, agent: &Mount) -> Vec<Pattern> {
    let system: [(bool, &str); _] = [(!settings.agents.is_empty(), "system.roster:list")];
    let in_use = system.into_iter().filter(|(is_in_use, _)| *is_in_use);
    let system = in_use.map(|(_, pattern)| pattern.parse().expect("a valid pattern"));
    system.chain(settings.granted_to(agent).cloned()).collect()
}
