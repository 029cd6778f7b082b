//! A frame between peers: a request if it has `to`, and otherwise an answer.

use std::{borrow::Cow, time::Duration};

use mountbus_protocol::{Answer, Code, Error, Numbered, RequestId, Result};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::value::RawValue;

use crate::{Caller, link::one_line, packet::from_json};

/// It leaves room to count on.
const MAX_FIRST_SEQ: u64 = u32::MAX as u64;

#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Frame<'a> {
    pub id: Option<RequestId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub to: Option<Cow<'a, str>>,
    pub op: Cow<'a, str>,
    #[serde(borrow)]
    pub payload: Option<&'a RawValue>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seq: Option<u64>,
    /// Whom a call is passed on for. A request that is about the link itself has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub caller: Option<Cow<'a, Caller>>,
    /// The id that the caller gave its own frame.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub request_id: Option<RequestId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub deadline_ms: Option<u32>,
    /// Nobody waits for the outcome.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub tell: bool,
}

/// An `$error` as a short script writes it.
#[derive(Deserialize)]
struct Failure {
    code: Option<Code>,
    message: String,
    #[serde(default)]
    retryable: bool,
    #[serde(default)]
    nearest: Vec<mountbus_protocol::Mount>,
}

impl<'a> Frame<'a> {
    pub fn request(to: &'a str, op: &'a str, payload: &'a RawValue) -> Self {
        Self { to: Some(to.into()), op: op.into(), payload: Some(payload), ..Self::default() }
    }

    pub fn parse(text: &'a [u8]) -> Option<Self> {
        serde_json::from_slice(text).ok()
    }

    pub fn to_json(&self) -> String {
        one_line(serde_json::to_string(self).expect("a frame has only string keys"))
    }

    pub fn raw_payload(&self) -> Box<RawValue> {
        self.payload.unwrap_or(RawValue::NULL).to_owned()
    }

    pub fn read<T: DeserializeOwned>(&self) -> Result<T> {
        from_json(self.payload.map_or("null", RawValue::get), "the payload does not fit")
    }

    pub fn is_answer(&self) -> bool {
        self.to.is_none() && matches!(&*self.op, "$reply" | "$error" | "$ack" | "$activity")
    }

    /// `last_seq` is that of the stream so far, which is 0 after its `$ack`. The peer may choose only the first.
    pub fn answer(&self, last_seq: Option<u64>) -> Result<Answer> {
        Ok(match (&*self.op, last_seq) {
            ("$reply", None) => Answer::Reply(self.raw_payload()),
            ("$ack", None) => Answer::Ack(self.raw_payload()),
            ("$activity", Some(last)) => Answer::Activity(Numbered {
                seq: self
                    .seq
                    .filter(|seq| last == 0 && (1..=MAX_FIRST_SEQ).contains(seq))
                    .unwrap_or(last + 1),
                activity: self.read()?,
            }),
            ("$error", _) => {
                let Failure { code, message, retryable, nearest } = self.read()?;
                Answer::Error(Error { code: code.unwrap_or(Code::Failed), message, retryable, nearest })
            }
            (op, None) => return Err(Error::failed(format_args!("`{op}` came before an `$ack`"))),
            (op, Some(_)) => return Err(Error::failed(format_args!("`{op}` came after an `$ack`"))),
        })
    }
}

pub(crate) fn millis(duration: Duration) -> u32 {
    duration.as_millis().try_into().unwrap_or(u32::MAX)
}
