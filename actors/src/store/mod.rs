//! Where sessions are kept.
//!
//! The journal is the truth: one line for each record, appended and synced. sled is an index into it, holds no
//! text, and can always be rebuilt. So deleting a session can overwrite every byte of its text.

mod backlog;
mod blocks;
mod derived;
mod disk;
mod erasure;
mod head;
mod index;
mod index_folder;
mod memory;
mod reading;
mod recent;
mod record;
mod replay;
mod update;
mod write_behind;
mod writer;

use std::{
    collections::BTreeMap,
    io,
    ops::{Range, RangeInclusive},
    path::Path,
    sync::{Arc, mpsc},
    thread,
    time::{SystemTime, UNIX_EPOCH},
};

pub use backlog::{Backlog, Derivative};
pub use derived::Label;
pub use head::Head;
use mountbus_protocol::{Mount, RequestId, SessionId, TurnId, UserId, sessions::List};
use mountbus_runtime::{Caller, Code, Error, Result};
pub use reading::Reading;
pub use record::{Digest, Event, Lineage, Opening, Prompted, Record};
use tokio::sync::oneshot;

use self::{derived::Derivatives, index::Shelf, recent::Recent, record::Span, writer::Request};

/// The layout of a store and of its records. A newer one is refused, untouched.
pub const FORMAT: u32 = 1;

/// Changes to the index. An entry without a value is removed.
type Entries = Vec<(Vec<u8>, Option<Vec<u8>>)>;
/// Takes a key and its value, and returns whether to go on.
type Visit<'a> = &'a mut dyn FnMut(&[u8], &[u8]) -> bool;

/// What a store needs of the place that it lives in.
trait Medium: Send + Sync {
    fn journal_len(&self) -> io::Result<u64>;
    fn read(&self, at: u64, bytes: &mut [u8]) -> io::Result<()>;
    fn write(&self, at: u64, bytes: &[u8]) -> io::Result<()>;
    fn truncate(&self, len: u64) -> io::Result<()>;
    fn sync(&self) -> io::Result<()>;
    /// Gives the room of these blank bytes back. They may then read as zeros, and nothing moves.
    fn release(&self, bytes: Range<u64>) -> io::Result<()>;

    /// Visits the index's entries in `keys`, from the last.
    fn scan_back(&self, keys: Range<Vec<u8>>, visit: Visit) -> io::Result<()>;
    fn get(&self, key: &[u8]) -> io::Result<Option<Vec<u8>>>;
    /// A crash keeps all of these changes or none, and none without those before them.
    fn update(&self, entries: Entries);
    /// Does the index's own writing, if enough is waiting. It is called when no commit is kept waiting by it.
    fn tend_index(&self);
    /// Makes the index's changes so far survive a kill.
    fn flush_index(&self) -> io::Result<()>;
    fn index_has_failed(&self) -> bool;
    /// Puts an index that is built from the journal in the place of one that has failed.
    fn renew_index(&self) -> io::Result<()>;

    fn derivatives(&self) -> &Derivatives;

    fn describe(&self) -> String;
}

/// A cheap handle. Reads run on the caller's thread; writes are grouped on one thread, and share a sync.
#[derive(Clone)]
pub struct Store {
    medium: Arc<dyn Medium>,
    folder: Option<Arc<Path>>,
    /// Unbounded, but each request holds a place in a bounded mailbox until it is answered.
    writer: mpsc::Sender<Request>,
    /// Records before this point were written by an earlier process.
    opened_at: u64,
    pub is_ephemeral: bool,
}

impl Store {
    /// Without a folder, the store lives in memory.
    pub fn open(folder: Option<&Path>) -> Result<Self> {
        let medium: Arc<dyn Medium> = match folder {
            Some(folder) => Arc::new(disk::Disk::open(folder)?),
            None => Arc::new(memory::Memory::default()),
        };
        let opened_at = match replay::catch_up(&*medium) {
            Err(_) if medium.index_has_failed() => {
                medium.renew_index().and_then(|()| replay::catch_up(&*medium))
            }
            end => end,
        };
        let opened_at = opened_at.map_err(|cause| failure(&*medium, "open", &cause))?;
        let (writer, requests) = mpsc::channel();
        let written = medium.clone();
        let thread = thread::Builder::new().name("mountbus-store".into());
        thread
            .spawn(move || writer::run(written, opened_at, &requests))
            .map_err(|cause| failure(&*medium, "open", &cause))?;
        Ok(Self { medium, folder: folder.map(Into::into), writer, opened_at, is_ephemeral: false })
    }

    /// A store in memory, for sessions that have asked for one.
    pub fn ephemeral() -> Result<Self> {
        Ok(Self { is_ephemeral: true, ..Self::open(None)? })
    }

    pub fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.medium, &other.medium)
    }

    /// It holds no session, and no other handle could be about to write one.
    pub fn is_deserted(&self) -> bool {
        // This handle, and the writer.
        Arc::strong_count(&self.medium) == 2 && index::has_heads(&*self.medium).is_ok_and(|any| !any)
    }

    pub fn bytes(&self) -> u64 {
        self.medium.journal_len().unwrap_or_default()
    }

    /// Completes once the records, all of one session, are on disk.
    pub async fn commit(&self, records: Vec<Record>) -> Result<()> {
        self.ask_writer(|done| Request::Commit(writer::Commit { records, done })).await
    }

    /// Fails while the store cannot write.
    pub async fn probe(&self) -> Result<()> {
        self.ask_writer(Request::Probe).await
    }

    async fn ask_writer(&self, request: impl FnOnce(oneshot::Sender<Result<()>>) -> Request) -> Result<()> {
        let (done, result) = oneshot::channel();
        _ = self.writer.send(request(done));
        result.await.unwrap_or_else(|_| Err(Error::new(Code::Storage, "the store is closed")))
    }

    /// Completes once the writer has finished and let go of the files.
    pub async fn close(&self) {
        let (done, closed) = oneshot::channel();
        _ = self.writer.send(Request::Close(done));
        _ = closed.await;
    }

    /// Another user's session, or one aimed beyond the caller's reach, is as unknown as one that never was.
    pub fn head(&self, caller: &Caller, session: &SessionId) -> Result<Head> {
        let head = session.uuid().map(|session| index::head(&*self.medium, session)).transpose();
        self.checked(head)?
            .flatten()
            .filter(|head| head.user == caller.user && caller.reaches(&head.target))
            .ok_or_else(|| no_such_session(session))
    }

    /// Whether any user has a session with this id.
    pub fn has(&self, session: uuid::Uuid) -> Result<bool> {
        Ok(self.checked(index::head(&*self.medium, session))?.is_some())
    }

    /// The records of these turns, in order.
    pub fn turns(&self, head: &Head, turns: RangeInclusive<u32>) -> Result<Vec<Record>> {
        let spans = self.checked(index::spans(&*self.medium, head.session, turns))?;
        spans.into_iter().map(|(_, span)| self.record(head, span)).collect()
    }

    pub fn record(&self, head: &Head, span: Span) -> Result<Record> {
        let mut line = vec![0; span.len as usize];
        self.checked(self.medium.read(span.at, &mut line))?;
        Record::decode(&line).filter(|record| record.session == head.session).ok_or_else(|| {
            let session = head.session.into();
            self.head(&Caller::user(&head.user.0), &session).err().unwrap_or_else(|| {
                let place = format!("{} is damaged at byte {}", self.medium.describe(), span.at);
                let advice =
                    "restore a backup, or stop mountbus and delete the folder `index` beside it to open what is left";
                Error::new(Code::Storage, format_args!("session {session} cannot be read: {place}; {advice}"))
            })
        })
    }

    /// A turn outlives its process only while it waits on a card.
    pub fn may_be_running(&self, head: &Head) -> bool {
        head.waiting || head.place.max(head.moved) >= self.opened_at
    }

    /// Every user's sessions that wait on a card.
    pub fn waiting(&self) -> Result<Vec<Head>> {
        self.checked(index::waiting(&*self.medium))
    }

    /// The user's sessions that come before `place` in the order of their latest prompts, newest first.
    pub fn list(&self, caller: &Caller, among: &List, mut place: u64, limit: usize) -> Result<Vec<Head>> {
        // Scratch threads are sifted from the whole list, so that a plain turn has no more entries to write.
        let project = among.project.as_deref().and_then(head::project_key);
        let (shelf, mut heads) = (Shelf(&caller.user, among.target_key.as_ref(), project), Vec::new());
        while heads.len() < limit {
            let page = self.checked(index::list(&*self.medium, shelf, place, limit))?;
            let next = page.last().filter(|_| page.len() == limit).map(|last| last.place);
            heads
                .extend(page.into_iter().filter(|head| caller.reaches(&head.target) && head.is_among(among)));
            let Some(next) = next else { break };
            place = next;
        }
        heads.truncate(limit);
        Ok(heads)
    }

    /// The session that this one was first forked from, and all that were forked from that one or from its forks.
    pub fn family(&self, head: &Head) -> Result<Vec<Head>> {
        let mut family = self.checked(index::family(&*self.medium, head.root()))?;
        family.retain(|member| member.user == head.user);
        Ok(family)
    }

    pub fn unread(&self, caller: &Caller) -> Result<BTreeMap<Mount, u32>> {
        let mut targets = self.checked(index::unread(&*self.medium, &caller.user))?;
        targets.retain(|target, _| caller.reaches(target));
        Ok(targets)
    }

    /// The turns that the user's frames with this id have started in the last ten minutes.
    pub fn recent(&self, user: &UserId, request: &RequestId, payload: Option<Digest>) -> Result<Vec<TurnId>> {
        self.checked(Recent::new(user, request).find(&*self.medium, payload, now()))
    }

    pub fn describe(&self) -> String {
        self.medium.describe()
    }

    fn checked<T>(&self, result: io::Result<T>) -> Result<T> {
        result.map_err(|cause| {
            let error = failure(&*self.medium, "read", &cause);
            if !self.medium.index_has_failed() {
                return error;
            }
            _ = self.writer.send(Request::Mend);
            error.retryable()
        })
    }
}

fn failure(medium: &dyn Medium, verb: &str, cause: &io::Error) -> Error {
    Error::new(Code::Storage, format_args!("cannot {verb} {}: {cause}", medium.describe()))
}

fn no_such_session(session: &SessionId) -> Error {
    Error::new(
        Code::NoSuchSession,
        format_args!("there is no session \"{session}\"; `mountbus sessions` lists those there are"),
    )
}

/// Milliseconds since 1970.
pub fn now() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_millis() as u64
}
