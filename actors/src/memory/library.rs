//! Every user's notes. A change reaches the disk first, and memory after.

use std::{collections::HashMap, path::PathBuf, sync::Arc};

use futures::future::try_join_all;
use mountbus_protocol::{
    UserId,
    memory::{Note, NoteId},
    projects::folded,
};
use mountbus_runtime::{Bus, Result};
use serde::{Deserialize, Serialize};
use tokio::sync::{Mutex, MutexGuard, RwLock};
use uuid::Uuid;

use super::notebook::Notebook;
use crate::{
    off_thread,
    relevance::{Vector, embed_at_leisure},
    store::Digest,
    table::Table,
};

const USUAL_DEPTH: usize = 5;
const BATCH: usize = 32;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Record {
    Note(UserId, Note, Option<Box<Vector>>),
    Depth(UserId, usize),
}

pub struct Library {
    table: Table<Record>,
    shelves: Arc<RwLock<HashMap<UserId, Shelf>>>,
    changing: Mutex<()>,
}

/// One user's.
#[derive(Default)]
pub struct Shelf {
    pub chosen_depth: Option<usize>,
    notebooks: HashMap<String, Notebook>,
}

impl Shelf {
    pub fn depth(&self) -> usize {
        self.chosen_depth.unwrap_or(USUAL_DEPTH)
    }

    pub fn notebook(&self, project: Option<&str>) -> Option<&Notebook> {
        self.notebooks.get(&folded(project.unwrap_or_default()))
    }

    pub fn notebooks(&self) -> impl Iterator<Item = &Notebook> {
        self.notebooks.values()
    }

    pub fn get(&self, id: NoteId) -> Option<&Note> {
        self.notebooks().find_map(|notebook| notebook.get(id))
    }
}

impl Library {
    pub async fn open(path: Option<PathBuf>) -> Result<Self> {
        let (table, records) = Table::open(path).await?;
        let mut shelves = HashMap::new();
        if !records.is_empty() {
            let shelve_all = move || {
                records.into_iter().for_each(|(_, record)| shelve(&mut shelves, record));
                shelves
            };
            shelves = off_thread(shelve_all).await;
        }
        Ok(Self { table, shelves: Arc::new(shelves.into()), changing: Mutex::default() })
    }

    pub async fn glance<T>(&self, user: &UserId, look: impl FnOnce(&Shelf) -> T) -> T {
        look(self.shelves.read().await.get(user).unwrap_or(&Shelf::default()))
    }

    /// For what may read every note.
    pub async fn study<T: Send + 'static>(
        &self,
        user: &UserId,
        look: impl FnOnce(&Shelf) -> T + Send + 'static,
    ) -> T {
        let (shelves, user) = (self.shelves.clone().read_owned().await, user.clone());
        off_thread(move || look(shelves.get(&user).unwrap_or(&Shelf::default()))).await
    }

    /// Held from looking a note up to changing it, so that one which has just been deleted is not put back.
    pub async fn for_change(&self) -> MutexGuard<'_, ()> {
        self.changing.lock().await
    }

    pub async fn put(&self, user: &UserId, note: Note, vector: Option<Vector>) -> Result<()> {
        self.store(key(user, Some(note.note_id)), Record::Note(user.clone(), note, vector.map(Box::new)))
            .await
    }

    pub async fn set_depth(&self, user: &UserId, depth: usize) -> Result<()> {
        let _held = self.for_change().await;
        self.store(key(user, None), Record::Depth(user.clone(), depth)).await
    }

    pub async fn remove(&self, user: &UserId, id: NoteId) -> Result<()> {
        self.table.remove(key(user, Some(id))).await?;
        if let Some(shelf) = self.shelves.write().await.get_mut(user) {
            shelf.notebooks.values_mut().for_each(|notebook| notebook.remove(id));
        }
        Ok(())
    }

    /// Embeds the notes that were saved without the model.
    pub async fn embed_the_rest(&self, bus: &Bus) -> Result<()> {
        loop {
            let waiting = self.unembedded().await;
            if waiting.is_empty() {
                return Ok(());
            }
            let texts: Vec<_> = waiting.iter().map(|(_, note)| &*note.text).collect();
            let vectors = embed_at_leisure(bus, &texts).await?;
            let _held = self.for_change().await;
            let mut puts = Vec::new();
            for ((user, note), vector) in waiting.iter().zip(vectors) {
                if self.glance(user, |shelf| shelf.get(note.note_id) == Some(note)).await {
                    puts.push(self.put(user, note.clone(), vector));
                }
            }
            try_join_all(puts).await?;
        }
    }

    async fn unembedded(&self) -> Vec<(UserId, Note)> {
        let mut waiting = Vec::new();
        for (user, shelf) in self.shelves.read().await.iter() {
            let notes = shelf.notebooks().flat_map(Notebook::unembedded).take(BATCH - waiting.len());
            waiting.extend(notes.map(|note| (user.clone(), note.clone())));
        }
        waiting
    }

    async fn store(&self, key: Uuid, record: Record) -> Result<()> {
        self.table.put(key, &record).await?;
        shelve(&mut *self.shelves.write().await, record);
        Ok(())
    }
}

/// A client may pick a note's id, so it counts only with its user.
fn key(user: &UserId, note: Option<NoteId>) -> Uuid {
    Digest::of(&(user, note)).0
}

fn shelve(shelves: &mut HashMap<UserId, Shelf>, record: Record) {
    match record {
        Record::Depth(user, depth) => shelves.entry(user).or_default().chosen_depth = Some(depth),
        Record::Note(user, note, vector) => {
            let project = folded(note.project.as_deref().unwrap_or_default());
            let notebook = shelves.entry(user).or_default().notebooks.entry(project).or_default();
            notebook.put(note, vector.map(|vector| *vector));
        }
    }
}
