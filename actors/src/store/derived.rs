//! A file of entries that are worked out from the journal's turns, for a search to scan.
//!
//! It starts with how much of the journal it covers, and its own length. Each entry is a [`Label`], a length and a body.
//! Like the journal it is only added to, and overwritten where a session is deleted. It is opened for each use, so
//! it costs nothing until then.

use std::{
    fs::{File, OpenOptions},
    io::{self, BufReader, Cursor, ErrorKind, Read, Seek, SeekFrom, Write},
    os::unix::fs::OpenOptionsExt,
    path::{Path, PathBuf},
};

use mountbus_protocol::UserId;
use parking_lot::{Mutex, MutexGuard};
use uuid::Uuid;

use super::Digest;

const HEADER_BYTES: u64 = 16;
const LABEL_BYTES: usize = 36;
/// A file that is longer than this is written anew once most of it is erased.
const MIN_SHRUNK_BYTES: u64 = 16 << 10;

/// The two that a store has.
#[derive(Default)]
pub struct Derivatives {
    pub words: Derived,
    pub meanings: Derived,
}

#[derive(Default)]
pub struct Derived {
    /// Without it, the entries are in memory.
    path: Option<PathBuf>,
    state: Mutex<State>,
}

#[derive(Default)]
pub struct State {
    in_memory: Vec<u8>,
    erasures: u64,
}

/// How far a file had come when its next entries were begun.
#[derive(Clone, Copy, PartialEq)]
pub struct Bookmark {
    pub covers: u64,
    erasures: u64,
}

#[derive(Clone, Copy)]
pub struct Label {
    pub session: Uuid,
    /// 0 for the title.
    pub turn: u32,
    /// The session's place in the lists when the entry was made.
    pub place: u64,
    pub owner: u64,
}

trait Place: Read + Write + Seek {
    /// Makes the first `len` bytes durable, and drops the rest.
    fn settle(&mut self, len: u64) -> io::Result<()>;
}

struct Open<'a> {
    place: Box<dyn Place + 'a>,
    covers: u64,
    len: u64,
}

impl Derivatives {
    pub fn in_folder(folder: &Path) -> Self {
        let named = |name| Derived { path: Some(folder.join(name)), ..Derived::default() };
        Self { words: named("words"), meanings: named("meanings") }
    }
}

impl Derived {
    /// A file that is cut short, or that covers more than the journal has, starts again.
    pub(super) fn bookmark(&self, journal_end: u64) -> io::Result<Bookmark> {
        let mut state = self.state.lock();
        let erasures = state.erasures;
        let mut open = self.open(&mut state)?;
        if open.covers > journal_end || open.is_cut_short()? {
            open.clear()?;
        }
        Ok(Bookmark { covers: open.covers, erasures })
    }

    /// Does nothing, and says so, if the file has moved on since `from`: the entries may be of a session that is gone.
    pub(super) fn append(
        &self,
        from: Bookmark,
        covers: u64,
        entries: &[(Label, Vec<u8>)],
    ) -> io::Result<bool> {
        let mut state = self.state.lock();
        let erasures = state.erasures;
        let mut open = self.open(&mut state)?;
        if from != (Bookmark { covers: open.covers, erasures }) {
            return Ok(false);
        }
        let bytes: Vec<_> = entries.iter().flat_map(|(label, body)| label.before(body)).collect();
        open.add(&bytes, covers).map(|()| true)
    }

    pub(super) fn scan(&self, user: &UserId, mut visit: impl FnMut(Label, &[u8])) -> io::Result<()> {
        let (mut state, owner) = (self.state.lock(), Label::owner(user));
        let is_sound = self.open(&mut state)?.walk(|_, label, body| {
            if label.owner == owner {
                visit(label, body);
            }
        })?;
        is_sound.then_some(()).ok_or_else(|| io::Error::other("a search index was damaged; search again"))
    }

    /// Overwrites these entries. While the guard lives, nobody can begin new ones.
    pub(super) fn erase(&self, is_meant: impl Fn(Label) -> bool) -> io::Result<MutexGuard<'_, State>> {
        let mut state = self.state.lock();
        state.erasures += 1;
        if self.path.as_ref().is_none_or(|path| path.exists()) {
            self.open(&mut state)?.erase(is_meant)?;
        }
        Ok(state)
    }

    fn open<'a>(&self, state: &'a mut State) -> io::Result<Open<'a>> {
        let mut options = OpenOptions::new();
        options.read(true).write(true).create(true).truncate(false).mode(0o600);
        let mut place: Box<dyn Place + 'a> = match &self.path {
            Some(path) => Box::new(
                options
                    .open(path)
                    .map_err(|cause| io::Error::other(format!("{}: {cause}", path.display())))?,
            ),
            None => Box::new(Cursor::new(&mut state.in_memory)),
        };
        let mut header = [[0; 8]; 2];
        match place.read_exact(header.as_flattened_mut()) {
            Err(cause) if cause.kind() == ErrorKind::UnexpectedEof => header = <_>::default(),
            read => read?,
        }
        let [covers, len] = header.map(u64::from_le_bytes);
        Ok(Open { place, covers, len: len.max(HEADER_BYTES) })
    }
}

impl Open<'_> {
    fn write(&mut self, at: u64, bytes: &[u8]) -> io::Result<()> {
        self.place.seek(SeekFrom::Start(at))?;
        self.place.write_all(bytes)
    }

    fn add(&mut self, entries: &[u8], covers: u64) -> io::Result<()> {
        let len = self.len + entries.len() as u64;
        self.write(self.len, entries)?;
        if !entries.is_empty() {
            self.place.settle(len)?;
        }
        self.write(0, &[covers.to_le_bytes(), len.to_le_bytes()].concat())
    }

    fn erase(&mut self, is_meant: impl Fn(Label) -> bool) -> io::Result<()> {
        let is_kept = |label: Label| label.owner != 0 && !is_meant(label);
        let (mut found, mut kept_bytes) = (Vec::new(), 0);
        let is_sound = self.walk(|at, label, body| {
            found.extend(is_meant(label).then_some((at, body.len())));
            kept_bytes += if is_kept(label) { LABEL_BYTES + 4 + body.len() } else { 0 };
        })?;
        if !is_sound {
            return Ok(());
        }
        if self.len > MIN_SHRUNK_BYTES.max(2 * kept_bytes as u64) {
            let (covers, mut kept) = (self.covers, Vec::with_capacity(kept_bytes));
            self.walk(|_, label, body| {
                if is_kept(label) {
                    kept.extend(label.before(body));
                }
            })?;
            return self.clear().and_then(|()| self.add(&kept, covers));
        }
        for (at, len) in found {
            // The body first, so that an erasure which is cut short can still find it.
            self.write(at + LABEL_BYTES as u64 + 4, &vec![0; len])?;
            self.write(at, &[0; LABEL_BYTES])?;
        }
        self.place.settle(self.len)
    }

    fn is_cut_short(&mut self) -> io::Result<bool> {
        Ok(self.len > HEADER_BYTES.max(self.place.seek(SeekFrom::End(0))?))
    }

    fn clear(&mut self) -> io::Result<()> {
        (self.covers, self.len) = (0, HEADER_BYTES);
        self.place.settle(0)
    }

    /// Visits each entry with its offset. A file that is damaged is emptied instead, and the result is false.
    fn walk(&mut self, mut visit: impl FnMut(u64, Label, &[u8])) -> io::Result<bool> {
        let end = self.len;
        if self.is_cut_short()? {
            return self.clear().map(|()| false);
        }
        let mut at = self.place.seek(SeekFrom::Start(HEADER_BYTES))?;
        let mut reader = BufReader::with_capacity(128 << 10, &mut self.place);
        let (mut lead, mut body) = ([0; LABEL_BYTES + 4], Vec::new());
        while at + lead.len() as u64 <= end {
            reader.read_exact(&mut lead)?;
            let len = u32::from_le_bytes(field(&lead, LABEL_BYTES));
            let next = at + lead.len() as u64 + u64::from(len);
            if next > end {
                break;
            }
            body.resize(len as usize, 0);
            reader.read_exact(&mut body)?;
            visit(at, Label::decode(&lead), &body);
            at = next;
        }
        if at == end { Ok(true) } else { self.clear().map(|()| false) }
    }
}

impl Label {
    pub(super) fn owner(user: &UserId) -> u64 {
        Digest::of(user).0.as_u64_pair().0
    }

    /// The whole entry.
    fn before(self, body: &[u8]) -> Vec<u8> {
        let (Self { session, turn, place, owner }, len) = (self, (body.len() as u32).to_le_bytes());
        [&session.as_bytes()[..], &turn.to_le_bytes(), &place.to_le_bytes(), &owner.to_le_bytes(), &len, body]
            .concat()
    }

    fn decode(bytes: &[u8]) -> Self {
        Self {
            session: Uuid::from_bytes(field(bytes, 0)),
            turn: u32::from_le_bytes(field(bytes, 16)),
            place: u64::from_le_bytes(field(bytes, 20)),
            owner: u64::from_le_bytes(field(bytes, 28)),
        }
    }
}

fn field<const N: usize>(bytes: &[u8], at: usize) -> [u8; N] {
    *bytes[at..].first_chunk().expect("a whole label was read")
}

impl Place for File {
    fn settle(&mut self, len: u64) -> io::Result<()> {
        self.set_len(len)?;
        self.sync_data()
    }
}

impl Place for Cursor<&mut Vec<u8>> {
    fn settle(&mut self, len: u64) -> io::Result<()> {
        self.get_mut().truncate(len as usize);
        Ok(())
    }
}
