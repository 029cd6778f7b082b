use clap::Subcommand;
use mountbus::{
    Client, Result,
    protocol::{
        SessionId,
        projects::{self, Archive, Bind, Instructed, MOUNT, Named, Pause, Project, Switch, folded},
    },
};

use super::{
    input::read_if_dash,
    output::{note, print, print_json, print_table},
    parsing::Family,
};

pub type Projects = Family<Action>;

#[derive(Subcommand)]
pub enum Action {
    /// Start a project
    Create {
        /// Its name: one line, which then matches in any letter case
        name: String,
        /// What the agent is told in each of its chats. A - stands for standard input
        #[arg(long, value_name = "TEXT")]
        instructions: Option<String>,
    },
    /// Start new chats in this project, or without a name as scratch threads
    Switch {
        /// The project's name, which `mountbus projects` lists
        name: Option<String>,
    },
    /// Print a project's instructions, or replace them
    Instructions {
        /// The project's name, which `mountbus projects` lists
        name: String,
        /// A - stands for standard input
        text: Option<String>,
    },
    /// Put a scratch thread in a project
    Bind {
        /// The project's name, which `mountbus projects` lists
        name: String,
        /// The session's id, which `mountbus sessions` lists
        session: SessionId,
    },
    /// Hold a project's runs
    Pause {
        /// The project's name, which `mountbus projects` lists
        name: String,
    },
    /// Let a project's runs go on
    Resume {
        /// The project's name, which `mountbus projects` lists
        name: String,
    },
    /// Put a project away; its sessions stay readable
    Archive {
        /// The project's name, which `mountbus projects` lists
        name: String,
    },
    /// Bring an archived project back
    Restore {
        /// The project's name, which `mountbus projects` lists
        name: String,
    },
}

impl Projects {
    pub fn read_input(&mut self) -> Result<()> {
        match &mut self.action {
            Some(
                Action::Create { instructions: Some(text), .. }
                | Action::Instructions { text: Some(text), .. },
            ) => read_if_dash(text),
            _ => Ok(()),
        }
    }

    pub async fn run(self, client: &Client) -> Result<()> {
        let Some(action) = self.action else { return list(client, self.json).await };
        let is_on = matches!(action, Action::Pause { .. } | Action::Archive { .. });
        match action {
            Action::Create { name, instructions } => {
                let project = Instructed { name, instructions: instructions.unwrap_or_default() };
                client.ask(MOUNT, projects::CREATE, project).await.map(drop)
            }
            Action::Switch { name } => client.ask(MOUNT, projects::SWITCH, Switch { name }).await.map(drop),
            Action::Instructions { name, text: None } => {
                print(&(client.ask(MOUNT, projects::GET, Named { name }).await?.instructions + "\n"))
            }
            Action::Instructions { name, text: Some(instructions) } => {
                client.ask(MOUNT, projects::INSTRUCT, Instructed { name, instructions }).await.map(drop)
            }
            Action::Bind { name, session } => {
                client.ask(MOUNT, projects::BIND, Bind { name, session_id: session }).await.map(drop)
            }
            Action::Pause { name } | Action::Resume { name } => {
                client.ask(MOUNT, projects::PAUSE, Pause { name, paused: is_on }).await.map(drop)
            }
            Action::Archive { name } | Action::Restore { name } => {
                client.ask(MOUNT, projects::ARCHIVE, Archive { name, archived: is_on }).await.map(drop)
            }
        }
    }
}

async fn list(client: &Client, json: bool) -> Result<()> {
    let all = client.ask(MOUNT, projects::LIST, ()).await?;
    if json {
        return print_json(&all);
    }
    let row = |project: &Project| {
        let first_line = project.instructions.lines().next().unwrap_or_default();
        [project.name.clone(), describe_state(project, all.current.as_ref()), format!("{first_line:.80}")]
    };
    print_table(["PROJECT", "STATE", "INSTRUCTIONS"], all.projects.iter().map(row))
}

pub fn describe_state(Project { name, archived, paused, .. }: &Project, current: Option<&String>) -> String {
    let states = [(current == Some(name), "current"), (*paused, "paused"), (*archived, "archived")];
    states.iter().filter(|(holds, _)| *holds).map(|(_, state)| *state).collect::<Vec<_>>().join(", ")
}

/// The project of a new chat: the one that is named, or else the current one. A blank name is none.
pub async fn for_new_chat(client: &Client, named: Option<String>) -> Result<Option<String>> {
    let projects::Projects { projects, current } = client.ask(MOUNT, projects::LIST, ()).await?;
    let project = named.or(current).filter(|name| !name.trim().is_empty());
    if let Some(name) = &project
        && !projects.iter().any(|known| folded(&known.name) == folded(name))
    {
        note(format_args!("There is no project {name:?} yet, so the first message starts it."));
    }
    Ok(project)
}
