//! One frame to the bus, and its answers.

use futures::StreamExt;
use mountbus_protocol::{Answer, Op, Request, RequestId};
use mountbus_runtime::{Answers, Bus, Code, Error, Result};
use serde::{Serialize, de::DeserializeOwned};

use crate::{client::reply, new_id};

/// Dropping it cancels the call.
pub struct Exchange {
    pub id: RequestId,
    answers: Answers,
}

impl Exchange {
    pub fn open(bus: &Bus, to: &str, op: &str, payload: impl Serialize) -> Self {
        let (id, payload) = (new_id(), serde_json::value::to_raw_value(&payload).ok());
        let request = Request { id: id.clone(), to: to.into(), op: op.into(), payload, deadline_ms: None };
        Self {
            id,
            answers: bus.receive(&serde_json::to_vec(&request).expect("a frame has only string keys")),
        }
    }

    /// An `$error` is the error.
    pub async fn next(&mut self) -> Result<Answer> {
        let frame = self
            .answers
            .next()
            .await
            .ok_or_else(|| Error::new(Code::Unavailable, "the answers have ended"))?;
        match Answer::parse(&frame).map_err(Error::failed)?.1 {
            Answer::Error(error) => Err(error),
            answer => Ok(answer),
        }
    }
}

pub fn ask<I: Serialize, O: DeserializeOwned>(
    bus: &Bus,
    to: &str,
    op: Op<'_, I, O>,
    input: I,
) -> impl Future<Output = Result<O>> + Send + use<I, O> {
    let mut exchange = Exchange::open(bus, to, op.name, input);
    async move { reply(exchange.next().await?) }
}
