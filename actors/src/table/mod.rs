//! Durable records by key, for an actor that keeps them in memory.

mod file;

use std::{io, marker::PhantomData, mem, path::PathBuf, sync::Arc};

use mountbus_runtime::{Code, Error, Result};
use parking_lot::Mutex;
use serde::{Serialize, de::DeserializeOwned};
use tokio::{runtime::Handle, sync::oneshot};
use uuid::Uuid;

use self::file::{Change, TableFile};
use crate::{line, off_thread};

/// A cheap handle. Changes are written in the order that they were made, and those that wait share a sync.
pub struct Table<T> {
    disk: Option<Arc<Disk>>,
    records: PhantomData<fn(T)>,
}

struct Disk {
    path: PathBuf,
    file: Mutex<TableFile>,
    waiting: Mutex<Waiting>,
    runtime: Handle,
}

#[derive(Default)]
struct Waiting {
    changes: Vec<(Change, oneshot::Sender<Result<()>>)>,
    is_being_written: bool,
}

impl<T> Clone for Table<T> {
    fn clone(&self) -> Self {
        Self { disk: self.disk.clone(), records: PhantomData }
    }
}

impl<T: Serialize + DeserializeOwned + Send + 'static> Table<T> {
    /// Also returns the records, the least recently changed first. Without a path, nothing is kept.
    pub async fn open(path: Option<PathBuf>) -> Result<(Self, Vec<(Uuid, T)>)> {
        let Some(path) = path else { return Ok((Self { disk: None, records: PhantomData }, Vec::new())) };
        let (file, records) = match path.try_exists() {
            Ok(false) => (TableFile::absent(path.clone()), Vec::new()),
            _ => {
                let read = path.clone();
                off_thread(move || TableFile::read(read))
                    .await
                    .map_err(|cause| failure("read", &path, &cause))?
            }
        };
        let disk = Disk { path, file: file.into(), waiting: Mutex::default(), runtime: Handle::current() };
        Ok((Self { disk: Some(Arc::new(disk)), records: PhantomData }, records))
    }

    /// Completes once the record is on disk, in place of any other with that key.
    pub fn put(&self, key: Uuid, record: &T) -> impl Future<Output = Result<()>> + Send + use<T> {
        let mut text = Vec::new();
        if self.disk.is_some() {
            line::encode(&(key, record), &mut text);
        }
        self.change(Change::Put(key, text))
    }

    /// Completes once the record's text has left the disk.
    pub fn remove(&self, key: Uuid) -> impl Future<Output = Result<()>> + Send + use<T> {
        self.change(Change::Remove(key))
    }

    fn change(&self, change: Change) -> impl Future<Output = Result<()>> + Send + use<T> {
        let written = self.disk.as_ref().map(|disk| disk.enqueue(change));
        async move {
            let Some(written) = written else { return Ok(()) };
            written.await.unwrap_or_else(|_| Err(Error::new(Code::Storage, "the store is closed")))
        }
    }
}

impl Disk {
    fn enqueue(self: &Arc<Self>, change: Change) -> oneshot::Receiver<Result<()>> {
        let ((done, written), mut waiting) = (oneshot::channel(), self.waiting.lock());
        waiting.changes.push((change, done));
        if !mem::replace(&mut waiting.is_being_written, true) {
            let disk = self.clone();
            self.runtime.spawn_blocking(move || disk.write_waiting());
        }
        written
    }

    fn write_waiting(&self) {
        loop {
            let mut waiting = self.waiting.lock();
            let (changes, askers): (Vec<_>, Vec<_>) = waiting.changes.drain(..).unzip();
            waiting.is_being_written = !changes.is_empty();
            drop(waiting);
            if changes.is_empty() {
                return;
            }
            let mut askers = askers.into_iter();
            for run in changes.chunk_by(|a, b| a.is_put() == b.is_put()) {
                let written =
                    self.file.lock().write(run).map_err(|cause| failure("write", &self.path, &cause));
                askers.by_ref().take(run.len()).for_each(|asker| _ = asker.send(written.clone()));
            }
        }
    }
}

fn failure(verb: &str, path: &std::path::Path, cause: &io::Error) -> Error {
    Error::new(Code::Storage, format_args!("cannot {verb} {}: {cause}", path.display()))
}

#[cfg(test)]
mod tests {
    use std::fs;

    use futures::future::try_join_all;

    use super::*;

    async fn open(path: &std::path::Path) -> (Table<String>, Vec<(u128, String)>) {
        let (table, records) = Table::open(Some(path.into())).await.unwrap();
        (table, records.into_iter().map(|(key, text)| (key.as_u128(), text)).collect())
    }

    #[tokio::test]
    async fn old_text_leaves_the_file_and_its_room_is_taken_back() {
        let folder = tempfile::tempdir().unwrap();
        let (path, key) = (folder.path().join("table"), Uuid::from_u128);
        let (table, _) = open(&path).await;
        let puts = [(1, "first"), (2, "second"), (3, "third"), (1, "edited")];
        try_join_all(puts.map(|(at, text)| table.put(key(at), &text.into()))).await.unwrap();
        table.remove(key(2)).await.unwrap();
        let text = fs::read_to_string(&path).unwrap();
        assert!(!text.contains("first") && !text.contains("second"), "{text}");

        for round in 0..100 {
            table.put(key(4), &format!("{round:50000}")).await.unwrap();
        }
        table.put(key(4), &"last".into()).await.unwrap();
        assert!(fs::metadata(&path).unwrap().len() < 2 << 20);
        assert_eq!(open(&path).await.1, [(3, "third".into()), (1, "edited".into()), (4, "last".into())]);
    }

    #[tokio::test]
    async fn a_crash_or_damage_costs_no_other_record() {
        let folder = tempfile::tempdir().unwrap();
        let (path, key) = (folder.path().join("table"), Uuid::from_u128);
        let mut text = b"0badc0de damaged\n            half erased\n".to_vec();
        line::encode(&(key(1), "older"), &mut text);
        line::encode(&(key(1), "newer"), &mut text);
        fs::write(&path, [&text[..], b"12345678 [\"torn"].concat()).unwrap();

        let (table, records) = open(&path).await;
        assert_eq!(records, [(1, "newer".into())]);
        table.put(key(2), &"added".into()).await.unwrap();
        table.remove(key(1)).await.unwrap();
        assert_eq!(open(&path).await.1, [(2, "added".into())]);
        let text = fs::read_to_string(&path).unwrap();
        assert!(
            text.contains("damaged") && !["erased", "older", "torn"].iter().any(|gone| text.contains(gone))
        );
    }
}
