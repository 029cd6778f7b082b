//! Whether the ops that a task names are there, and may be called.

use mountbus_protocol::{
    Effect, Mount, Pattern,
    builtin::{INTROSPECT, OpDescription},
    cluster::on_its_node,
    mcp,
};
use mountbus_runtime::{Bus, Code, Error, Result};

use super::template;
use crate::{
    agents::arguments,
    config::{
        Settings,
        tasks::{Action, Address, Fault, Task, agent_mount},
    },
};

/// What a background agent is offered.
pub const QUIET_OPS: [&str; 3] = ["system.runs:send_message", "system.runs:chats", "system.runs:read_chat"];
const OTHER_SYSTEM_OPS: [&str; 3] = ["system.inbox:raise", "system.mounts", "system.inference:usage.get"];

pub struct Found {
    pub effect: Effect,
    /// It sends its arguments out of the process.
    pub external: bool,
}

/// The other system ops would lead a run to other agents' chats, to the settings, or to more runs.
pub fn open_to_runs(mount: &Mount, op: &str) -> Result<()> {
    let mut open =
        QUIET_OPS.iter().chain(&OTHER_SYSTEM_OPS).filter_map(|pattern| pattern.parse::<Pattern>().ok());
    let is_system = on_its_node(mount).as_ref().unwrap_or(mount).is_within("system");
    if !is_system || open.any(|pattern| pattern.matches(mount, op)) {
        return Ok(());
    }
    let open = [QUIET_OPS, OTHER_SYSTEM_OPS].concat().join(", ");
    Err(Error::new(Code::Forbidden, format_args!("of the system mounts, a run may call only {open}")))
}

fn is_for_runs(op: &OpDescription) -> bool {
    !op.people_only && !op.name.starts_with('$')
}

pub async fn op(bus: &Bus, Address { mount, op }: &Address) -> Result<Found> {
    open_to_runs(mount, op)?;
    let about = bus.ask(mount, INTROSPECT, ()).await?;
    let found = about.ops.iter().find(|found| found.name == *op && is_for_runs(found));
    found.map(|found| Found { effect: found.effect, external: about.external }).ok_or_else(|| {
        Error::new(Code::NoSuchOp, format_args!("{mount} has no op `{op:.80}` that this run may call"))
    })
}

/// Before a start: the mounts may have come and gone since the task was saved, and the caller has its own rights.
pub async fn can_run(bus: &Bus, name: &str, task: &Task) -> Result<()> {
    let is_permitted = |action: &Action| match action {
        Action::Call { call, .. } => bus.caller().may(&call.mount, &call.op, Effect::Read),
        Action::Ask { agent, .. } => agent
            .as_ref()
            .or(task.agent.as_ref())
            .and_then(|name| agent_mount(name))
            .is_none_or(|agent| bus.caller().reaches(&agent)),
        Action::Gate { .. } | Action::Link { .. } => true,
    };
    if !task.steps.iter().all(|step| is_permitted(&step.action)) {
        return Err(Error::new(
            Code::Forbidden,
            format_args!("the task {name} needs wider rights than yours"),
        ));
    }
    for (place, step) in task.steps.iter().enumerate() {
        if let Action::Call { call, .. } = &step.action
            && let Err(error) = op(bus, call).await
        {
            let (key, why) = step.fault(name, place, &error);
            return Err(Error::new(Code::BadConfig, format_args!("`{key}`: {why}")));
        }
    }
    Ok(())
}

/// When settings are saved. A task that is unchanged passes, so that a mount which is away blocks no other edit.
pub fn saved(bus: &Bus, in_force: &Settings, edited: &Settings) -> Result<(), Fault> {
    let changed = edited.tasks.iter().filter(|(name, task)| in_force.tasks.get(*name) != Some(task));
    for (name, task) in changed {
        for (place, step) in task.steps.iter().enumerate() {
            if let Action::Call { call, with } = &step.action {
                call_fits(bus, edited, call, with).map_err(|error| step.fault(name, place, error))?;
            }
        }
    }
    Ok(())
}

fn call_fits(bus: &Bus, edited: &Settings, call: &Address, with: &serde_json::Value) -> Result<()> {
    let Address { mount, op } = call;
    open_to_runs(mount, op)?;
    let described = match bus.describe(mount, op) {
        // Its ops are known only once it has started.
        Err(error)
            if error.retryable
                || error.code == Code::NoSuchMount && (bus.is_served(mount) || is_set_up(edited, mount)) =>
        {
            return Ok(());
        }
        described => described?,
    };
    if !is_for_runs(&described) {
        return Err(Error::new(Code::Forbidden, format_args!("only a person may call `{op}`")));
    }
    let is_literal = template::texts(with).into_iter().flat_map(template::references).next().is_none();
    if is_literal { arguments::check(&described, with) } else { Ok(()) }
}

fn is_set_up(settings: &Settings, mount: &Mount) -> bool {
    settings.mcp.keys().any(|name| mcp::mount(name) == *mount)
        || [("host.files", settings.host.files.enabled), ("host.shell", settings.host.shell.enabled)]
            .contains(&(mount, true))
}
