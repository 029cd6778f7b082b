//! `system.runs` carries tasks out, a step at a time. Its events are [`Change`]s.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{Effect, Mount, Op, SessionId, TurnId, display::display_as_serialised};

pub const MOUNT: &str = "system.runs";

pub const TASKS: Op<(), Tasks> = Op::new("tasks");
pub const START: Op<Start, Run> = Op::new("start");
pub const PROGRESS: Op<Which, Run> = Op::new("progress");
pub const LIST: Op<List, Page> = Op::new("list");
pub const CONTROL: Op<Control, Run> = Op::new("control");
pub const GATES: Op<List, Gates> = Op::new("gates");
pub const NOTE: Op<Note, Gate> = Op::new("note");
pub const DECIDE: Op<Decide, Gate> = Op::new("decide");

/// One carrying out of a task. It holds nothing of an agent's reasoning.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Run {
    /// Its mount is `system.runs.ID`, and a step's is `system.runs.ID.STEP`.
    pub run_id: String,
    pub task: String,
    pub project: String,
    pub agent: Mount,
    pub state: State,
    /// One line: the step that it is at, or how it ended.
    pub summary: String,
    pub started_at: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ended_at: Option<u64>,
    /// The turn of the chat that started it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub turn_id: Option<TurnId>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub scheduled: bool,
    pub input: Map<String, Value>,
    pub steps: Vec<Step>,
    /// The oldest first. Only the last can be waiting.
    pub gates: Vec<Gate>,
    pub links: Vec<Link>,
    /// How many messages it has sent to the user.
    pub messages: u32,
    pub controls: Vec<Controlled>,
    /// The controls that it takes now.
    pub actions: Vec<Action>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "RunState")]
pub enum State {
    Running,
    /// At a gate.
    Waiting,
    Paused,
    /// Its project is paused, and it goes on when that does.
    Held,
    /// A step may or may not have had its effect, and a person must say which.
    Unknown,
    Failed,
    Stopped,
    Complete,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "RunStep")]
pub struct Step {
    pub name: String,
    pub state: StepState,
    /// The start of what it gave, or why it failed. It is redacted.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub evidence: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum StepState {
    Pending,
    /// The run's own state says how it stands.
    Current,
    Done,
    Skipped,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "RunLink")]
pub struct Link {
    pub title: String,
    /// A web or mail address, or one within the chat page, which starts with `?`.
    pub url: String,
}

/// A decision that a run needs from a person.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Gate {
    /// The run's id, a dot and a number.
    pub gate_id: String,
    pub run_id: String,
    pub task: String,
    pub project: String,
    pub step: String,
    pub question: String,
    /// What an approval lets run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub call: Option<GatedCall>,
    pub note: String,
    pub asked_at: u64,
    /// It is absent while the gate waits.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub outcome: Option<Outcome>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct GatedCall {
    pub mount: Mount,
    pub op: String,
    pub arguments: Value,
    pub effect: Effect,
    /// Whose link serves the mount, if one does. An approval does not pass to another's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub owner: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "GateOutcome")]
pub enum Outcome {
    Approved,
    Rejected,
    /// Its run was stopped first.
    Withdrawn,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "RunAction")]
pub enum Action {
    Pause,
    Resume,
    Stop,
    Retry,
    Skip,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Controlled {
    pub action: Action,
    pub at: u64,
    /// The card on which the user confirmed it, if it was asked for in a chat.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub approval_id: Option<String>,
    /// That card's turn.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub turn_id: Option<TurnId>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Tasks {
    pub tasks: Vec<Task>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Task {
    pub name: String,
    pub description: String,
    pub agent: Mount,
    /// What `start` must be given, and what each means.
    pub inputs: BTreeMap<String, String>,
    pub steps: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub schedule: Option<String>,
    /// Why it cannot start now.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub problem: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "StartRun")]
pub struct Start {
    pub task: String,
    /// A value for each of the task's inputs.
    #[serde(default)]
    pub input: Map<String, Value>,
    /// In a chat, leave it out: the run is in the chat's project.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub project: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "WhichRun")]
pub struct Which {
    /// The run's id, or its last 8 characters. Leave it out unless the user has made clear which run they mean.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub run_id: Option<String>,
    /// The task that it is a run of.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub task: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "ControlRun")]
pub struct Control {
    /// `retry` and `skip` recover a run whose step has failed, or has an unknown outcome.
    pub action: Action,
    #[serde(flatten)]
    pub run: Which,
    /// With `skip`: what later steps take as the skipped one's result.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub output: Option<Value>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "ListRuns")]
pub struct List {
    pub project: Option<String>,
    /// Only what this chat has started.
    pub session_id: Option<SessionId>,
    /// The `next` of the page before.
    pub cursor: Option<String>,
    /// At most 1,000; by default 50.
    pub limit: Option<usize>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "RunPage")]
pub struct Page {
    /// The newest first.
    pub runs: Vec<Run>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Gates {
    /// Those that wait, the newest run's first.
    pub gates: Vec<Gate>,
    /// How many wait, on all pages.
    pub waiting: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "GateNote")]
pub struct Note {
    pub gate_id: String,
    pub text: String,
}

/// A gate that has been settled already is `settled`.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "DecideGate")]
pub struct Decide {
    pub gate_id: String,
    pub approve: bool,
    /// It is added to the gate's note.
    #[serde(default)]
    pub note: String,
}

/// Sent only to the run's user.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "RunChange")]
pub struct Change {
    pub run_id: String,
    pub state: State,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub session_id: Option<SessionId>,
}

impl Run {
    pub fn open_gate(&self) -> Option<&Gate> {
        self.gates.last().filter(|gate| gate.outcome.is_none())
    }

    /// The gate that takes what is typed in its chat. A paused run leaves the chat free.
    pub fn asking(&self) -> Option<&Gate> {
        self.open_gate().filter(|_| self.state == State::Waiting)
    }

    pub fn session(&self) -> Option<&SessionId> {
        self.turn_id.as_ref().map(|turn| &turn.session)
    }
}

/// An input as a person types it: JSON if it can be, and otherwise text.
pub fn typed_input(typed: &str) -> Value {
    typed.parse().unwrap_or_else(|_| typed.into())
}

/// The end of a run's, a gate's or an escalation's id, which every op takes in place of the whole.
pub fn short_id(id: &str) -> &str {
    id.get(28..).unwrap_or(id)
}

/// Whether a typed id is this one, or enough of its end.
pub fn is_id(id: &str, typed: &str) -> bool {
    let typed = typed.trim();
    let end = id.len().checked_sub(typed.len()).and_then(|start| id.get(start..));
    typed.len() >= 8 && end.is_some_and(|end| end.eq_ignore_ascii_case(typed))
}

display_as_serialised!(State, StepState, Outcome, Action);
