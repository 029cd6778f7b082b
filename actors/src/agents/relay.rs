//! Carries the model's reply into the turn. It runs on the thread of the link that sent the prompt.

use std::sync::Arc;

use futures::StreamExt;
use mountbus_protocol::{Activity, Ending, Reason, inference::Chosen};
use mountbus_runtime::{Result, Streamed};
use tokio::sync::oneshot;

use super::turn::Turn;

/// A model that never stops must not fill the disk.
const MAX_REPLY_BYTES: usize = 16 << 20;

pub type ModelReply = Streamed<Chosen, Activity>;

pub async fn relay(turn: Arc<Turn>, reply: Result<ModelReply>, ended: oneshot::Sender<Ending>) {
    tokio::select! {
        biased;
        // Dropping the reply closes the provider's connection.
        _ = turn.stopped() => {}
        ending = pass_on(&turn, reply) => drop(ended.send(ending.unwrap_or_else(Ending::from))),
    }
}

async fn pass_on(turn: &Turn, reply: Result<ModelReply>) -> Result<Ending> {
    let (mut reply, mut said_something) = (reply?, false);
    let ending = loop {
        match reply.next().await.transpose()? {
            None => break Reason::Complete.into(),
            Some(Activity::Done(ending)) => break ending,
            Some(activity) => {
                said_something = said_something
                    || matches!(&activity, Activity::Token { text } if !text.trim().is_empty());
                if turn.add(activity) > MAX_REPLY_BYTES {
                    break Reason::Length.into();
                }
            }
        }
    };
    if !said_something && ending.error.is_none() {
        turn.add(Activity::notice(
            "The model ended its reply without an answer. Ask again, or try another model.",
        ));
    }
    Ok(ending)
}
