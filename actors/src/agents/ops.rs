//! The ops through which other system actors reach the turns and their cards. No link can call them.

use mountbus_protocol::{
    Activity, Mount, Op, SessionId,
    agents::Ack,
    approvals::{Answer, Card},
    sessions::Unprompted,
};
use serde::{Deserialize, Serialize};

pub const CARDS: Op<(), Vec<Card>> = Op::new("cards");
/// Answers once the decision is on disk, with the card and its turn's agent.
pub const SETTLE: Op<Answer, (Card, Mount)> = Op::new("settle");
/// Answers once every turn has ended or waits on a card.
pub const AT_REST: Op<(), ()> = Op::new("at_rest");
/// The same, and from now on a prompt is refused unless it joins an earlier one.
pub const DRAIN: Op<(), ()> = Op::new("drain");
pub const CENSUS: Op<(), super::Census> = Op::new("census");
/// Adds a whole turn that no prompt asked for, and answers once it is on disk.
pub const SAY: Op<Say, Ack> = Op::new("say");

#[derive(Serialize, Deserialize)]
pub struct Say {
    pub agent: Mount,
    pub session: SessionId,
    /// The message opens the session, in the caller's project.
    pub is_new: bool,
    pub kind: Unprompted,
    pub model: Option<String>,
    /// It ends in a `done`.
    pub activity: Vec<Activity>,
}
