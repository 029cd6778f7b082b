//! Writes a value as JSON of bounded size. Long lists and strings are cut, and marked, so that a huge first field
//! does not hide the rest. The whole value is never held in memory.

use std::{cell::Cell, io};

use mountbus_protocol::{Error, Result};
use serde::{Deserialize, Serialize};
use serde_json::{
    ser::{CharEscape, CompactFormatter, Formatter},
    value::RawValue,
};

use crate::packet::not_json;

/// Items in a list, fields in an object, and bytes in a string: tried in turn until the value fits.
const CUTS: [(usize, usize, usize); 7] = [
    (usize::MAX, usize::MAX, usize::MAX),
    (200, 200, 16_000),
    (50, 100, 4000),
    (20, 50, 1000),
    (5, 30, 200),
    (2, 12, 80),
    (1, 4, 40),
];

#[derive(Serialize, Deserialize)]
pub(crate) struct Abridged {
    #[serde(rename = "state")]
    pub json: Box<RawValue>,
    #[serde(rename = "abridged")]
    pub was_cut: bool,
}

pub(crate) fn abridge(value: &impl Serialize, max_bytes: usize) -> Result<Abridged> {
    for (attempt, (items, fields, string_bytes)) in CUTS.into_iter().enumerate() {
        let muted = Cell::new(false);
        let mut output = Bounded { bytes: Vec::new(), max_bytes, muted: &muted };
        let cutter = Cutter {
            items,
            fields,
            string_bytes,
            muted: &muted,
            counts: Vec::new(),
            muted_at: None,
            string_room: None,
        };
        match value.serialize(&mut serde_json::Serializer::with_formatter(&mut output, cutter)) {
            Ok(()) => {
                return Ok(Abridged {
                    json: serde_json::from_slice(&output.bytes).map_err(not_json)?,
                    was_cut: attempt > 0,
                });
            }
            Err(full) if full.is_io() => {}
            Err(cause) => return Err(not_json(cause)),
        }
    }
    Err(Error::failed(format_args!("its state does not fit in {max_bytes} bytes, even abridged")))
}

struct Bounded<'a> {
    bytes: Vec<u8>,
    max_bytes: usize,
    muted: &'a Cell<bool>,
}

impl io::Write for Bounded<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if !self.muted.get() {
            if self.bytes.len() + bytes.len() > self.max_bytes {
                return Err(io::ErrorKind::StorageFull.into());
            }
            self.bytes.extend_from_slice(bytes);
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

struct Cutter<'a> {
    items: usize,
    fields: usize,
    string_bytes: usize,
    muted: &'a Cell<bool>,
    /// The members so far of each list or object that is open.
    counts: Vec<usize>,
    /// The depth of the one whose further members are being left out.
    muted_at: Option<usize>,
    /// `None` once the string in hand has been cut.
    string_room: Option<usize>,
}

impl Cutter<'_> {
    fn member<W: ?Sized + io::Write>(&mut self, writer: &mut W, limit: usize) -> io::Result<()> {
        let count = self.counts.last_mut().expect("a member is inside a list or an object");
        *count += 1;
        let count = *count;
        if count > limit && self.muted_at.is_none() {
            self.muted_at = Some(self.counts.len());
            self.muted.set(true);
        }
        writer.write_all(if count > 1 { b"," } else { b"" })
    }

    /// Returns how many members were left out, if this is where the cut was made.
    fn close(&mut self, limit: usize) -> Option<usize> {
        let cut_here = self.muted_at.take_if(|depth| *depth == self.counts.len()).is_some();
        self.muted.set(self.muted_at.is_some());
        self.counts.pop().filter(|_| cut_here).map(|count| count - limit)
    }
}

impl Formatter for Cutter<'_> {
    fn begin_array<W: ?Sized + io::Write>(&mut self, writer: &mut W) -> io::Result<()> {
        self.counts.push(0);
        writer.write_all(b"[")
    }

    fn begin_array_value<W: ?Sized + io::Write>(&mut self, writer: &mut W, _: bool) -> io::Result<()> {
        self.member(writer, self.items)
    }

    fn end_array<W: ?Sized + io::Write>(&mut self, writer: &mut W) -> io::Result<()> {
        match self.close(self.items) {
            Some(more) => write!(writer, r#","… {more} more"]"#),
            None => writer.write_all(b"]"),
        }
    }

    fn begin_object<W: ?Sized + io::Write>(&mut self, writer: &mut W) -> io::Result<()> {
        self.counts.push(0);
        writer.write_all(b"{")
    }

    fn begin_object_key<W: ?Sized + io::Write>(&mut self, writer: &mut W, _: bool) -> io::Result<()> {
        self.member(writer, self.fields)
    }

    fn end_object<W: ?Sized + io::Write>(&mut self, writer: &mut W) -> io::Result<()> {
        match self.close(self.fields) {
            Some(more) => write!(writer, r#","…":"{more} more"}}"#),
            None => writer.write_all(b"}"),
        }
    }

    fn begin_string<W: ?Sized + io::Write>(&mut self, writer: &mut W) -> io::Result<()> {
        self.string_room = Some(self.string_bytes);
        writer.write_all(b"\"")
    }

    fn write_string_fragment<W: ?Sized + io::Write>(
        &mut self,
        writer: &mut W,
        fragment: &str,
    ) -> io::Result<()> {
        let Some(room) = self.string_room else { return Ok(()) };
        self.string_room = room.checked_sub(fragment.len());
        writer.write_all(&fragment.as_bytes()[..fragment.floor_char_boundary(room)])
    }

    fn write_char_escape<W: ?Sized + io::Write>(
        &mut self,
        writer: &mut W,
        escape: CharEscape,
    ) -> io::Result<()> {
        self.string_room = self.string_room.and_then(|room| room.checked_sub(2));
        self.string_room.map_or(Ok(()), |_| CompactFormatter.write_char_escape(writer, escape))
    }

    fn end_string<W: ?Sized + io::Write>(&mut self, writer: &mut W) -> io::Result<()> {
        writer.write_all(if self.string_room.is_some() { "\"" } else { "…\"" }.as_bytes())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    #[test]
    fn a_value_that_fits_is_whole() {
        let value = json!({"a": [1, [], {}, {"b": "\"中\n"}], "c": null});
        let abridged = abridge(&value, 100).unwrap();
        assert_eq!((abridged.json.get(), abridged.was_cut), (&*value.to_string(), false));
    }

    #[test]
    fn a_huge_field_is_cut_and_the_rest_survives() {
        let value = json!({"list": vec![[1, 2, 3]; 10_000], "text": "中".repeat(10_000), "last": 7});
        let abridged = abridge(&value, 150).unwrap();
        let expected = json!({"list": [[1, 2, "… 1 more"], [1, 2, "… 1 more"], "… 9998 more"], "text": "中".repeat(26) + "…", "last": 7});
        assert_eq!(
            serde_json::from_str::<Value>(abridge(&value, 200).unwrap().json.get()).unwrap(),
            expected
        );
        assert!(abridged.was_cut && abridged.json.get().len() <= 150);
    }
}
