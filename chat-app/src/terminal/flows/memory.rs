//! Keeping notes, and looking at what a message recalled.

use mountbus::{
    Error, Result,
    conversation::Turn,
    protocol::{
        memory::{self, Depth, Export, List, MAX_DEPTH, MOUNT, Named, Note, Recall, Save, Source},
        sessions::Format,
    },
};

use super::{chats, files, sessions, setup};
use crate::terminal::{
    chat::ChatId,
    dialog::Choice,
    row::Row,
    theme::{FAINT, GOOD, PLAIN},
    ui::Ui,
};

const NEW_NOTE: &str = "Later messages recall it when it bears on them.";

#[derive(Clone)]
enum Entry {
    Note(Note),
    New,
    Depth,
    Export,
    Download(String),
}

enum Action {
    Edit,
    Visit,
    Delete,
}

pub async fn browse(ui: Ui, id: ChatId, words: String) -> Result<()> {
    let (project, status) =
        (ui.chat(id, |chat| chat.project().cloned())?, ui.ask(MOUNT, memory::STATUS, ()).await?);
    let choice = |note: Note| {
        Choice::new(note.first_line().to_owned(), sessions::when(note.updated_at), Entry::Note(note))
    };
    let find = async |words: &str| {
        if !words.is_empty() {
            let recall = Recall { text: words.into(), project: project.clone(), depth: Some(MAX_DEPTH) };
            return Ok(ui.ask(MOUNT, memory::RECALL, recall).await?.notes.into_iter().map(choice).collect());
        }
        let mut choices = vec![
            Choice::new("New note…", "", Entry::New),
            Choice::new("Depth…", format!("up to {} notes a message", status.depth), Entry::Depth),
            Choice::new("Export…", "", Entry::Export),
        ];
        let download = |model| {
            Choice::new("Recall by meaning…", "it is by keyword alone for now", Entry::Download(model))
        };
        choices.extend(status.needs.clone().map(download));
        let list = List { project: project.clone(), cursor: None, limit: Some(1000) };
        choices.extend(ui.ask(MOUNT, memory::LIST, list).await?.notes.into_iter().map(choice));
        Ok(choices)
    };
    match ui.search("Memory", &words, find).await? {
        Entry::Note(note) => manage(&ui, id, note).await,
        Entry::New => {
            save(
                &ui,
                Save { text: ui.edit_text("New note", NEW_NOTE, "").await?, project, ..Save::default() },
            )
            .await
        }
        Entry::Depth => set_depth(&ui, status.depth).await,
        Entry::Export => {
            let formats = vec![
                Choice::new("md", "", ("md", Format::Md)),
                Choice::new("json", "", ("json", Format::Json)),
            ];
            let (extension, format) = ui.choose("Export as", Vec::new(), formats).await?;
            files::save(
                &ui,
                "notes",
                extension,
                &ui.ask(MOUNT, memory::EXPORT, Export { format, project }).await?.content,
            )
        }
        Entry::Download(model) => {
            setup::download(&ui, model).await?;
            ui.ask(MOUNT, memory::STATUS, ()).await?;
            ui.with(|state| state.say("Notes are now recalled by meaning too.", GOOD));
            Ok(())
        }
    }
}

/// Without a text, it goes through the notes that the model last proposed.
pub async fn remember(ui: Ui, id: ChatId, text: String) -> Result<()> {
    let proposing =
        |turn: &Turn| Some((turn.id.clone()?, turn.reply.proposals())).filter(|(_, notes)| !notes.is_empty());
    let (project, proposed) = ui.chat(id, |chat| {
        (chat.project().cloned(), chat.conversation.turns().iter().rev().find_map(proposing))
    })?;
    let Some((turn_id, proposals)) = proposed.filter(|_| text.is_empty()) else {
        let text = if text.is_empty() { ui.edit_text("New note", NEW_NOTE, "").await? } else { text };
        return save(&ui, Save { text, project, ..Save::default() }).await;
    };
    for (note_id, text) in proposals {
        let text =
            ui.edit_text("Keep this note?", "Enter keeps it. Leave it blank to pass it over.", &text).await?;
        if !text.is_empty() {
            let source = Source::Turn { turn_id: turn_id.clone() };
            save(&ui, Save { text, note_id: Some(note_id), source, project: None }).await?;
        }
    }
    Ok(())
}

pub async fn recalled(ui: Ui, id: ChatId, number: String) -> Result<()> {
    let is_meant = |turn: &&Turn| number.is_empty() || number == turn.number.to_string();
    let recalled = ui.chat(id, |chat| {
        chat.conversation.turns().iter().rev().filter(is_meant).find_map(|turn| turn.reply.recalled.clone())
    })?;
    let recalled = recalled.filter(|recalled| !recalled.notes.is_empty());
    let recalled = recalled.ok_or_else(|| Error::failed("That message recalled no notes."))?;
    let notes = ui.ask(MOUNT, memory::GET, recalled.query()).await?.notes;
    let choices = recalled.among(&notes).map(|(seen, note)| {
        let hint = if seen { "the model saw it" } else { "the model did not see it" };
        Choice::new(note.map_or("(deleted)", Note::first_line), hint, note.cloned())
    });
    match ui.choose(&recalled.to_string(), Vec::new(), choices.collect()).await? {
        Some(note) => manage(&ui, id, note).await,
        None => Ok(()),
    }
}

async fn manage(ui: &Ui, id: ChatId, Note { note_id, text, source, project, .. }: Note) -> Result<()> {
    let about = vec![Row::of(&text, PLAIN), Row::of(format!("Source: {source}"), FAINT)];
    let mut actions = vec![Choice::new("Edit it", "", Action::Edit)];
    actions.extend((source != Source::User).then(|| Choice::new("Open its source", "", Action::Visit)));
    actions.push(Choice::new("Erase it", "for good", Action::Delete));
    match (ui.choose("Note", about, actions).await?, source) {
        (Action::Edit, _) => {
            let text = ui.edit_text("Edit the note", "", &text).await?;
            // If it has been deleted meanwhile, the text must not land in another project.
            save(ui, Save { text, note_id: Some(note_id), project, ..Save::default() }).await?;
        }
        (Action::Delete, _) => {
            ui.ask(MOUNT, memory::DELETE, Named { note_id }).await?;
            ui.with(|state| state.say("The note is erased.", GOOD));
        }
        (Action::Visit, Source::Turn { turn_id }) => {
            let session = sessions::read(ui, turn_id.session).await?;
            ui.with(|state| chats::open(ui, state, session, false));
        }
        (Action::Visit, Source::Mount { mount, .. }) => {
            chats::retarget(ui.clone(), id, mount.to_string()).await?
        }
        (Action::Visit, Source::User) => {}
    }
    Ok(())
}

async fn set_depth(ui: &Ui, now: usize) -> Result<()> {
    let hint = format!("The most notes that a message recalls, from 0 to {MAX_DEPTH}.");
    let typed = ui.edit_text("Depth", &hint, &now.to_string()).await?;
    let depth = typed.parse().map_err(|_| Error::failed(format_args!("“{typed}” is no number. {hint}")))?;
    ui.ask(MOUNT, memory::SET_DEPTH, Depth { depth }).await?;
    ui.with(|state| state.say(format!("A message now recalls up to {depth} notes."), GOOD));
    Ok(())
}

async fn save(ui: &Ui, note: Save) -> Result<()> {
    ui.ask(MOUNT, memory::SAVE, note).await?;
    ui.with(|state| state.say("The note is saved.", GOOD));
    Ok(())
}
