//! The seal of a format whose reply is a list of parts, which must go back in their order. The text and the calls
//! are in the message already, so it holds only their places.

use mountbus_protocol::{inference::Message, tools::ToolCall};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{reply::Reply, seal_of};

/// The provider's own fields on a part.
pub type Marks = Map<String, Value>;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Place {
    Reasoning(Value),
    Text { bytes: usize, marks: Marks },
    Call { marks: Marks },
}

pub enum Part<'a> {
    Reasoning(Value),
    Text(&'a str, Marks),
    Call(&'a ToolCall, Marks),
}

#[derive(Default)]
pub struct Layout(pub Vec<Place>);

#[derive(Serialize, Deserialize)]
struct Seal {
    format: String,
    places: Vec<Place>,
}

/// Those of the named fields that a part has.
pub fn marks(part: &Value, names: &[&str]) -> Marks {
    let mark =
        |&name: &&str| Some((name.to_owned(), part.get(name).filter(|value| !value.is_null())?.clone()));
    names.iter().filter_map(mark).collect()
}

pub fn marked(mut part: Value, marks: Marks) -> Value {
    part.as_object_mut().expect("a part is an object").extend(marks);
    part
}

impl Layout {
    /// Lengthens the last part, if that is unmarked text.
    pub fn add_text(&mut self, text: &str) {
        match self.0.last_mut() {
            _ if text.is_empty() => {}
            Some(Place::Text { bytes, marks }) if marks.is_empty() => *bytes += text.len(),
            _ => self.0.push(Place::Text { bytes: text.len(), marks: Marks::new() }),
        }
    }

    pub fn seal(self, format: &str, reply: &mut Reply) {
        let is_plain = |place: &Place| matches!(place, Place::Text { marks, .. } | Place::Call { marks } if marks.is_empty());
        if !self.0.iter().all(is_plain) {
            reply.seal(Seal { format: format.into(), places: self.0 });
        }
    }
}

/// An assistant's message as the parts that it came in. Without a seal, that is its text and then its calls.
pub fn parts<'a>(message: &'a Message, format: &str) -> Vec<Part<'a>> {
    let seal = seal_of::<Seal>(message).filter(|seal| seal.format == format);
    let mut places = seal.map(|seal| seal.places).unwrap_or_default();
    let mut lengths: Vec<_> = places
        .iter_mut()
        .filter_map(|place| if let Place::Text { bytes, .. } = place { Some(bytes) } else { None })
        .collect();
    // The text may have been changed since, and none of it may be lost.
    if let Some(last) = lengths.iter_mut().rfind(|bytes| ***bytes > 0) {
        **last = usize::MAX;
    }
    let (mut text, mut calls, mut parts) = (&*message.text, message.tool_calls.iter(), Vec::new());
    for place in places {
        match place {
            Place::Reasoning(reasoning) => parts.push(Part::Reasoning(reasoning)),
            Place::Text { bytes, marks } => {
                let piece;
                (piece, text) = text.split_at(text.floor_char_boundary(bytes));
                parts.push(Part::Text(piece, marks));
            }
            Place::Call { marks } => parts.extend(calls.next().map(|call| Part::Call(call, marks))),
        }
    }
    parts.push(Part::Text(text, Marks::new()));
    parts.extend(calls.map(|call| Part::Call(call, Marks::new())));
    parts.retain(
        |part| !matches!(part, Part::Text(text, marks) if text.trim().is_empty() && marks.is_empty()),
    );
    // Reasoning that led to nothing is refused.
    while parts.pop_if(|last| matches!(last, Part::Reasoning(_))).is_some() {}
    parts
}
