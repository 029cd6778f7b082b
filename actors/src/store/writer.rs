//! The one thread that writes. Commits that arrive while it is syncing share the next sync.

use std::{
    io,
    sync::{Arc, mpsc::Receiver},
};

use mountbus_runtime::{Code, Error, Result};
use tokio::sync::oneshot;

use super::{Event, Medium, Record, failure, no_such_session, now, replay, update::Update};

const MAX_GROUP: usize = 1024;
/// Room is written ahead, in zeros, because a sync that does not grow the file is much quicker.
const ROOM_AHEAD: usize = 256 << 10;

pub enum Request {
    Commit(Commit),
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
    next_sweep: u64,
}

pub fn run(medium: Arc<dyn Medium>, end: u64, requests: &Receiver<Request>) {
    let mut writer = Writer { medium, end, room_until: end, in_doubt: false, next_sweep: 0 };
    let mut closing = None;
    while closing.is_none()
        && let Ok(first) = requests.recv()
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
                Request::Close(done) => closing = Some(done),
            }
        }
        writer.commit(group);
        writer.medium.tend_index();
    }
    if !writer.in_doubt {
        _ = writer.medium.truncate(writer.end);
    }
    drop(writer);
}

impl Writer {
    fn commit(&mut self, group: Vec<Commit>) {
        if group.is_empty() {
            return;
        }
        let written =
            self.write(&group).map_err(|cause| failure(&*self.medium, "write to", &cause).retryable());
        self.in_doubt = written.is_err();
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

    /// Returns, for each commit, whether it fitted: it opens a session that is new, or adds to one that is there.
    fn write(&mut self, group: &[Commit]) -> io::Result<Vec<bool>> {
        let medium = &*self.medium.clone();
        if self.in_doubt {
            self.end = replay::catch_up(medium)?;
            self.room_until = self.end;
        }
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
                    Event::Deleted => deleted = Some(record.session),
                    _ => update.add(record, span)?,
                }
            }
        }
        if now() >= self.next_sweep && deleted.is_none() {
            self.next_sweep = update.sweep()?;
        }
        // The index has been read by now, so a commit that is refused is not in the journal. A deletion may be, and
        // is then finished before the next commit.
        self.append(&lines)?;
        if let Some(session) = deleted {
            update.erase(session)?;
        }
        update.apply(self.end)?;
        Ok(accepted)
    }

    fn append(&mut self, lines: &[u8]) -> io::Result<()> {
        let end = self.end + lines.len() as u64;
        let written = self.medium.write(self.end, lines).and_then(|()| {
            // On a nearly full disk there may be no room to spare, and the records still count.
            if end > self.room_until && self.medium.write(end, &vec![0; ROOM_AHEAD]).is_ok() {
                self.room_until = end + ROOM_AHEAD as u64;
            }
            self.medium.sync()
        });
        match written {
            Ok(()) => self.end = end,
            Err(_) => _ = self.medium.truncate(self.end),
        }
        written
    }
}
