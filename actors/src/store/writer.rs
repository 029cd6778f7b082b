//! The one thread that writes. Commits that arrive while it is syncing share the next sync.

use std::{
    io,
    sync::{
        Arc,
        mpsc::{Receiver, RecvTimeoutError},
    },
    time::{Duration, Instant},
};

use mountbus_runtime::{Code, Error, Result};
use tokio::sync::oneshot;

use super::{Event, Medium, Record, failure, no_such_session, now, replay, update::Update};

const MAX_GROUP: usize = 1024;
/// Room is written ahead, in zeros, because a sync that does not grow the file is much quicker.
const ROOM_AHEAD: u64 = 256 << 10;
/// Only deletions may use the last of it, so that they can empty a full disk.
const RESERVE: u64 = 16 << 10;
const MEND_EVERY: Duration = Duration::from_secs(1);

pub enum Request {
    Commit(Commit),
    /// A reader has found that the index has failed.
    Mend,
    Probe(oneshot::Sender<Result<()>>),
    Close(oneshot::Sender<()>),
}

pub struct Commit {
    pub records: Vec<Record>,
    pub done: oneshot::Sender<Result<()>>,
}

impl Commit {
    fn deletes(&self) -> bool {
        matches!(self.records[..], [Record { event: Event::Deleted, .. }])
    }
}

struct Writer {
    medium: Arc<dyn Medium>,
    end: u64,
    room_until: u64,
    /// A write has failed, so the index may not match the journal.
    in_doubt: bool,
    /// The last commit has failed.
    has_refused: bool,
    next_sweep: u64,
    next_mending: Instant,
}

pub fn run(medium: Arc<dyn Medium>, end: u64, requests: &Receiver<Request>) {
    let mut writer = Writer {
        medium,
        end,
        room_until: end,
        in_doubt: false,
        has_refused: false,
        next_sweep: 0,
        next_mending: Instant::now(),
    };
    let mut closing = None;
    while closing.is_none()
        && let Some(first) = writer.next_of(requests)
    {
        let mut group = Vec::new();
        for request in [first].into_iter().chain(requests.try_iter().take(MAX_GROUP)) {
            match request {
                // A deletion has to find all that came before it in the index, and stop all that comes after.
                Request::Commit(commit) if commit.deletes() => {
                    writer.commit(std::mem::take(&mut group));
                    writer.commit(vec![commit]);
                }
                Request::Commit(commit) => group.push(commit),
                Request::Mend => {}
                Request::Probe(done) => _ = done.send(writer.probe()),
                Request::Close(done) => closing = Some(done),
            }
        }
        writer.commit(group);
        writer.medium.tend_index();
        writer.mend_index();
    }
    _ = writer.medium.truncate(writer.end);
    drop(writer);
}

impl Writer {
    fn next_of(&self, requests: &Receiver<Request>) -> Option<Request> {
        if !self.medium.index_has_failed() {
            return requests.recv().ok();
        }
        match requests.recv_timeout(MEND_EVERY) {
            Err(RecvTimeoutError::Timeout) => Some(Request::Mend),
            request => request.ok(),
        }
    }

    fn mend_index(&mut self) {
        if !self.medium.index_has_failed() || Instant::now() < self.next_mending {
            return;
        }
        let began = Instant::now();
        match self.cut_off_refused().and_then(|()| self.medium.renew_index()) {
            Ok(()) => {
                tracing::warn!(journal = self.medium.describe(), "its index had failed, and was rebuilt")
            }
            Err(cause) => tracing::debug!(%cause, "the index cannot be rebuilt yet"),
        }
        // Commits wait meanwhile, so tries that keep failing get only a tenth of the time.
        self.next_mending = Instant::now() + MEND_EVERY.max(began.elapsed() * 9);
    }

    /// Lines whose commit has failed must never be taken for stored.
    fn cut_off_refused(&self) -> io::Result<()> {
        if self.in_doubt { self.medium.truncate(self.end) } else { Ok(()) }
    }

    fn commit(&mut self, group: Vec<Commit>) {
        if group.is_empty() {
            return;
        }
        let written =
            self.write(&group).map_err(|cause| failure(&*self.medium, "write to", &cause).retryable());
        self.has_refused = written.is_err();

        for (position, Commit { records, done }) in group.into_iter().enumerate() {
            _ = done.send(match &written {
                Ok(accepted) if accepted[position] => Ok(()),
                Ok(_) if matches!(records[0].event, Event::Opened(_)) => Err(Error::new(
                    Code::Busy,
                    format_args!("there is a session {} already", records[0].session),
                )),
                Ok(_) => Err(no_such_session(&records[0].session.into())),
                Err(error) => Err(error.clone()),
            });
        }
    }

    /// After a failure it tries the disk again, because a server that is not ready is sent nothing to write.
    fn probe(&mut self) -> Result<()> {
        if self.has_refused {
            let tried = self.recover().and_then(|()| {
                self.medium.write(self.end, &vec![0; ROOM_AHEAD as usize]).and_then(|()| self.medium.sync())
            });
            tried.map_err(|cause| failure(&*self.medium, "write to", &cause))?;
            self.has_refused = false;
        }
        Ok(())
    }

    fn recover(&mut self) -> io::Result<()> {
        if self.in_doubt {
            self.cut_off_refused()?;
            self.end = replay::catch_up(&*self.medium)?;
            (self.room_until, self.in_doubt) = (self.end, false);
        }
        Ok(())
    }

    /// Returns, for each commit, whether it fitted: it opens a session that is new, or adds to one that is there.
    fn write(&mut self, group: &[Commit]) -> io::Result<Vec<bool>> {
        let medium = &*self.medium.clone();
        self.recover()?;
        let (mut update, mut lines, mut accepted) =
            (Update::new(medium), Vec::with_capacity(4096), Vec::new());
        let mut deleted = None;
        for commit in group {
            let first = &commit.records[0];
            let fits = matches!(first.event, Event::Opened(_)) != update.knows(first.session)?;
            accepted.push(fits);
            for record in commit.records.iter().filter(|_| fits) {
                let span = record.encode(&mut lines, self.end);
                match record.event {
                    Event::Deleted => deleted = Some((record.session, span)),
                    _ => update.add(record, span)?,
                }
            }
        }
        if now() >= self.next_sweep && deleted.is_none() {
            self.next_sweep = update.sweep()?;
        }
        if deleted.is_none() {
            self.make_room(self.end + lines.len() as u64)?;
        }
        // The index has been read by now, so a commit that is refused is not in the journal. A deletion may be, and
        // is then finished before the next commit.
        self.in_doubt = true;
        let written = medium.write(self.end, &lines).and_then(|()| medium.sync());
        written.inspect_err(|_| _ = self.cut_off_refused())?;
        self.end += lines.len() as u64;
        if let Some((session, deletion)) = deleted {
            update.erase(session, deletion)?;
        }
        update.apply(self.end)?;
        self.in_doubt = false;
        Ok(accepted)
    }

    /// Makes sure of the room for lines that will reach to `end`, and of the reserve after them.
    fn make_room(&mut self, end: u64) -> io::Result<()> {
        if end + RESERVE > self.room_until {
            let from = self.end.max(self.room_until);
            let fill = |to: u64| self.medium.write(from, &vec![0; (to - from) as usize]).map(|()| to);
            let filled = fill(end + ROOM_AHEAD).or_else(|_| fill(end + RESERVE));
            // Otherwise a large commit that is refused would keep all that was left of the disk.
            self.room_until = filled.inspect_err(|_| _ = self.medium.truncate(from))?;
        }
        Ok(())
    }
}
