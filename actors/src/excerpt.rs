//! The start and the end of what a process prints, however much that is.

use std::{collections::VecDeque, fmt};

use parking_lot::Mutex;
use tokio::io::{AsyncRead, AsyncReadExt};

pub struct Excerpt {
    /// For each end.
    room: usize,
    kept: Mutex<Kept>,
}

#[derive(Default)]
struct Kept {
    start: Vec<u8>,
    left_out: u64,
    end: VecDeque<u8>,
}

impl Excerpt {
    pub fn new(bytes: usize) -> Self {
        Self { room: bytes / 2, kept: Mutex::default() }
    }

    pub fn push(&self, bytes: &[u8]) {
        let kept = &mut *self.kept.lock();
        let (start, end) = bytes.split_at(bytes.len().min(self.room - kept.start.len()));
        kept.start.extend(start);
        kept.end.extend(end);
        let excess = kept.end.len().saturating_sub(self.room);
        kept.end.drain(..excess);
        kept.left_out += excess as u64;
    }

    /// Reads to the end. If it is dropped sooner, nothing that it has read is lost.
    pub async fn fill_from(&self, mut pipe: impl AsyncRead + Unpin) {
        let mut buffer = vec![0; self.room.min(64 << 10)];
        while let Ok(count @ 1..) = pipe.read(&mut buffer).await {
            self.push(&buffer[..count]);
        }
    }
}

impl fmt::Display for Excerpt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Kept { start, left_out, end } = &*self.kept.lock();
        let gap =
            if *left_out > 0 { format!("\n[… {left_out} bytes left out …]\n") } else { String::new() };
        let (older, newer) = end.as_slices();
        f.write_str(&String::from_utf8_lossy(&[start, gap.as_bytes(), older, newer].concat()))
    }
}
