//! Follows one request to its end, and cancels it on Ctrl-C.

use std::process::ExitCode;

use mountbus::{
    Client, Code, Error, Result,
    protocol::{
        Activity, Answer, Ending, Numbered, Reason, RequestId,
        builtin::{CANCEL, Select},
    },
};

use super::{INTERRUPTED, Interrupts, output::note};

/// The first interrupt, or output that cannot be written, cancels the request. A second stops waiting for that.
pub async fn follow(
    client: &mut Client,
    interrupts: &mut Interrupts,
    to: &str,
    id: &RequestId,
    mut show: impl FnMut(&Answer) -> Result<()>,
) -> Result<Ending> {
    let (mut cancelling, mut shown) = (false, Ok(()));
    loop {
        let answer = tokio::select! {
            biased;
            () = interrupts.next() => None,
            answer = client.answer(id) => Some(answer?),
        };
        match answer {
            None if cancelling => return Err(Error::new(Code::Cancelled, "interrupted")),
            None => {}
            Some(answer) => {
                shown = shown.and_then(|()| show(&answer));
                if answer.is_last() {
                    return shown.and(ending(answer));
                }
                if shown.is_ok() || cancelling {
                    continue;
                }
            }
        }
        cancelling = true;
        client.send(to, CANCEL.name, Select { request_id: Some(id.clone()), ..Select::default() }).await?;
    }
}

fn ending(last: Answer) -> Result<Ending> {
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
