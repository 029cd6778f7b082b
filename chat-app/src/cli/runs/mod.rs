//! `mountbus runs`, `gates` and `inbox`.

mod gates;
mod inbox;

use clap::{Args, Subcommand};
use mountbus::{
    Client, Result,
    protocol::runs::{self, Action, Control, List, MOUNT, Run, Start, StepState, Task, Which, short_id},
};
use serde_json::Value;

use self::gates::asked;
pub use self::{
    gates::{Gates, take_as_note},
    inbox::Inbox,
};
use super::output::{local_time, print, print_json, print_table};

#[derive(Args)]
pub struct Scope {
    /// The project [default: every one; for `start`, the current one]
    #[arg(long, short, global = true)]
    project: Option<String>,
    /// How many to list
    #[arg(long, short = 'n', default_value_t = 50)]
    limit: usize,
    /// Print JSON
    #[arg(long, global = true)]
    json: bool,
}

#[derive(Args)]
pub struct Runs {
    #[command(flatten)]
    scope: Scope,
    #[command(subcommand)]
    action: Option<RunAction>,
}

#[derive(Subcommand)]
enum RunAction {
    /// List the tasks
    Tasks,
    /// Start a task, and print the id of its run
    Start {
        /// The task's name, which `mountbus runs tasks` lists
        task: String,
        /// A value is JSON if it can be, and otherwise text
        #[arg(value_name = "NAME=VALUE", value_parser = input)]
        input: Vec<(String, Value)>,
    },
    /// Show a run's steps, gates and links
    Show {
        /// The run's id, which `mountbus runs` lists
        run: String,
    },
    /// Hold a run after the step that it is at
    Pause {
        /// The run's id, which `mountbus runs` lists
        run: String,
    },
    /// Let a paused run go on
    Resume {
        /// The run's id, which `mountbus runs` lists
        run: String,
    },
    /// End a run for good
    Stop {
        /// The run's id, which `mountbus runs` lists
        run: String,
    },
    /// Recover a run by running its step again
    Retry {
        /// The run's id, which `mountbus runs` lists
        run: String,
    },
    /// Recover a run by going on to its next step
    Skip {
        /// The run's id, which `mountbus runs` lists
        run: String,
        /// What later steps take as the skipped one's result
        #[arg(long, value_name = "JSON", value_parser = |json: &str| json.parse::<Value>())]
        output: Option<Value>,
    },
}

fn input(typed: &str) -> Result<(String, Value), &'static str> {
    let (name, value) = typed.split_once('=').ok_or("write it as NAME=VALUE")?;
    Ok((name.into(), runs::typed_input(value)))
}

impl Scope {
    fn list(&self) -> List {
        List { project: self.project.clone(), limit: Some(self.limit), ..List::default() }
    }

    fn show(&self, value: &impl serde::Serialize, text: impl FnOnce() -> Result<()>) -> Result<()> {
        if self.json { print_json(value) } else { text() }
    }
}

impl Runs {
    pub fn may_move_a_run(&self) -> bool {
        !matches!(self.action, None | Some(RunAction::Show { .. }))
    }

    pub async fn run(self, client: &Client) -> Result<()> {
        let (scope, which) = (self.scope, |run| Which { run_id: Some(run), task: None });
        let (action, run, output) = match self.action {
            None => {
                let page = client.ask(MOUNT, runs::LIST, scope.list()).await?;
                let heading = ["RUN", "STARTED", "PROJECT", "TASK", "STATE", "LATEST"];
                return scope.show(&page, || print_table(heading, page.runs.iter().map(run_row)));
            }
            Some(RunAction::Tasks) => {
                let tasks = client.ask(MOUNT, runs::TASKS, ()).await?;
                let heading = ["TASK", "AGENT", "INPUTS", "SCHEDULE", "ABOUT"];
                return scope.show(&tasks, || print_table(heading, tasks.tasks.iter().map(task_row)));
            }
            Some(RunAction::Start { task, input }) => {
                let start =
                    Start { task, input: input.into_iter().collect(), project: scope.project.clone() };
                let run = client.ask(MOUNT, runs::START, start).await?;
                return scope.show(&run, || print(&format!("{}\n", run.run_id)));
            }
            Some(RunAction::Show { run }) => {
                let run = client.ask(MOUNT, runs::PROGRESS, which(run)).await?;
                return scope.show(&run, || print(&described(&run)));
            }
            Some(RunAction::Pause { run }) => (Action::Pause, run, None),
            Some(RunAction::Resume { run }) => (Action::Resume, run, None),
            Some(RunAction::Stop { run }) => (Action::Stop, run, None),
            Some(RunAction::Retry { run }) => (Action::Retry, run, None),
            Some(RunAction::Skip { run, output }) => (Action::Skip, run, output),
        };
        let run = client.ask(MOUNT, runs::CONTROL, Control { action, run: which(run), output }).await?;
        scope.show(&run, || print(&format!("{}\n", run.summary)))
    }
}

fn run_row(Run { run_id, started_at, project, task, state, summary, .. }: &Run) -> [String; 6] {
    [
        short_id(run_id).into(),
        local_time(*started_at),
        project.clone(),
        task.clone(),
        state.to_string(),
        summary.clone(),
    ]
}

fn task_row(Task { name, agent, inputs, schedule, description, problem, .. }: &Task) -> [String; 5] {
    let inputs = inputs.keys().cloned().collect::<Vec<_>>().join(" ");
    let about =
        problem.as_ref().map_or_else(|| description.clone(), |problem| format!("Cannot start: {problem}"));
    [name.clone(), agent.to_string(), inputs, schedule.clone().unwrap_or_default(), about]
}

fn described(run: &Run) -> String {
    let mut text = format!("{} in {}: {}\n\n", run.task, run.project, run.summary);
    for step in &run.steps {
        let state =
            if step.state == StepState::Current { run.state.to_string() } else { step.state.to_string() };
        let line =
            format!("  {state:9} {}  {:.100}", step.name, step.evidence.lines().next().unwrap_or_default());
        text += &format!("{}\n", line.trim_end());
    }
    text += "\n";
    text.extend(run.gates.iter().map(asked));
    text.extend(run.links.iter().map(|link| format!("{}: {}\n", link.title, link.url)));
    text + &format!("To ask about it: mountbus send -p {:?} -m {MOUNT}.{} …\n", run.project, run.run_id)
}
