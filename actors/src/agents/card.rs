//! The card that a turn waits on. Whoever takes it settles it, so it is settled once.

use futures::{FutureExt, future::pending};
use mountbus_protocol::{
    Activity, Mount,
    approvals::{Answer, Card, Decision},
};
use mountbus_runtime::{Bus, Call, Code, Error, Result};
use parking_lot::Mutex;
use tokio::sync::oneshot;

use super::{feed::Feed, tools::arguments, turn::Turn, turns::Turns};

#[derive(Default)]
pub struct Slot(Mutex<Option<Box<Shown>>>);

struct Shown {
    card: Card,
    agent: Mount,
    answer: oneshot::Sender<Answer>,
}

impl Slot {
    /// The caller releases the feed once the card is on disk, so that a card that was seen survives a crash.
    pub fn show(&self, card: Card, turns_bus: &Bus, feed: &Feed) -> impl Future<Output = Answer> + use<> {
        let (mut slot, activity) = (self.0.lock(), Activity::Approval(card.clone().into()));
        let answer = put(&mut slot, card, turns_bus);
        feed.add_held(activity);
        answer
    }

    /// For a card that is in the feed already.
    pub fn restore(&self, card: Card, turns_bus: &Bus) -> impl Future<Output = Answer> + use<> {
        put(&mut self.0.lock(), card, turns_bus)
    }

    pub fn get(&self) -> Option<Card> {
        self.0.lock().as_ref().map(|shown| shown.card.clone())
    }

    pub fn is_shown(&self) -> bool {
        self.0.lock().is_some()
    }

    /// For a turn that is ending. Nobody is told the answer.
    pub fn decline(&self, feed: &Feed) -> Option<Card> {
        let card = self.0.lock().take()?.card;
        let answer =
            Answer { approval_id: card.approval_id.clone(), decision: Decision::Deny, arguments: None };
        feed.add(Activity::Decision(answer.into()));
        Some(card)
    }

    fn take(&self, approval_id: &str) -> Option<Box<Shown>> {
        self.0.lock().take_if(|shown| shown.card.approval_id == approval_id)
    }
}

fn put(slot: &mut Option<Box<Shown>>, card: Card, turns_bus: &Bus) -> impl Future<Output = Answer> + use<> {
    let (agent, (answer, answered)) =
        (turns_bus.caller().agent.clone().expect("a turn has an agent"), oneshot::channel());
    *slot = Some(Box::new(Shown { card, agent, answer }));
    // Only a turn that is ending drops its card, and this future with it.
    answered.then(async |answer| match answer {
        Ok(answer) => answer,
        Err(_) => pending().await,
    })
}

/// Nobody can allow what they could not call themselves.
fn card_for(turn: &Turn, call: &Call) -> Option<Card> {
    let caller = call.caller();
    turn.card.get().filter(|card| caller.is_owner() || call.bus().describe(&card.mount, &card.op).is_ok())
}

pub fn waiting(turns: &Turns, call: &Call) -> Vec<Card> {
    let mut cards: Vec<_> =
        turns.of(&call.caller().user).iter().filter_map(|turn| card_for(turn, call)).collect();
    // Ids sort by time.
    cards.sort_by(|a, b| a.approval_id.cmp(&b.approval_id));
    cards
}

pub async fn settle(turns: &Turns, mut answer: Answer, call: &Call) -> Result<(Card, Mount)> {
    let id = answer.approval_id.trim().to_lowercase();
    let gone = || {
        Error::new(
            Code::NoSuchCard,
            format_args!("no card \"{id:.80}\" is waiting for you; it may have been settled already"),
        )
    };
    let found = turns.of(&call.caller().user).into_iter().find_map(|turn| {
        Some((card_for(&turn, call).filter(|card| card.approval_id == id && !turn.is_stopping())?, turn))
    });
    let (card, turn) = found.ok_or_else(gone)?;
    if !card.choices.contains(&answer.decision) {
        return Err(Error::new(
            Code::BadPayload,
            format_args!("this card takes only `once` or `deny`. {}", card.why),
        ));
    }
    answer.approval_id.clone_from(&id);
    answer.arguments.take_if(|edited| answer.decision == Decision::Deny || *edited == card.arguments);
    if let Some(edited) = &answer.arguments {
        arguments::check(&*call.bus().describe(&card.mount, &card.op)?, edited)?;
    }

    let shown = turn.card.take(&id).ok_or_else(gone)?;
    turn.feed.add(Activity::Decision(answer.clone().into()));
    _ = shown.answer.send(answer);
    turn.stored().await?;
    Ok((card, shown.agent))
}
