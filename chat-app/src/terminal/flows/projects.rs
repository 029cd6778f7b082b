//! Switching between projects, changing one, and binding a scratch thread.

use mountbus::{
    Result,
    protocol::projects::{self, Archive, Bind, Instructed, MOUNT, Pause, Project, Switch},
};

use super::{chats, sessions};
use crate::{
    cli::projects::describe_state,
    terminal::{
        chat::ChatId,
        dialog::Choice,
        row::Row,
        theme::{GOOD, PLAIN},
        ui::Ui,
    },
};

#[derive(Clone)]
enum Place {
    Project(Project),
    Scratch,
    New,
}

enum Action {
    Switch,
    Instruct,
    Pause,
    Archive,
}

pub async fn browse(ui: Ui, id: ChatId, typed: String) -> Result<()> {
    if !typed.is_empty() {
        return switch(&ui, id, Some(typed)).await;
    }
    let current = ui.quietly(|state| state.project.clone());
    let choice = |project: Project| {
        Choice::new(project.name.clone(), describe_state(&project, current.as_ref()), Place::Project(project))
    };
    let others = [
        Choice::new("No project", "scratch threads", Place::Scratch),
        Choice::new("New project…", "", Place::New),
    ];
    let all = ui.ask(MOUNT, projects::LIST, ()).await?.projects;
    match ui.pick("Projects", &Vec::from_iter(all.into_iter().map(choice).chain(others))).await? {
        Place::Project(project) => manage(&ui, id, project).await,
        Place::Scratch => switch(&ui, id, None).await,
        Place::New => {
            let name = ui
                .edit_text("The project's name", "It has its own chats, instructions and memory.", "")
                .await?;
            let instructed = instructions(&ui, name, "").await?;
            switch(&ui, id, Some(ui.ask(MOUNT, projects::CREATE, instructed).await?.name)).await
        }
    }
}

async fn instructions(ui: &Ui, name: String, old: &str) -> Result<Instructed> {
    let instructions =
        ui.edit_text("Its instructions", "The agent is told them in each of its chats.", old).await?;
    Ok(Instructed { name, instructions })
}

async fn manage(
    ui: &Ui,
    id: ChatId,
    Project { name, instructions: old, archived, paused, .. }: Project,
) -> Result<()> {
    let actions = [
        ("Switch to it", Action::Switch),
        ("Change its instructions", Action::Instruct),
        (if paused { "Resume its runs" } else { "Pause its runs" }, Action::Pause),
        (if archived { "Restore it" } else { "Archive it" }, Action::Archive),
    ];
    let text = Vec::from_iter((!old.is_empty()).then(|| Row::of(&old, PLAIN)));
    let changed = match ui
        .choose(&name, text, actions.map(|(label, action)| Choice::new(label, "", action)).into())
        .await?
    {
        Action::Switch => return switch(ui, id, Some(name)).await,
        Action::Instruct => ui.ask(MOUNT, projects::INSTRUCT, instructions(ui, name, &old).await?).await?,
        Action::Pause => ui.ask(MOUNT, projects::PAUSE, Pause { name, paused: !paused }).await?,
        Action::Archive => ui.ask(MOUNT, projects::ARCHIVE, Archive { name, archived: !archived }).await?,
    };
    if changed.archived && ui.quietly(|state| state.project.as_ref() == Some(&changed.name)) {
        switch(ui, id, None).await?;
    }
    ui.with(|state| state.say(format!("Saved {}.", changed.name), GOOD));
    Ok(())
}

async fn switch(ui: &Ui, id: ChatId, name: Option<String>) -> Result<()> {
    let project = ui.ask(MOUNT, projects::SWITCH, Switch { name }).await?.current;
    ui.with(|state| state.project = project);
    chats::new(ui.clone(), id, String::new()).await
}

pub async fn bind(ui: Ui, id: ChatId, mut name: String) -> Result<()> {
    let session_id = sessions::current(&ui, id).await?.session_id;
    if name.is_empty() {
        let all = ui.ask(MOUNT, projects::LIST, ()).await?.projects.into_iter();
        let in_use = all
            .filter(|project| !project.archived)
            .map(|project| Choice::new(project.name.clone(), "", project.name));
        name = ui.pick("Put this thread in", &Vec::from_iter(in_use)).await?;
    }
    ui.ask(MOUNT, projects::BIND, Bind { name, session_id }).await.map(drop)
}
