//! The ops that a turn may reach, and the tools that stand for them in one step.

use std::{sync::Arc, time::Duration};

use mountbus_protocol::{
    Mount, Pattern,
    builtin::OpDescription,
    tools::{Tool, ToolCall},
};
use mountbus_runtime::{Bus, Code, Error, OpSummary, Result};
use serde_json::Value;

use super::{arguments, names::tool_name, search, standing};
use crate::{
    agents::history::is_agent,
    approvals::review::restricts,
    config::{Settings, settings_in_force},
};

/// Past this many ops, the model is given tools to search them.
const MAX_OFFERED: usize = 64;
const MAX_DESCRIPTION_CHARS: usize = 1000;
/// For a server that has only just been started.
const START_PATIENCE: Duration = Duration::from_secs(10);

#[derive(Clone)]
pub struct Reach {
    /// An agent's own mount offers it nothing.
    target: Option<Mount>,
    patterns: Vec<Pattern>,
    settings: Arc<Settings>,
}

pub struct Toolbox {
    pub reach: Reach,
    /// The first of the tools stand for these, in the same order.
    offered: Vec<OpSummary>,
    pub tools: Vec<Arc<Tool>>,
    /// Mounts whose ops are missing because they have not started yet.
    pub late: Vec<Mount>,
}

/// What a call comes to.
pub enum Plan {
    Search(Value),
    Op { summary: OpSummary, payload: Value },
}

impl Reach {
    pub async fn now(bus: &Bus, target: &Mount) -> Result<Self> {
        let settings = settings_in_force(bus).await?;
        let patterns = standing::patterns(bus, &settings, target).await;
        Ok(Self { target: (!is_agent(target)).then(|| target.clone()), patterns, settings })
    }

    pub fn is_in_target(&self, mount: &Mount) -> bool {
        self.target.as_ref().is_some_and(|target| mount.is_within(target))
    }

    pub fn holds(&self, mount: &Mount, op: &str) -> bool {
        self.is_in_target(mount) || self.patterns.iter().any(|pattern| pattern.matches(mount, op))
    }

    /// Up to `limit` from the target and from each pattern, without those that policy forbids.
    pub fn ops(&self, bus: &Bus, limit: usize, wanted: impl Fn(&Mount) -> bool) -> Vec<OpSummary> {
        let (patterns, never) = (&self.patterns, &self.settings.approvals.never);
        let allowed = |mount: &Mount, op: &str| wanted(mount) && !restricts(never, mount, op);
        let mut ops =
            self.target.as_ref().map(|target| bus.ops(Some(target), allowed, limit)).unwrap_or_default();
        for (place, pattern) in patterns.iter().enumerate() {
            let is_new = |mount: &Mount, op: &str| {
                !self.is_in_target(mount)
                    && patterns.iter().position(|first| first.matches(mount, op)) == Some(place)
            };
            ops.extend(bus.ops(
                pattern.root().as_ref(),
                |mount, op| is_new(mount, op) && allowed(mount, op),
                limit,
            ));
        }
        ops
    }
}

impl Toolbox {
    pub async fn gather(bus: &Bus, target: &Mount) -> Result<Self> {
        let reach = Reach::now(bus, target).await?;
        let within = reach.clone();
        let is_wanted = move |mount: &Mount| {
            within.is_in_target(mount) || within.patterns.iter().any(|pattern| pattern.matches_mount(mount))
        };
        let late = bus.until_declared(is_wanted, START_PATIENCE).await;

        let mut ops = reach.ops(bus, MAX_OFFERED + 1, |_| true);
        let is_many = ops.len() > MAX_OFFERED;
        if is_many {
            let is_own = |op: &OpSummary| op.mount == *target;
            let own_fit = !ops.get(MAX_OFFERED).is_some_and(is_own);
            ops.retain(|op| own_fit && is_own(op));
        }
        let described = ops
            .into_iter()
            .filter_map(|op| Some((tool(&op.mount, &*bus.describe(&op.mount, &op.name).ok()?), op)));
        let (mut tools, offered): (Vec<_>, _) = described.unzip();
        if is_many {
            tools.extend(search::tools());
        }
        Ok(Self { reach, offered, tools, late })
    }

    pub fn settings(&self) -> &Settings {
        &self.reach.settings
    }

    /// Notes on the call which op its name stands for.
    pub fn label(&self, call: &mut ToolCall) {
        if call.by_provider {
            return;
        }

        let place = self.tools.iter().position(|tool| tool.name == call.name);
        (call.mount, call.op) = match place.and_then(|place| self.offered.get(place)) {
            Some(op) => Some((op.mount.clone(), op.name.to_string())),
            None if call.name == search::CALL => search::named_op(&call.arguments),
            None => None,
        }
        .unzip();
    }

    pub fn plan(&self, bus: &Bus, call: &ToolCall) -> Result<Plan> {
        let (Some(mount), Some(op)) = (&call.mount, &call.op) else {
            return match &*call.name {
                search::SEARCH => Ok(Plan::Search(call.arguments.clone())),
                search::CALL => {
                    Err(Error::new(Code::BadPayload, "give the `mount` and the `op` that a search has found"))
                }
                _ => Err(self.unknown(&call.name)),
            };
        };
        let is_it = |found: &Mount, name: &str| found == mount && name == op;
        let summary = (call.by_provider || self.reach.holds(mount, op))
            .then(|| bus.ops(Some(mount), is_it, 1).pop())
            .flatten();
        let summary = summary.ok_or_else(|| {
            Error::new(
                Code::NoSuchOp,
                format_args!("there is no op `{op:.100}` on {mount} that this chat may use"),
            )
        })?;
        let arguments = if call.name == search::CALL {
            search::arguments(&call.arguments)
        } else {
            call.arguments.clone()
        };
        Ok(Plan::Op { summary, payload: arguments::payload(&*bus.describe(mount, op)?, &arguments)? })
    }

    fn unknown(&self, name: &str) -> Error {
        let known: Vec<_> = self.tools.iter().map(|tool| &*tool.name).collect();
        let advice = if known.is_empty() {
            "this chat has none".into()
        } else {
            format!("there are {}", known.join(", "))
        };
        Error::new(Code::NoSuchOp, format_args!("there is no tool `{name:.100}`; {advice}"))
    }
}

fn tool(mount: &Mount, op: &OpDescription) -> Arc<Tool> {
    Arc::new(Tool {
        name: tool_name(mount, &op.name),
        description: format!("{:.MAX_DESCRIPTION_CHARS$}", format!("On {mount}. {}", op.description).trim()),
        parameters: arguments::parameters(op),
    })
}
