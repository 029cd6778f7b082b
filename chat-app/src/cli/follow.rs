//! Follows one request to its end, and cancels it on Ctrl-C.

use std::process::ExitCode;

use futures::future::OptionFuture;
use mountbus::{
    Client, Code, Error, Result,
    protocol::{
        Activity, Answer, Ending, Numbered, Reason, RequestId,
        agents::Ack,
        approvals,
        builtin::{CANCEL, Select},
    },
};

use super::{INTERRUPTED, Interrupts, cards::Cards, output::note};

/// The first interrupt, or output that cannot be written, cancels the request. A second stops waiting for that.
pub async fn follow(
    client: &mut Client,
    interrupts: &mut Interrupts,
    to: &str,
    id: &RequestId,
    mut cards: Option<Cards>,
    mut show: impl FnMut(&Answer) -> Result<()>,
) -> Result<Ending> {
    let (mut cancelling, mut shown, mut answering, mut turn_id) = (false, Ok(()), None, None);
    loop {
        let answer = tokio::select! {
            biased;
            () = interrupts.next() => None,
            answer = client.any_answer() => match (answer?, &mut cards) {
                ((Some(other), Answer::Error(error)), Some(cards)) if Some(&other) == answering.as_ref() => {
                    cards.refused(&error);
                    continue;
                }
                ((Some(other), _), _) if other != *id => continue,
                ((_, answer), _) => Some(answer),
            },
            Some(answer) = OptionFuture::from(cards.as_mut().map(Cards::answer)) => {
                answering = Some(client.send(approvals::MOUNT, approvals::ANSWER.name, answer).await?);
                continue;
            }
        };
        match answer {
            None if cancelling => return Err(Error::new(Code::Cancelled, "interrupted")),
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
        client
            .send(
                to,
                CANCEL.name,
                Select { turn_id: turn_id.clone(), request_id: Some(id.clone()), session_id: None },
            )
            .await?;
    }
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
