//! Carries one reply of the model into the turn. Every token passes through here.

use futures::{StreamExt, stream};
use mountbus_protocol::{Activity, Ending, Reason, inference::Chosen, tools::ToolCall};
use mountbus_runtime::{Result, Streamed};

use super::feed::Feed;

/// A model that never stops must not fill the disk.
const MAX_REPLY_BYTES: usize = 16 << 20;

pub type ModelReply = Streamed<Chosen, Activity>;

pub struct Relayed {
    pub ending: Ending,
    /// These are not in the feed yet.
    pub calls: Vec<ToolCall>,
    pub said_something: bool,
}

pub async fn relay(feed: &Feed, reply: &mut ModelReply) -> Result<Relayed> {
    // Taken, so that the provider's connection closes when this ends or is dropped.
    let mut reply = std::mem::replace(reply, Streamed::new(reply.ack.clone(), stream::empty()));
    let (mut calls, mut said_something) = (Vec::new(), false);
    let ending = loop {
        match reply.next().await.transpose()? {
            None => break Reason::Complete.into(),
            Some(Activity::Done(ending)) => break ending,
            Some(Activity::ToolCall(call)) => calls.push(*call),
            Some(activity) => {
                said_something = said_something
                    || matches!(&activity, Activity::Token { text } if !text.trim().is_empty());
                if feed.add(activity) > MAX_REPLY_BYTES {
                    break Reason::Length.into();
                }
            }
        }
    };
    Ok(Relayed { ending, calls, said_something })
}
