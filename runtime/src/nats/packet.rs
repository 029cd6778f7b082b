//! What one NATS message holds: a byte for its kind, its sender's id, and then a beacon or a piece of a link.

use serde::{Deserialize, Serialize};

const BEACON: u8 = b'B';
const SEGMENT: u8 = b'S';
const LEAVING: u8 = b'L';

pub(super) const HEADER_BYTES: usize = 1 + 4 * 8 + 1;

pub(super) enum Packet<'a> {
    Beacon(Beacon),
    Segment(Header, &'a [u8]),
    Leaving,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Beacon {
    pub node: String,
    pub shares: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Header {
    /// Names one life of the link. The higher wins.
    pub epoch: u64,
    /// This segment's place; or, if it is empty, that of the first one that has never been sent.
    pub seq: u64,
    /// The place of the next segment that the sender expects.
    pub ack: u64,
    /// The sender has heard nothing in this epoch, and has sent no frame.
    pub is_opening: bool,
    /// There is a gap: send again from `ack`.
    pub resume: bool,
}

impl<'a> Packet<'a> {
    /// With its sender's id.
    pub fn read(message: &'a [u8]) -> Option<(u64, Self)> {
        let (&kind, mut rest) = message.split_first()?;
        let sender = number(&mut rest)?;
        let packet = match kind {
            BEACON => Self::Beacon(serde_json::from_slice(rest).ok()?),
            SEGMENT => {
                let (epoch, seq, ack) = (number(&mut rest)?, number(&mut rest)?, number(&mut rest)?);
                let (flags, body) = rest.split_first()?;
                Self::Segment(
                    Header { epoch, seq, ack, is_opening: flags & 1 != 0, resume: flags & 2 != 0 },
                    body,
                )
            }
            LEAVING => Self::Leaving,
            _ => return None,
        };
        Some((sender, packet))
    }

    pub fn write(&self, sender: u64) -> Vec<u8> {
        let sender = &sender.to_be_bytes()[..];
        match self {
            Self::Beacon(beacon) => {
                [&[BEACON], sender, &serde_json::to_vec(beacon).expect("plain JSON")].concat()
            }
            Self::Segment(Header { epoch, seq, ack, is_opening, resume }, body) => {
                let numbers = [epoch, seq, ack].map(|number| number.to_be_bytes());
                let flags = u8::from(*is_opening) | u8::from(*resume) << 1;
                [&[SEGMENT], sender, numbers.as_flattened(), &[flags], body].concat()
            }
            Self::Leaving => [&[LEAVING], sender].concat(),
        }
    }
}

fn number(bytes: &mut &[u8]) -> Option<u64> {
    let (number, rest) = bytes.split_first_chunk()?;
    *bytes = rest;
    Some(u64::from_be_bytes(*number))
}
