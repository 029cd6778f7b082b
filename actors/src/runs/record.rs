//! A run as it is stored, and the ways in which it moves on.

use std::{collections::BTreeSet, sync::Arc};

use mountbus_protocol::{
    Mount, Request, TurnId,
    runs::{Action, Gate, GatedCall, MOUNT, Outcome, Run, State, StepState},
};
use mountbus_runtime::Caller;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use uuid::Uuid;

use super::template::Values;
use crate::{
    agents::background::Log,
    config::tasks::{Step, Task},
    line,
    store::now,
};

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Record {
    pub id: Uuid,
    pub run: Run,
    /// As it was at the start, whatever the settings have done since.
    pub task: Arc<Task>,
    /// Who started it.
    pub caller: Caller,
    /// The place of the current step.
    pub at: usize,
    /// The results that later steps refer to.
    pub outputs: Map<String, Value>,
    /// The current step is about to have an effect, or may have had it.
    pub in_doubt: bool,
    /// What the current step's agent has done so far. No op returns it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub log: Log,
    /// The places of the gates whose notes are yet to be saved to memory.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub unremembered: BTreeSet<usize>,
}

/// The parser has a limit on depth, so a record that passed it could be written, and never read again.
pub fn is_storable(value: &Value) -> bool {
    Request::check_limits(value.to_string().as_bytes()).is_ok()
}

/// A line of the table as a backup holds it, if that differs. The run goes on after the backup is made, so one that
/// moved by itself after a restore would have its effects again.
pub fn paused(text: &[u8]) -> Option<Vec<u8>> {
    let (key, mut record) = line::decode::<(Uuid, Record)>(text)?;
    matches!(record.run.state, State::Running | State::Held).then(|| {
        record.enter(State::Paused);
        let mut text = Vec::new();
        line::encode(&(key, record), &mut text);
        text
    })
}

impl Record {
    pub fn step(&self) -> &Step {
        &self.task.steps[self.at]
    }

    pub fn mount(&self) -> Mount {
        Mount::parse(&format!("{MOUNT}.{}", self.id)).expect("an id is a valid segment")
    }

    /// How the current step is named in the audit log and in the count of cost.
    pub fn turn(&self) -> TurnId {
        TurnId { session: self.id.into(), number: self.at as u32 + 1 }
    }

    /// It always acts as an agent, so no step can do what only a person may.
    pub fn acting_as(&self, agent: Mount) -> Caller {
        Caller { agent: Some(agent), run: Some(self.run.run_id.as_str().into()), ..self.caller.clone() }
    }

    pub fn values(&self) -> Values {
        let mut values = self.outputs.clone();
        values.insert("input".into(), self.run.input.clone().into());
        values.insert("project".into(), self.run.project.clone().into());
        values.insert("run".into(), self.run.run_id.clone().into());
        Values(values)
    }

    pub fn is_output_used(&self) -> bool {
        let later = self.task.steps[self.at + 1..].iter().flat_map(Step::references);
        later
            .filter_map(|path| path.split('.').next())
            .any(|name| name.eq_ignore_ascii_case(&self.step().name))
    }

    /// Everything that follows from the state is set here.
    pub fn enter(&mut self, state: State) {
        let (count, run) = (self.task.steps.len(), &mut self.run);
        let step = run.steps.get(self.at).map(|step| (&step.name, step.evidence.lines().next()));
        let (name, why) = step.map_or(("", ""), |(name, why)| (name, why.unwrap_or_default()));
        let is_silent = run.links.is_empty() && run.messages == 0;
        let was_rejected =
            run.gates.last().is_some_and(|gate| gate.step == name && gate.outcome == Some(Outcome::Rejected));
        run.summary = match state {
            State::Running => format!("Step {} of {count}: {name}", self.at + 1),
            State::Waiting => format!("Waits for your decision at {name}"),
            State::Paused => format!("Paused at {name}"),
            State::Held => format!("Held at {name} while the project is paused"),
            State::Unknown => format!("The outcome of {name} is unknown: {why:.200}"),
            State::Failed => format!("Failed at {name}: {why:.200}"),
            State::Stopped if was_rejected => format!("Rejected at {name}"),
            State::Stopped if name.is_empty() => "Stopped during its last step".into(),
            State::Stopped => format!("Stopped at {name}"),
            State::Complete if is_silent => "Finished, with nothing to report".into(),
            State::Complete => "Finished".into(),
        };
        run.actions = match state {
            State::Running | State::Waiting | State::Held => vec![Action::Pause, Action::Stop],
            State::Paused => vec![Action::Resume, Action::Stop],
            State::Unknown | State::Failed => vec![Action::Retry, Action::Skip, Action::Stop],
            State::Stopped | State::Complete => Vec::new(),
        };
        let has_ended = matches!(state, State::Failed | State::Stopped | State::Complete);
        (run.state, run.ended_at) = (state, has_ended.then(|| run.ended_at.unwrap_or_else(now)));
        if run.actions.is_empty() {
            (self.outputs, self.log) = <_>::default();
        }
    }

    /// Ends the current step. A pause or a stop that came meanwhile holds.
    pub fn finish_step(&mut self, how: StepState, output: Value, evidence: String) {
        if self.is_output_used() {
            self.outputs.insert(self.step().name.clone(), output);
        }
        let step = &mut self.run.steps[self.at];
        (step.state, step.evidence) = (how, evidence);
        (self.at, self.in_doubt, self.log) = (self.at + 1, false, Log::new());
        let next = self.run.steps.get_mut(self.at).map(|next| next.state = StepState::Current);
        self.enter(match (self.run.state, next) {
            (State::Stopped, _) => State::Stopped,
            (_, None) => State::Complete,
            (State::Paused, _) => State::Paused,
            _ => State::Running,
        });
    }

    pub fn open_gate(&mut self, question: String, call: Option<GatedCall>) {
        let Run { run_id, task, project, gates, .. } = &self.run;
        let gate = Gate {
            gate_id: format!("{run_id}.{}", gates.len() + 1),
            run_id: run_id.clone(),
            task: task.clone(),
            project: project.clone(),
            step: self.step().name.clone(),
            question,
            call,
            note: String::new(),
            asked_at: now(),
            outcome: None,
        };
        self.run.gates.push(gate);
        if self.run.state == State::Running {
            self.enter(State::Waiting);
        }
    }
}
