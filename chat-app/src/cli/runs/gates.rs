use clap::{Args, Subcommand};
use mountbus::{
    Client, Code, Error, Result,
    protocol::{
        SessionId,
        runs::{self, Decide, Gate, List, MOUNT, Note, Run, State, short_id},
    },
};

use super::Scope;
use crate::cli::output::{note, print, visible_json};

#[derive(Args)]
pub struct Gates {
    #[command(flatten)]
    scope: Scope,
    #[command(subcommand)]
    action: Option<GateAction>,
}

#[derive(Subcommand)]
enum GateAction {
    /// Let the run go on
    Approve {
        /// The gate's id, which `mountbus gates` lists
        gate: String,
        /// A note to keep with the decision
        note: Vec<String>,
    },
    /// Refuse what the gate asks for
    Reject {
        /// The gate's id, which `mountbus gates` lists
        gate: String,
        /// A note to keep with the decision
        note: Vec<String>,
    },
    /// Add to its note, and decide nothing
    Note {
        /// The gate's id, which `mountbus gates` lists
        gate: String,
        /// What to add
        #[arg(required = true)]
        text: Vec<String>,
    },
}

impl Gates {
    pub fn may_move_a_run(&self) -> bool {
        self.action.is_some()
    }

    pub async fn run(self, client: &Client) -> Result<()> {
        let decide = |gate_id, approve, note: Vec<String>| Decide { gate_id, approve, note: note.join(" ") };
        let gate = match self.action {
            None => {
                let page = client.ask(MOUNT, runs::GATES, self.scope.list()).await?;
                let text =
                    page.gates.iter().map(asked).collect::<String>() + &format!("{} waiting\n", page.waiting);
                return self.scope.show(&page, || print(&text));
            }
            Some(GateAction::Approve { gate, note }) => {
                client.ask(MOUNT, runs::DECIDE, decide(gate, true, note)).await
            }
            Some(GateAction::Reject { gate, note }) => {
                client.ask(MOUNT, runs::DECIDE, decide(gate, false, note)).await
            }
            Some(GateAction::Note { gate, text }) => {
                client.ask(MOUNT, runs::NOTE, Note { gate_id: gate, text: text.join(" ") }).await
            }
        }?;
        self.scope.show(&gate, || print(&asked(&gate)))
    }
}

/// As in the page, a chat takes no message while its run is at work, and one that is typed at a gate is its note.
/// Returns whether the text became one.
pub async fn take_as_note(client: &Client, session: SessionId, text: &str) -> Result<bool> {
    let own =
        client.ask(MOUNT, runs::LIST, List { session_id: Some(session), ..List::default() }).await?.runs;
    if let Some(gate) = own.iter().find_map(Run::asking) {
        client.ask(MOUNT, runs::NOTE, Note { gate_id: gate.gate_id.clone(), text: text.into() }).await?;
        note(format_args!(
            "Noted on gate {}, which still waits: `mountbus gates` shows it.",
            short_id(&gate.gate_id)
        ));
        return Ok(true);
    }
    own.iter().find(|run| run.state == State::Running).map_or(Ok(false), |Run { task, run_id, .. }| {
        let advice = format!("wait for it, or `mountbus runs pause {}`", short_id(run_id));
        Err(Error::new(Code::Busy, format_args!("{task} is running in this session; {advice}")))
    })
}

pub fn asked(Gate { gate_id, task, project, question, call, note, outcome, .. }: &Gate) -> String {
    let state = outcome.map_or_else(|| "waiting".into(), |outcome| outcome.to_string());
    let mut text = format!("Gate {} of {task} in {project}, {state}\n{question}\n", short_id(gate_id));
    text.extend(call.iter().map(|call| {
        format!(
            "Approval runs {} on {} with {}\n",
            visible_json(&call.op),
            call.mount,
            visible_json(&call.arguments)
        )
    }));
    text.extend((!note.is_empty()).then(|| format!("Note: {note}\n")));
    text + "\n"
}
