mod library;
mod listing;
mod notebook;
pub mod ops;
mod save;

use std::{
    cell::RefCell,
    path::{Path, PathBuf},
    sync::Arc,
};

pub use listing::day;
use mountbus_protocol::{
    SessionId,
    local::EMBEDDING_MODEL,
    memory::{
        Change, Depth, Export, Get, List, MAX_DEPTH, MOUNT, Named, Note, NoteId, Notes, Proposal, Propose,
        Recall, Recollection, Save, Source, Status,
    },
    projects::folded,
    sessions::Exported,
};
use mountbus_runtime::{Bus, Call, Code, Error, Result, Scope, actor};
use tokio::sync::OnceCell;
use tokio_util::task::AbortOnDropHandle;
use uuid::Uuid;

use self::{
    library::{Library, Shelf},
    notebook::Notebook,
    ops::InUse,
};
use crate::relevance::{embed, embed_one};

struct Memory {
    scope: Scope,
    path: Option<PathBuf>,
    /// Read when it is first needed.
    library: OnceCell<Arc<Library>>,
    embedding: RefCell<Option<AbortOnDropHandle<()>>>,
}

pub async fn mount(bus: &Bus, home: Option<&Path>) -> Result<()> {
    let path = home.map(|home| home.join("memory"));
    let factory = move |scope| {
        let (library, embedding) = Default::default();
        std::future::ready(Ok(Memory { scope, path: path.clone(), library, embedding }))
    };
    bus.mount_with(MOUNT, factory).system().await
}

/// The notes that a user has chosen to keep. Each user has their own, apart by project.
#[actor]
impl Memory {
    /// Saves a note, or changes the text of one.
    #[op(write, people_only)]
    async fn save(&self, note: Save, call: &Call) -> Result<Note> {
        let note = save::save(self.library().await?, note, call).await?;
        self.scope.publish_to(&call.caller().user, Change::Notes);
        Ok(note)
    }

    /// Suggests a note for the user to keep: a lasting fact or preference that will matter in later conversations.
    /// It is saved only if they accept it.
    #[op(read)]
    fn propose(&self, Propose { text }: Propose) -> Result<Proposal> {
        save::tidied(&text)?;
        let status = "Not saved yet. The user has been shown it, and decides.".into();
        Ok(Proposal { note_id: NoteId(Uuid::now_v7()), status })
    }

    /// Erases a note from the disk for good.
    #[op(write, people_only)]
    async fn delete(&self, Named { note_id }: Named, call: &Call) -> Result<Note> {
        let (library, user) = (self.library().await?, &call.caller().user);
        let _held = library.for_change().await;
        let note = library.glance(user, |shelf| shelf.get(note_id).cloned()).await.ok_or_else(|| {
            Error::new(
                Code::BadPayload,
                format_args!("you have no note {note_id}; `mountbus memory` lists them"),
            )
        })?;
        library.remove(user, note_id).await?;
        self.scope.publish_to(user, Change::Notes);
        Ok(note)
    }

    /// Notes by their ids.
    #[op(read, people_only)]
    async fn get(&self, Get { note_ids }: Get, call: &Call) -> Result<Notes> {
        if note_ids.len() > MAX_DEPTH {
            return Err(Error::new(
                Code::TooLarge,
                format_args!("ask for at most {MAX_DEPTH} notes at once"),
            ));
        }
        let find = |shelf: &Shelf| note_ids.iter().filter_map(|&id| shelf.get(id).cloned()).collect();
        Ok(Notes { notes: self.library().await?.glance(&call.caller().user, find).await, next: None })
    }

    /// A page of notes, the newest first.
    #[op(read)]
    async fn list(&self, query: List, call: &Call) -> Result<Notes> {
        let project = project_of(query.project.clone(), call)?;
        let page = |shelf: &Shelf| listing::page(shelf.notebook(project.as_deref()), &query);
        self.library().await?.glance(&call.caller().user, page).await
    }

    /// The notes that bear on a text, by meaning and by keyword together.
    #[op(read)]
    async fn recall(&self, Recall { text, project, depth }: Recall, call: &Call) -> Result<Recollection> {
        let (project, depth) = (project_of(project, call)?, depth.map(checked).transpose()?);
        let (library, meaning) = tokio::join!(self.library(), embed_one(call.bus(), &text));
        let (library, by_meaning) = (library?, meaning.is_some());
        if by_meaning {
            self.embed_the_rest(library);
        }
        let recall = move |shelf: &Shelf| {
            let recall =
                |notes: &Notebook| notes.recall(&text, meaning.as_ref(), depth.unwrap_or(shelf.depth()));
            shelf.notebook(project.as_deref()).map(recall).unwrap_or_default()
        };
        Ok(Recollection { notes: library.study(&call.caller().user, recall).await, by_meaning })
    }

    /// A project's notes as a Markdown or JSON document.
    #[op(read, people_only)]
    async fn export(&self, Export { format, project }: Export, call: &Call) -> Result<Exported> {
        let project = project_of(project, call)?;
        let write = move |shelf: &Shelf| listing::export(shelf.notebook(project.as_deref()), format);
        self.library().await?.study(&call.caller().user, write).await
    }

    /// How many notes there are, and whether they are recalled by meaning.
    #[op(read, name = "status.get")]
    async fn status(&self, call: &Call) -> Result<Status> {
        let (library, failure) = (self.library().await?, embed(call.bus(), &[]).await.err());
        if failure.is_none() {
            self.embed_the_rest(library);
        }
        let status = |shelf: &Shelf| Status {
            depth: shelf.depth(),
            notes: shelf.notebooks().map(Notebook::len).sum(),
            unembedded: shelf.notebooks().map(|notebook| notebook.unembedded().len()).sum(),
            by_meaning: failure.is_none(),
            needs: (failure.is_some() && cfg!(feature = "local")).then(|| EMBEDDING_MODEL.into()),
            problem: failure
                .filter(|error| !matches!(error.code, Code::NoModel | Code::NoSuchMount))
                .map(|error| error.message),
        };
        Ok(library.glance(&call.caller().user, status).await)
    }

    /// Sets the most notes that each of the caller's messages recalls.
    #[op(write, people_only, name = "depth.set")]
    async fn set_depth(&self, Depth { depth }: Depth, call: &Call) -> Result<Depth> {
        self.library().await?.set_depth(&call.caller().user, checked(depth)?).await?;
        self.scope.publish_to(&call.caller().user, Change::Depth);
        Ok(Depth { depth })
    }

    #[op(read, internal)]
    async fn in_use(&self, call: &Call) -> Result<InUse> {
        let has_notes = |notebook: &Notebook| notebook.len() > 0;
        let in_use = |shelf: &Shelf| InUse {
            at_all: shelf.chosen_depth.map_or_else(|| shelf.notebooks().any(has_notes), |depth| depth > 0),
            here: shelf.depth() > 0
                && shelf.notebook(call.caller().project.as_deref()).is_some_and(has_notes),
        };
        Ok(self.library().await?.glance(&call.caller().user, in_use).await)
    }

    #[op(write, internal)]
    async fn forget(&self, session: SessionId, call: &Call) -> Result<()> {
        let (library, user) = (self.library().await?, &call.caller().user);
        let _held = library.for_change().await;
        let from_it = move |shelf: &Shelf| -> Vec<_> {
            let is_its =
                |note: &&Note| matches!(&note.source, Source::Turn { turn_id } if turn_id.session == session);
            shelf
                .notebooks()
                .flat_map(|notes| notes.before(None))
                .filter(is_its)
                .map(|note| note.note_id)
                .collect()
        };
        for id in library.study(user, from_it).await {
            library.remove(user, id).await?;
            self.scope.publish_to(user, Change::Notes);
        }
        Ok(())
    }

    #[snapshot]
    async fn overview(&self, call: &Call) -> Result<serde_json::Value> {
        let count = |shelf: &Shelf| (shelf.depth(), shelf.notebooks().map(Notebook::len).sum::<usize>());
        let (depth, notes) = self.library().await?.glance(&call.caller().user, count).await;
        Ok(serde_json::json!({"notes": notes, "depth": depth}))
    }

    async fn library(&self) -> Result<&Arc<Library>> {
        self.library.get_or_try_init(|| async { Library::open(self.path.clone()).await.map(Arc::new) }).await
    }

    fn embed_the_rest(&self, library: &Arc<Library>) {
        let (mut running, library, bus) =
            (self.embedding.borrow_mut(), library.clone(), self.scope.bus().clone());
        if running.as_ref().is_none_or(AbortOnDropHandle::is_finished) {
            *running = Some(AbortOnDropHandle::new(tokio::spawn(async move {
                if let Err(error) = library.embed_the_rest(&bus).await {
                    tracing::warn!(%error, "some notes are recalled by keyword alone");
                }
            })));
        }
    }
}

/// A blank name is no project.
fn project_of(named: Option<String>, call: &Call) -> Result<Option<String>> {
    let own = call.caller().project.clone();
    match named {
        Some(name)
            if call.caller().agent.is_some()
                && folded(&name) != folded(own.as_deref().unwrap_or_default()) =>
        {
            Err(Error::new(Code::Forbidden, "an agent reads only the notes of the project that it works in"))
        }
        named => Ok(named.or(own).filter(|name| !name.trim().is_empty())),
    }
}

fn checked(depth: usize) -> Result<usize> {
    Some(depth)
        .filter(|&depth| depth <= MAX_DEPTH)
        .ok_or_else(|| Error::new(Code::BadPayload, format_args!("a depth is from 0 to {MAX_DEPTH} notes")))
}
