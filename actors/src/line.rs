//! A line of a file that has to notice damage: the CRC-32 of some JSON in hex, a space, and that JSON.

use std::io::Write;

use serde::{Deserialize, Serialize};

const CHECKSUM_BYTES: usize = "00000000 ".len();

/// Adds the line and its end. Returns its length without the end.
pub fn encode(value: &impl Serialize, lines: &mut Vec<u8>) -> usize {
    let start = lines.len();
    lines.extend([b' '; CHECKSUM_BYTES]);
    serde_json::to_writer(&mut *lines, value).expect("what is stored has only string keys");
    let (mut checksum, json) = lines[start..].split_at_mut(CHECKSUM_BYTES);
    // Raw JSON keeps the line breaks between its tokens.
    if json.contains(&b'\n') {
        json.iter_mut().filter(|byte| **byte == b'\n').for_each(|byte| *byte = b' ');
    }
    write!(checksum, "{:08x}", crc32fast::hash(json)).expect("room was made for it");
    lines.push(b'\n');
    lines.len() - 1 - start
}

pub fn decode<'a, T: Deserialize<'a>>(line: &'a [u8]) -> Option<T> {
    let (checksum, json) = line.split_at_checked(CHECKSUM_BYTES)?;
    let checksum = u32::from_str_radix(str::from_utf8(checksum).ok()?.trim_end(), 16).ok()?;
    (checksum == crc32fast::hash(json)).then(|| serde_json::from_slice(json).ok())?
}
