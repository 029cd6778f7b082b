//! Carries the model's reply into the turn. It runs on the thread of the link that sent the prompt.

use futures::StreamExt;
use mountbus_protocol::{Activity, Ending, Reason, inference::Chosen};
use mountbus_runtime::{Result, Streamed};
use tokio::sync::oneshot;

use super::feed::Feed;

/// A model that never stops must not fill the disk.
const MAX_REPLY_BYTES: usize = 16 << 20;

pub type ModelReply = Streamed<Chosen, Activity>;

/// Stops as soon as the recorder no longer waits for the ending.
pub async fn relay(feed: Feed, reply: Result<ModelReply>, mut ended: oneshot::Sender<Ending>) {
    let ending = tokio::select! {
        biased;
        // Dropping the reply closes the provider's connection.
        () = ended.closed() => return,
        ending = pass_on(&feed, reply) => ending,
    };
    _ = ended.send(ending.unwrap_or_else(Ending::from));
}

async fn pass_on(feed: &Feed, reply: Result<ModelReply>) -> Result<Ending> {
    let (mut reply, mut said_something) = (reply?, false);
    let ending = loop {
        match reply.next().await.transpose()? {
            None => break Reason::Complete.into(),
            Some(Activity::Done(ending)) => break ending,
            Some(activity) => {
                said_something = said_something
                    || matches!(&activity, Activity::Token { text } if !text.trim().is_empty());
                if feed.add(activity) > MAX_REPLY_BYTES {
                    break Reason::Length.into();
                }
            }
        }
    };
    if !said_something && ending.error.is_none() {
        feed.add(Activity::notice(
            "The model ended its reply without an answer. Ask again, or try another model.",
        ));
    }
    Ok(ending)
}
