//! Ways to spoil sound input. Most random bytes are refused at the first, so these start from something that is read.

use proptest::{
    collection::vec,
    prelude::*,
    sample::{Index, select},
};
use serde_json::{Value, json};

#[rustfmt::skip]
const SCRAPS: [&[u8]; 20] = [
    b"\n", b"\r", b"\n\n", b" ", b"\0", b"\"", b"\\", b"{", b"]", b",", b"-", b"1e999", b"\\ud800", b"\xef\xbb\xbf",
    b"\xf0\x9f", b"\xff\xff\xff\xff", b"data: ", b"event: error\n", b"\n{\"error\":\"boom\"}\n", b"{{",
];

#[derive(Clone, Debug)]
pub enum Damage {
    Flip(Index, u8),
    Insert(Index, &'static [u8]),
    Overwrite(Index, &'static [u8]),
    Remove(Index, usize),
    /// A line is copied to the start of another.
    Repeat(Index, Index),
    End(Index),
}

pub fn damage() -> impl Strategy<Value = Vec<Damage>> {
    let (at, scrap) = (any::<Index>, || select(&SCRAPS[..]));
    let one = prop_oneof![
        3 => (at(), 0..8u8).prop_map(|(at, bit)| Damage::Flip(at, bit)),
        3 => (at(), scrap()).prop_map(|(at, scrap)| Damage::Insert(at, scrap)),
        3 => (at(), scrap()).prop_map(|(at, scrap)| Damage::Overwrite(at, scrap)),
        2 => (at(), 1..40usize).prop_map(|(at, count)| Damage::Remove(at, count)),
        2 => (at(), at()).prop_map(|(from, to)| Damage::Repeat(from, to)),
        1 => at().prop_map(Damage::End),
    ];
    vec(one, 0..4)
}

pub fn damaged(sound: impl Into<Vec<u8>>, damage: &[Damage]) -> Vec<u8> {
    let mut bytes = sound.into();
    for damage in damage {
        let length = bytes.len();
        if length == 0 {
            break;
        }
        let span = |at: Index, count: usize| at.index(length)..length.min(at.index(length) + count);
        match *damage {
            Damage::Flip(at, bit) => bytes[at.index(length)] ^= 1 << bit,
            Damage::Insert(at, scrap) => drop(bytes.splice(span(at, 0), scrap.to_vec())),
            Damage::Overwrite(at, scrap) => {
                bytes[span(at, scrap.len())].iter_mut().zip(scrap).for_each(|(byte, new)| *byte = *new)
            }
            Damage::Remove(at, count) => drop(bytes.drain(span(at, count))),
            Damage::Repeat(from, to) => {
                let mut lines: Vec<_> = bytes.split_inclusive(|&byte| byte == b'\n').collect();
                lines.insert(to.index(lines.len()), *from.get(&lines));
                bytes = lines.concat();
            }
            Damage::End(at) => bytes.truncate(at.index(length)),
        }
    }
    bytes
}

pub fn any_json() -> impl Strategy<Value = Value> + Clone {
    let edges = vec![
        json!(null),
        json!(true),
        json!(0),
        json!(1),
        json!(-1),
        json!(0.5),
        json!(1e300),
        json!(u32::MAX),
        json!(u64::MAX),
        json!(i64::MIN),
        json!(""),
    ];
    let leaf = prop_oneof![select(edges), r#"[a-c "\\\[\]{},\n\x00é🙂]{1,6}"#.prop_map(Value::from)];
    leaf.prop_recursive(3, 12, 3, |inner| {
        let fields = vec((select(&["type", "text", "kind", "id", "value", ""][..]), inner.clone()), 0..3);
        prop_oneof![vec(inner, 0..3).prop_map(Value::from), fields.prop_map(Value::from_iter)]
    })
}

/// A part of some JSON is replaced, which reaches the code behind the JSON parser.
#[derive(Clone, Debug)]
pub enum Graft {
    Replace(Index, Value),
    /// With another part of the same, so that names and ids turn up where they do not belong.
    Copy(Index, Index),
    RemoveFrom(Index, Index),
}

pub fn grafts() -> impl Strategy<Value = Vec<Graft>> {
    let at = any::<Index>;
    let one = prop_oneof![
        (at(), any_json()).prop_map(|(at, value)| Graft::Replace(at, value)),
        (at(), at()).prop_map(|(to, from)| Graft::Copy(to, from)),
        (at(), at()).prop_map(|(at, part)| Graft::RemoveFrom(at, part)),
    ];
    vec(one, 0..3)
}

pub fn grafted(mut json: Value, grafts: &[Graft]) -> Value {
    for graft in grafts {
        let places = pointers(&json, "");
        let (Graft::Replace(at, _) | Graft::Copy(at, _) | Graft::RemoveFrom(at, _)) = graft;
        let part = |at: &Index| json.pointer(at.get::<String>(&places)).unwrap().clone();
        let new = match (graft, part(at)) {
            (Graft::Replace(_, value), _) => value.clone(),
            (Graft::Copy(_, from), _) => part(from),
            (Graft::RemoveFrom(_, gone), Value::Array(items)) => without(items.into_iter(), gone).collect(),
            (Graft::RemoveFrom(_, gone), Value::Object(fields)) => {
                without(fields.into_iter(), gone).collect()
            }
            (Graft::RemoveFrom(..), _) => Value::Null,
        };
        *json.pointer_mut(at.get::<String>(&places)).unwrap() = new;
    }
    json
}

fn without<T>(parts: impl ExactSizeIterator<Item = T>, gone: &Index) -> impl Iterator<Item = T> {
    let gone = gone.index(parts.len().max(1));
    parts.enumerate().filter(move |(place, _)| *place != gone).map(|(_, part)| part)
}

fn pointers(json: &Value, here: &str) -> Vec<String> {
    let parts: Vec<_> = match json {
        Value::Array(items) => {
            items.iter().enumerate().map(|(place, item)| (place.to_string(), item)).collect()
        }
        Value::Object(fields) => {
            fields.iter().map(|(name, part)| (name.replace('~', "~0").replace('/', "~1"), part)).collect()
        }
        _ => Vec::new(),
    };
    parts
        .iter()
        .flat_map(|(name, part)| pointers(part, &format!("{here}/{name}")))
        .chain([here.into()])
        .collect()
}
