mod setup;
mod turn;

use std::path::PathBuf;

use clap::{Args, Subcommand};
use mountbus::{
    Client, Code, Error, Result,
    protocol::{
        TurnId,
        local::EMBEDDING_MODEL,
        memory::{self, Depth, Export, Get, List, MOUNT, Named, Note, NoteId, Recall, Save},
    },
};

use super::{
    Interrupts,
    export::Format,
    input::read_if_dash,
    model::pull::pull,
    output::{local_time, note, print, print_json, print_table},
    projects::for_new_chat,
};

#[derive(Args)]
pub struct Memory {
    /// The project whose notes are meant; "" for none [default: the one that you have switched to]
    #[arg(long, short, global = true)]
    project: Option<String>,
    /// How many to list, the newest first
    #[arg(long, short = 'n', default_value_t = 50)]
    limit: usize,
    /// Print JSON
    #[arg(long, global = true)]
    json: bool,
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(Subcommand)]
enum Action {
    /// Save a note, and print its id. A - stands for standard input
    Add {
        /// What to remember
        #[arg(required = true)]
        text: Vec<String>,
    },
    /// Print a note whole, with its source
    Show {
        /// The note's id, which `mountbus memory` lists
        note: NoteId,
    },
    /// Give a note another text. A - stands for standard input
    Edit {
        /// The note's id, which `mountbus memory` lists
        note: NoteId,
        /// The new text
        #[arg(required = true)]
        text: Vec<String>,
    },
    /// Erase a note from the disk for good
    Delete {
        /// The note's id, which `mountbus memory` lists
        note: NoteId,
    },
    /// List the notes that a message would recall
    Recall {
        /// The message
        #[arg(required = true)]
        text: Vec<String>,
    },
    /// List the notes that a turn recalled, and whether the model saw them
    Recalled {
        /// The turn: its session's id, a dot and its number, counted from 1
        turn: TurnId,
    },
    /// Save the notes that a turn proposed
    Accept {
        /// The turn: its session's id, a dot and its number, counted from 1
        turn: TurnId,
    },
    /// Write the notes as a document
    Export {
        /// The kind of document
        #[arg(long, short, value_enum, ignore_case = true, default_value = "md")]
        format: Format,
    },
    /// Show or set the most notes that a message recalls
    Depth {
        /// The new depth; 0 switches memory off
        notes: Option<usize>,
    },
    /// Download the model that recalls, routes and searches by meaning
    Setup {
        /// Agree to the download without being asked
        #[arg(long, short)]
        yes: bool,
        /// Use a copy of all-MiniLM-L6-v2 that is in this folder
        #[arg(long, value_name = "DIR", conflicts_with = "yes")]
        from: Option<PathBuf>,
    },
}

impl Memory {
    pub fn read_input(&mut self) -> Result<()> {
        match &mut self.action {
            Some(Action::Add { text } | Action::Edit { text, .. }) => {
                text.iter_mut().try_for_each(read_if_dash)
            }
            _ => Ok(()),
        }
    }

    pub async fn run(self, client: &Client, interrupts: &mut Interrupts) -> Result<()> {
        if let Some(Action::Setup { yes, from: None }) = self.action {
            pull(client, interrupts, Some(EMBEDDING_MODEL.into()), yes).await?;
        }
        interrupts.unless(self.act(client)).await
    }

    async fn act(self, client: &Client) -> Result<()> {
        let Self { project, limit, json, action } = self;
        let project = for_new_chat(client, project).await?;
        match action {
            None => show(&list(client, project, limit).await?, json),
            Some(Action::Add { text }) => {
                save(client, Save { text: text.join(" "), project, ..Save::default() }).await
            }
            Some(Action::Show { note }) => match get(client, note).await? {
                found if json => print_json(&found),
                Note { text, source, .. } => print(&format!("{text}\n\nSource: {source}\n")),
            },
            Some(Action::Edit { note, text }) => {
                let note_id = Some(get(client, note).await?.note_id);
                client
                    .ask(MOUNT, memory::SAVE, Save { text: text.join(" "), note_id, ..Save::default() })
                    .await
                    .map(drop)
            }
            Some(Action::Delete { note }) => {
                client.ask(MOUNT, memory::DELETE, Named { note_id: note }).await.map(drop)
            }
            Some(Action::Recall { text }) => {
                let found = client
                    .ask(MOUNT, memory::RECALL, Recall { text: text.join(" "), project, depth: None })
                    .await?;
                if !found.by_meaning {
                    note("By keyword alone. `mountbus memory setup` adds meaning, for English.");
                }
                show(&found.notes, json)
            }
            Some(Action::Recalled { turn }) => turn::recalled(client, &turn, json).await,
            Some(Action::Accept { turn }) => turn::accept(client, turn).await,
            Some(Action::Export { format }) => print(
                &client.ask(MOUNT, memory::EXPORT, Export { format: format.into(), project }).await?.content,
            ),
            Some(Action::Depth { notes: Some(depth) }) => {
                client.ask(MOUNT, memory::SET_DEPTH, Depth { depth }).await.map(drop)
            }
            Some(Action::Depth { notes: None }) => {
                print(&format!("{}\n", client.ask(MOUNT, memory::STATUS, ()).await?.depth))
            }
            Some(Action::Setup { from, .. }) => setup::finish(client, from).await,
        }
    }
}

async fn list(client: &Client, project: Option<String>, limit: usize) -> Result<Vec<Note>> {
    let (mut cursor, mut notes) = (None, Vec::new());
    while notes.len() < limit {
        let list = List { project: project.clone(), cursor, limit: Some(limit - notes.len()) };
        let page = client.ask(MOUNT, memory::LIST, list).await?;
        notes.extend(page.notes);
        let Some(next) = page.next else { return Ok(notes) };
        cursor = Some(next);
    }
    note("There are more; raise --limit.");
    Ok(notes)
}

fn show(notes: &[Note], json: bool) -> Result<()> {
    let row = |note: &Note| [note.note_id.to_string(), local_time(note.updated_at), note.first_line().into()];
    if json {
        print_json(&notes)
    } else {
        print_table(["NOTE", "SAVED", "FIRST LINE"], notes.iter().map(row))
    }
}

async fn get(client: &Client, id: NoteId) -> Result<Note> {
    let unknown =
        || Error::new(Code::BadPayload, format_args!("you have no note {id}; `mountbus memory` lists them"));
    client.ask(MOUNT, memory::GET, Get { note_ids: vec![id] }).await?.notes.pop().ok_or_else(unknown)
}

async fn save(client: &Client, save: Save) -> Result<()> {
    print(&format!("{}\n", client.ask(MOUNT, memory::SAVE, save).await?.note_id))
}
