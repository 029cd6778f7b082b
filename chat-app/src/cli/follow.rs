//! Follows one request to its end, and cancels it on Ctrl-C.

use std::{pin::pin, process::ExitCode};

use futures::{
    FutureExt,
    future::{Fuse, OptionFuture},
};
use mountbus::{
    Client, Exchange, Result,
    protocol::{
        Activity, Answer, Ending, Numbered, Reason, TurnId,
        agents::{self, Ack, Resume},
        approvals,
        builtin::{CANCEL, Select},
    },
};

use super::{INTERRUPTED, Interrupts, cards::Cards, interrupts::interrupted, output::note, view::View};

/// The first interrupt, or output that cannot be written, cancels the request. A second stops waiting for that.
pub async fn follow(
    client: &Client,
    interrupts: &mut Interrupts,
    to: &str,
    mut exchange: Exchange,
    mut cards: Option<Cards>,
    mut show: impl FnMut(&Answer) -> Result<()>,
) -> Result<Ending> {
    let (mut cancelling, mut shown, mut turn_id) = (false, Ok(()), None);
    let mut answering = pin!(Fuse::terminated());
    loop {
        let answer = tokio::select! {
            biased;
            () = interrupts.next() => None,
            answer = exchange.next() => Some(answer?),
            Err(refusal) = &mut answering => {
                cards.iter_mut().for_each(|cards| cards.refused(&refusal));
                continue;
            }
            Some(answer) = OptionFuture::from(cards.as_mut().map(Cards::answer)) => {
                answering.set(client.ask(approvals::MOUNT, approvals::ANSWER, answer).fuse());
                continue;
            }
        };
        match answer {
            None if cancelling => return Err(interrupted()),
            None => {}
            Some(answer) => {
                shown = shown.and_then(|()| show(&answer));
                match (&answer, &mut cards) {
                    // Cancelling a `$resume` by its own id would stop only the watching.
                    (Answer::Ack(ack), Some(_)) => {
                        turn_id = serde_json::from_str(ack.get()).ok().map(|ack: Ack| ack.turn_id)
                    }
                    (Answer::Activity(next), Some(cards)) => cards.see(&next.activity),
                    _ => {}
                }
                if cards.as_ref().is_some_and(Cards::has_left_one) {
                    return shown.map(|()| Reason::Complete.into());
                }
                if answer.is_last() {
                    return shown.and(ending(answer));
                }
                if shown.is_ok() || cancelling {
                    continue;
                }
            }
        }
        cancelling = true;
        let select =
            Select { turn_id: turn_id.clone(), request_id: Some(exchange.id.clone()), session_id: None };
        client.send(to, CANCEL.name, select).await?;
    }
}

/// Streams a turn that has begun already, from the activity that follows `after`.
pub async fn resume(
    client: &Client,
    interrupts: &mut Interrupts,
    turn: TurnId,
    after: u32,
    json: bool,
) -> Result<ExitCode> {
    let turn = Select { turn_id: Some(turn), ..Select::default() };
    let exchange = client.send(agents::MOUNT, agents::RESUME.name, Resume { turn, after }).await?;
    let mut view = View::new(json.then(|| exchange.id.clone()));
    let show = |answer: &Answer| view.show(answer);
    let ending = follow(client, interrupts, agents::MOUNT, exchange, Some(Cards::default()), show).await;
    view.end_line();
    ending.map(|ending| report(&ending))
}

pub fn ending(last: Answer) -> Result<Ending> {
    match last {
        Answer::Error(error) => Err(error),
        Answer::Activity(Numbered { activity: Activity::Done(ending), .. }) => Ok(ending),
        _ => Ok(Reason::Complete.into()),
    }
}

pub fn report(ending: &Ending) -> ExitCode {
    if ending.reason != Reason::Complete {
        note(ending);
    }
    match ending.reason {
        Reason::Complete | Reason::Length | Reason::StepLimit => ExitCode::SUCCESS,
        Reason::Cancelled => INTERRUPTED.into(),
        Reason::Interrupted | Reason::Error => ExitCode::FAILURE,
    }
}
