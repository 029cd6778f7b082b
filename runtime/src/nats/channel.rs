//! One life of a link between two nodes. NATS may drop a message, and limits its size; this carries lines of any
//! length, each once and in order. It does no I/O.

use std::{collections::VecDeque, mem};

use super::packet::{Header, Packet};

/// Sent, and kept until it is acknowledged.
const WINDOW_BYTES: usize = 4 << 20;
const ACKNOWLEDGE_AFTER_BYTES: usize = WINDOW_BYTES / 8;
/// An idle link shows that it is alive once in this many ticks.
const IDLE_TICKS: u8 = 4;

#[derive(Default)]
pub(super) struct Channel {
    pub epoch: u64,
    /// The other node has been heard in this epoch.
    pub is_open: bool,
    segments: VecDeque<Vec<u8>>,
    queued_bytes: usize,
    /// The place of the first of `segments`, of the next to send, and of the first that has never been sent.
    acknowledged: u64,
    next: u64,
    fresh: u64,
    in_flight_bytes: usize,

    expected: u64,
    unfinished_line: Vec<u8>,
    unacknowledged_bytes: usize,
    /// A gap at `expected` has been reported, so the segments that follow it need not report it again.
    has_asked: bool,
    must_ask: bool,
    must_report: bool,
    idle_ticks: u8,
}

impl Channel {
    pub fn new(epoch: u64) -> Self {
        Self { epoch, must_report: true, ..Self::default() }
    }

    pub fn has_room(&self) -> bool {
        self.is_open && self.queued_bytes < WINDOW_BYTES
    }

    /// Lines that wait together share a segment.
    pub fn push(&mut self, mut line: String, segment_bytes: usize) {
        line.push('\n');
        self.queued_bytes += line.len();
        let has_fresh = self.acknowledged + self.segments.len() as u64 > self.fresh;
        match self.segments.back_mut() {
            Some(last) if has_fresh && last.len() + line.len() <= segment_bytes => {
                last.extend(line.as_bytes())
            }
            _ if line.len() <= segment_bytes => self.segments.push_back(line.into_bytes()),
            _ => self.segments.extend(line.as_bytes().chunks(segment_bytes).map(Vec::from)),
        }
    }

    pub fn next_packet(&mut self) -> Option<Packet<'_>> {
        let place = (self.next - self.acknowledged) as usize;
        let segment = self.segments.get(place).filter(|_| self.in_flight_bytes < WINDOW_BYTES);
        let (seq, body) = match segment {
            Some(segment) => {
                self.in_flight_bytes += segment.len();
                self.next += 1;
                self.fresh = self.fresh.max(self.next);
                (self.next - 1, &segment[..])
            }
            None if self.must_report || self.must_ask => (self.fresh, &[][..]),
            None => return None,
        };
        (self.must_report, self.unacknowledged_bytes, self.idle_ticks) = (false, 0, 0);
        let resume = mem::take(&mut self.must_ask);
        let header = Header { epoch: self.epoch, seq, ack: self.expected, is_opening: !self.is_open, resume };
        Some(Packet::Segment(header, body))
    }

    pub fn report(&mut self) {
        self.must_report = true;
    }

    /// A report shows up a last segment that was lost, which nothing follows.
    pub fn tick(&mut self) {
        (self.has_asked, self.idle_ticks) = (false, self.idle_ticks + 1);
        let is_unsettled = !self.is_open || !self.segments.is_empty() || self.unacknowledged_bytes > 0;
        self.must_report |= is_unsettled || self.idle_ticks >= IDLE_TICKS;
    }

    /// Takes a segment of this epoch, and hands on each line that it completes.
    pub fn receive(&mut self, header: Header, body: &[u8], mut deliver: impl FnMut(&[u8])) {
        self.is_open = true;
        self.must_report |= header.is_opening;
        self.acknowledge(header.ack.min(self.fresh));
        if header.resume {
            (self.next, self.in_flight_bytes) = (self.acknowledged, 0);
        }
        if header.seq > self.expected {
            self.must_ask |= !mem::replace(&mut self.has_asked, true);
        } else if header.seq == self.expected && !body.is_empty() {
            (self.expected, self.has_asked) = (self.expected + 1, false);
            self.unacknowledged_bytes += body.len();
            self.must_report |= self.unacknowledged_bytes >= ACKNOWLEDGE_AFTER_BYTES;
            for piece in body.split_inclusive(|&byte| byte == b'\n') {
                match (piece.ends_with(b"\n"), self.unfinished_line.is_empty()) {
                    (true, true) => deliver(piece),
                    (true, false) => {
                        self.unfinished_line.extend(piece);
                        deliver(&mem::take(&mut self.unfinished_line));
                    }
                    (false, _) => self.unfinished_line.extend(piece),
                }
            }
        }
    }

    fn acknowledge(&mut self, up_to: u64) {
        while self.acknowledged < up_to {
            let bytes = self.segments.pop_front().expect("it was sent, so it is kept").len();
            self.queued_bytes -= bytes;
            self.in_flight_bytes -= if self.acknowledged < self.next { bytes } else { 0 };
            self.acknowledged += 1;
        }
        self.next = self.next.max(self.acknowledged);
    }
}
