//! The rows about a message's topic and its notes.

use mountbus::{conversation::Turn, protocol::topics::Routed};

use crate::terminal::{
    row::Row,
    theme::{ACCENT, FAINT, PLAIN},
};

/// Under the message.
pub fn rows(Turn { number, reply, .. }: &Turn, is_last: bool, width: usize) -> Vec<Row> {
    let topic = reply
        .routed
        .iter()
        .map(|routed| line(routed, (is_last && *routed != Routed::Moved).then_some("/move")));
    let notes = reply.recalled.iter().map(|recalled| {
        line(recalled, (!recalled.notes.is_empty()).then(|| format!("/recalled {number}")).as_deref())
    });
    topic.chain(notes).flat_map(|row| row.marked("  ", PLAIN, width)).collect()
}

/// Under the reply.
pub fn proposals(turn: &Turn, width: usize) -> Vec<Row> {
    let row =
        |(_, text)| line(format_args!("Proposed note: {text}"), Some("/remember")).marked("  ", PLAIN, width);
    turn.reply.proposals().into_iter().flat_map(row).collect()
}

fn line(text: impl ToString, command: Option<&str>) -> Row {
    let row = Row::of(text.to_string(), FAINT);
    match command {
        Some(command) => row.and(" · ", FAINT).and(command, ACCENT),
        None => row,
    }
}
