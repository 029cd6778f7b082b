//! Which tasks a caller may start, and starting one.

use std::sync::Arc;

use mountbus_protocol::{
    agents,
    runs::{self, Run, Start, State, Step, StepState, Tasks},
};
use mountbus_runtime::{Bus, Caller, Code, Error, Result};
use serde_json::{Map, Value};
use uuid::Uuid;

use super::{book::Book, check, driver::wake, project, record::Record};
use crate::{
    config::{settings_in_force, tasks::Task},
    store::now,
};

const MAX_INPUT_BYTES: usize = 64 << 10;

/// A request to start that has passed every check.
pub struct Admitted {
    name: String,
    task: Arc<Task>,
    input: Map<String, Value>,
    project: String,
}

/// A named agent starts its own tasks, and those of nobody's.
fn may_start(caller: &Caller, task: &Task) -> bool {
    caller
        .agent
        .as_ref()
        .is_none_or(|agent| task.agent.is_none() || **agent == *agents::MOUNT || *agent == task.agent())
}

pub async fn tasks(bus: &Bus) -> Result<Tasks> {
    let (settings, mut tasks) = (settings_in_force(bus).await?, Vec::new());
    for (name, task) in settings.tasks.iter().filter(|(_, task)| may_start(bus.caller(), task)) {
        let problem = check::can_run(bus, name, task).await.err();
        if problem.as_ref().is_none_or(|problem| problem.code != Code::Forbidden) {
            tasks.push(runs::Task {
                name: name.clone(),
                description: task.description.clone(),
                agent: task.agent(),
                inputs: task.inputs.clone(),
                steps: task.steps.iter().map(|step| step.name.clone()).collect(),
                schedule: task.schedule.clone(),
                problem: problem.map(|problem| problem.message),
            });
        }
    }
    Ok(Tasks { tasks })
}

pub async fn admit(bus: &Bus, Start { task: name, input, project }: Start) -> Result<Admitted> {
    let (caller, name) = (bus.caller(), name.trim().to_lowercase());
    let project = project::chosen(bus, project).await?;
    let settings = settings_in_force(bus).await?;
    let task = settings.tasks.get(&name).filter(|task| may_start(caller, task)).ok_or_else(|| {
        Error::new(
            Code::NoSuchRun,
            format_args!("there is no task \"{name:.80}\" for you; `tasks` lists them"),
        )
    })?;
    check::can_run(bus, &name, task).await?;

    let input: Map<_, _> = input.into_iter().map(|(key, value)| (key.trim().to_lowercase(), value)).collect();
    let refuse = |why: String| Err(Error::new(Code::BadPayload, format_args!("the task {name} {why}")));
    if let Some((key, meaning)) = task.inputs.iter().find(|(key, _)| !input.contains_key(*key)) {
        return refuse(format!("needs the input `{key}`: {meaning}"));
    }
    if let Some(key) = input.keys().find(|key| !task.inputs.contains_key(*key)) {
        return refuse(format!("takes no input `{key:.80}`"));
    }
    if serde_json::to_vec(&input).map_err(Error::failed)?.len() > MAX_INPUT_BYTES {
        return Err(Error::new(Code::TooLarge, "a run's input holds up to 64 KiB; pass a reference instead"));
    }
    Ok(Admitted { name, task: task.clone(), input, project: project::open_for_runs(bus, project).await? })
}

pub async fn start(book: &Arc<Book>, bus: &Bus, start: Start, scheduled: bool) -> Result<Run> {
    let _starting = book.starting.read().await;
    let (Admitted { name, task, input, project }, id) = (admit(bus, start).await?, Uuid::now_v7());
    let step = |(place, step): (usize, &crate::config::tasks::Step)| Step {
        name: step.name.clone(),
        state: if place == 0 { StepState::Current } else { StepState::Pending },
        evidence: String::new(),
    };
    let caller = bus.caller();
    let run = Run {
        run_id: id.to_string(),
        task: name,
        project: project.clone(),
        // A task of nobody's runs as the agent that started it, so that it gains nothing by starting one.
        agent: caller.agent.clone().filter(|_| task.agent.is_none()).unwrap_or_else(|| task.agent()),
        state: State::Running,
        summary: String::new(),
        started_at: now(),
        ended_at: None,
        turn_id: caller.origin.as_ref().map(|origin| origin.turn_id.clone()),
        scheduled,
        input,
        steps: task.steps.iter().enumerate().map(step).collect(),
        gates: Vec::new(),
        links: Vec::new(),
        messages: 0,
        controls: Vec::new(),
        actions: Vec::new(),
    };
    let caller = Caller { project: Some(project), origin: None, ..caller.clone() };
    let mut record = Record {
        id,
        run,
        task,
        caller,
        at: 0,
        outputs: Map::new(),
        in_doubt: false,
        log: Vec::new(),
        unremembered: <_>::default(),
    };
    record.enter(State::Running);
    let entry = book.add(record).await?;
    wake(book, &entry);
    Ok(entry.record().run.clone())
}
