//! Runs, their gates, and the inbox.

use mountbus::{
    Mount, Result,
    protocol::{
        inbox::{self, Acknowledge, Escalation},
        runs::{
            self, Action, Control, Decide, Gate, List, MOUNT, Note, Run, Start, Task, Which, typed_input,
        },
    },
};

use super::sessions::when;
use crate::terminal::{
    chat::{Chat, ChatId},
    dialog::Choice,
    field::Field,
    row::Row,
    theme::{FAINT, GOOD, PLAIN},
    ui::Ui,
    view::runs as view,
};

const LISTED: Option<usize> = Some(200);

#[derive(Clone)]
enum Next {
    Control(Action),
    Decide(Box<Gate>),
    AskAbout(String),
    AskAboutStep,
}

/// Keeps the cards of each chat's own runs up to date.
pub async fn read_own(ui: &Ui, id: ChatId) -> Result<()> {
    let Some(session) = ui.chat(id, |chat| chat.conversation.session_id.clone())? else { return Ok(()) };
    let own = ui.ask(MOUNT, runs::LIST, List { session_id: Some(session), ..List::default() }).await?.runs;
    ui.chat(id, |chat| chat.runs = own)
}

pub async fn browse(ui: Ui, id: ChatId, _: String) -> Result<()> {
    let list = List { project: project(&ui, id)?, limit: LISTED, ..List::default() };
    let choice = |run: Run| {
        Choice::new(
            format!("{}: {}", run.task, run.summary),
            format!("{} · {}", run.project, when(run.started_at)),
            Some(run),
        )
    };
    let mut choices: Vec<_> = ui.ask(MOUNT, runs::LIST, list).await?.runs.into_iter().map(choice).collect();
    choices.push(Choice::new("Start a task", "", None));
    match ui.pick("Runs", &choices).await? {
        Some(run) => act_on(&ui, run).await,
        None => start(&ui, id).await,
    }
}

async fn act_on(ui: &Ui, run: Run) -> Result<()> {
    let mount = format!("{MOUNT}.{}", run.run_id);
    let text = [view::headline(&run)].into_iter().chain(view::steps(&run)).chain(view::links(&run)).collect();
    let mut choices = vec![
        Choice::new("Ask about this", "", Next::AskAbout(mount.clone())),
        Choice::new("Ask about a step", "", Next::AskAboutStep),
    ];
    choices.extend(
        run.open_gate().map(|gate| Choice::new("Decide its gate", "", Next::Decide(gate.clone().into()))),
    );
    choices.extend(run.actions.iter().map(|&action| {
        let (label, hint) = match action {
            Action::Pause => ("Pause", "after the step that it is at"),
            Action::Resume => ("Resume", ""),
            Action::Stop => ("Stop", "for good"),
            Action::Retry => ("Retry the step", "it has not had its effect"),
            Action::Skip => ("Skip the step", "it has had its effect, or is not needed"),
        };
        Choice::new(label, hint, Next::Control(action))
    }));
    match ui.choose("Run", text, choices).await? {
        Next::Control(action) => {
            let control =
                Control { action, run: Which { run_id: Some(run.run_id), task: None }, output: None };
            say(ui, ui.ask(MOUNT, runs::CONTROL, control).await?.summary)
        }
        Next::Decide(gate) => weigh(ui, *gate).await,
        Next::AskAbout(mount) => ask_about(ui, &mount, Some(run.project)),
        Next::AskAboutStep => {
            let steps: Vec<_> =
                run.steps.iter().map(|step| Choice::new(&step.name, step.state, &step.name)).collect();
            ask_about(
                ui,
                &format!("{mount}.{}", ui.pick("Ask about a step", &steps).await?),
                Some(run.project.clone()),
            )
        }
    }
}

async fn start(ui: &Ui, id: ChatId) -> Result<()> {
    let choice = |task: Task| {
        Choice::new(task.name.clone(), task.problem.as_ref().unwrap_or(&task.description).clone(), task)
    };
    let tasks: Vec<_> = ui.ask(MOUNT, runs::TASKS, ()).await?.tasks.into_iter().map(choice).collect();
    let task = ui.pick("Start a task", &tasks).await?;
    let mut start = Start { task: task.name, project: project(ui, id)?, ..Start::default() };
    for (name, meaning) in task.inputs {
        let typed = ui.question(&name, vec![Row::of(meaning, PLAIN)], Field::line("")).await?;
        start.input.insert(name, typed_input(&typed));
    }
    let run = ui.ask(MOUNT, runs::START, start).await?;
    say(ui, format!("{} has started in {}. /runs follows it.", run.task, run.project))
}

pub async fn gates(ui: Ui, _: ChatId, _: String) -> Result<()> {
    let gates = ui.ask(MOUNT, runs::GATES, List { limit: LISTED, ..List::default() }).await?.gates;
    let choice =
        |gate: Gate| Choice::new(format!("{}: {}", gate.task, gate.question), gate.project.clone(), gate);
    let gate = ui.pick("Gates", &gates.into_iter().map(choice).collect::<Vec<_>>()).await?;
    weigh(&ui, gate).await
}

/// The whole question can be scrolled through first, and the choice that Enter makes decides nothing.
async fn weigh(ui: &Ui, gate: Gate) -> Result<()> {
    let text = view::question(&gate)
        .into_iter()
        .chain([Row::default(), Row::of("Enter goes on to the decision.", FAINT)]);
    ui.show(&format!("Gate {} of {}", gate.step, gate.task), text.collect(), None).entered().await?;
    let choices = [("Add a note", None), ("Approve", Some(true)), ("Reject", Some(false))];
    match ui
        .choose("Decide", Vec::new(), choices.map(|(label, value)| Choice::new(label, "", value)).into())
        .await?
    {
        Some(approve) => decide(ui, gate.gate_id, approve).await,
        None => {
            let text = ui.question("Note", Vec::new(), Field::line("")).await?;
            ui.ask(MOUNT, runs::NOTE, Note { gate_id: gate.gate_id, text }).await?;
            say(ui, "Noted. The gate still waits.")
        }
    }
}

pub async fn decide(ui: &Ui, gate_id: String, approve: bool) -> Result<()> {
    ui.ask(MOUNT, runs::DECIDE, Decide { gate_id, approve, note: String::new() }).await?;
    say(ui, if approve { "Approved." } else { "Rejected." })
}

/// The draft leaves the box only once it is on the gate.
pub async fn note(ui: Ui, id: ChatId, note: Note) -> Result<()> {
    let text = note.text.clone();
    ui.ask(MOUNT, runs::NOTE, note).await?;
    ui.chat(id, |chat| _ = (chat.composer.field.text() == text).then(|| chat.composer.field.set("")))?;
    say(&ui, "Noted. The gate still waits.")
}

pub async fn inbox(ui: Ui, _: ChatId, _: String) -> Result<()> {
    let page = ui.ask(inbox::MOUNT, inbox::LIST, inbox::List { limit: LISTED, ..<_>::default() }).await?;
    let choice = |found: Escalation| {
        let state = if found.acknowledged_at.is_some() { "seen" } else { "open" };
        let project = found.about.project.as_deref().unwrap_or("no project");
        Choice::new(found.about.title.clone(), format!("{state} · {project} · {}", when(found.at)), found)
    };
    let Escalation { escalation_id, about, .. } =
        ui.pick("Inbox", &page.escalations.into_iter().map(choice).collect::<Vec<_>>()).await?;
    let choices = vec![
        Choice::new("Acknowledge", "it resumes nothing", true),
        Choice::new("Ask about this", "", false),
    ];
    if !ui.choose(&about.title, vec![Row::of(&about.detail, PLAIN)], choices).await? {
        return ask_about(&ui, &format!("{}.{escalation_id}", inbox::MOUNT), about.project);
    }
    ui.ask(inbox::MOUNT, inbox::ACKNOWLEDGE, Acknowledge { escalation_id }).await?;
    say(&ui, "Acknowledged.")
}

/// In a chat beside this one, which is the way back.
fn ask_about(ui: &Ui, mount: &str, project: Option<String>) -> Result<()> {
    let mut chat = Chat::open(ui, Mount::parse(mount)?, None, ui.quietly(|state| state.is_ephemeral()));
    chat.project = project;
    ui.with(|state| super::chats::place(state, chat, false));
    Ok(())
}

fn project(ui: &Ui, id: ChatId) -> Result<Option<String>> {
    ui.chat(id, |chat| chat.project().cloned())
}

fn say(ui: &Ui, text: impl std::fmt::Display) -> Result<()> {
    ui.with(|state| state.say(text, GOOD));
    Ok(())
}
