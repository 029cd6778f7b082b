//! The ops through which `system.approvals` reaches the cards, which the turns hold. No link can call them.

use mountbus_protocol::{
    Mount, Op,
    approvals::{Answer, Card},
};

pub const CARDS: Op<(), Vec<Card>> = Op::new("cards");
/// Answers once the decision is on disk, with the card and its turn's agent.
pub const SETTLE: Op<Answer, (Card, Mount)> = Op::new("settle");
/// Answers once every turn has ended or waits on a card.
pub const AT_REST: Op<(), ()> = Op::new("at_rest");
