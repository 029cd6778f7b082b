use std::borrow::Cow;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::{Activity, Code, Error, Numbered, RequestId};

pub const MAX_FRAME_BYTES: usize = 16 << 20;
pub const MAX_FRAME_DEPTH: usize = 64;
/// Parsed, a value of two bytes takes seventy.
const MAX_FRAME_VALUES: usize = 1_000_000;

/// A frame from a client. The link that it arrives on says who sent it.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", expecting = "an object with `id`, `to` and `op`")]
pub struct Request {
    pub id: RequestId,
    /// The mount, as typed.
    pub to: String,
    pub op: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub payload: Option<Box<RawValue>>,
    /// How long to wait for the `$reply` or `$ack`, in place of the op's own deadline.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub deadline_ms: Option<u32>,
}

/// Text that is no request, with its id if that much could be read.
#[derive(Debug)]
pub struct Refusal {
    pub id: Option<RequestId>,
    pub error: Error,
}

impl Request {
    pub fn parse(text: &[u8]) -> Result<Self, Refusal> {
        #[derive(Deserialize)]
        struct OnlyId {
            id: RequestId,
        }

        let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text);
        let parsed = Self::check_limits(text).and_then(|()| {
            serde_json::from_slice(text).map_err(|cause| {
                let what =
                    if cause.is_data() { "this is not a frame" } else { "the frame is not valid JSON" };
                Error::new(Code::BadFrame, format!("{what}: {:.300}", cause.to_string()))
            })
        });
        parsed
            .map_err(|error| Refusal { id: serde_json::from_slice(text).ok().map(|OnlyId { id }| id), error })
    }

    /// The limits that hold for any frame from a client.
    pub fn check_limits(text: &[u8]) -> Result<(), Error> {
        if text.len() > MAX_FRAME_BYTES {
            return Err(Self::too_large());
        }
        check_shape(text, "the frame", MAX_FRAME_DEPTH)
    }

    pub fn too_large() -> Error {
        Error::new(
            Code::TooLarge,
            format!("the frame is larger than {} MiB; send less", MAX_FRAME_BYTES >> 20),
        )
    }
}

/// Refuses JSON that would be too deep or too large once parsed. A raw payload is skipped by the parser, and so
/// escapes its own limit on depth.
pub fn check_shape(json: &[u8], what: &str, max_depth: usize) -> Result<(), Error> {
    let refuse = |why: String| Err(Error::new(Code::TooLarge, format_args!("{what} {why}")));
    let (mut depth, mut values, mut in_string) = (0usize, 1usize, false);
    let mut bytes = json.iter();
    while let Some(byte) = bytes.next() {
        match (byte, in_string) {
            (b'"', _) => in_string = !in_string,
            (b'\\', true) => _ = bytes.next(),
            (b'[' | b'{', false) if depth == max_depth => {
                return refuse(format!("is nested more than {max_depth} levels deep"));
            }
            (b'[' | b'{', false) => (depth, values) = (depth + 1, values + 1),
            (b']' | b'}', false) => depth = depth.saturating_sub(1),
            (b',', false) => values += 1,
            _ => {}
        }
    }
    match values {
        ..=MAX_FRAME_VALUES => Ok(()),
        _ => refuse(format!("has more than {MAX_FRAME_VALUES} values; send less")),
    }
}

/// A request gets one `Reply`, or one `Error`, or an `Ack` and then `Activity` that ends in `done`.
#[derive(Clone, Debug)]
pub enum Answer {
    Reply(Box<RawValue>),
    Error(Error),
    Ack(Box<RawValue>),
    Activity(Numbered),
}

/// A frame to a client.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct AnswerFrame<'a, Payload> {
    /// The id of the request; null when it could not be read.
    id: Option<Cow<'a, RequestId>>,
    op: AnswerOp,
    #[serde(skip_serializing_if = "Option::is_none")]
    seq: Option<u64>,
    payload: Payload,
}

#[derive(Serialize, Deserialize, JsonSchema)]
enum AnswerOp {
    #[serde(rename = "$reply")]
    Reply,
    #[serde(rename = "$error")]
    Error,
    #[serde(rename = "$ack")]
    Ack,
    #[serde(rename = "$activity")]
    Activity,
}

impl Answer {
    /// Whether no more answers follow this one.
    pub fn is_last(&self) -> bool {
        matches!(
            self,
            Self::Reply(_) | Self::Error(_) | Self::Activity(Numbered { activity: Activity::Done(_), .. })
        )
    }

    /// The frame's text, on one line.
    pub fn to_json(&self, id: Option<&RequestId>) -> String {
        fn frame(id: Option<&RequestId>, op: AnswerOp, seq: Option<u64>, payload: impl Serialize) -> String {
            serde_json::to_string(&AnswerFrame { id: id.map(Cow::Borrowed), op, seq, payload })
                .expect("a frame has only string keys")
        }
        match self {
            Self::Reply(payload) => frame(id, AnswerOp::Reply, None, payload),
            Self::Error(error) => frame(id, AnswerOp::Error, None, error),
            Self::Ack(payload) => frame(id, AnswerOp::Ack, None, payload),
            Self::Activity(Numbered { seq, activity }) => frame(id, AnswerOp::Activity, Some(*seq), activity),
        }
    }

    pub fn parse(text: &str) -> serde_json::Result<(Option<RequestId>, Self)> {
        let AnswerFrame { id, op, seq, payload } = serde_json::from_str::<AnswerFrame<&RawValue>>(text)?;
        let answer = match op {
            AnswerOp::Reply => Self::Reply(payload.to_owned()),
            AnswerOp::Error => Self::Error(serde_json::from_str(payload.get())?),
            AnswerOp::Ack => Self::Ack(payload.to_owned()),
            AnswerOp::Activity => Self::Activity(Numbered {
                seq: seq.ok_or_else(|| serde::de::Error::missing_field("seq"))?,
                activity: serde_json::from_str(payload.get())?,
            }),
        };
        Ok((id.map(Cow::into_owned), answer))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with_payload(payload: &str) -> Result<Request, Refusal> {
        Request::parse(format!(r#"{{"id":7,"to":"a","op":"b","later":1,"payload":{payload}}}"#).as_bytes())
    }

    #[test]
    fn depth_counts_brackets_outside_strings_only() {
        let nested = |levels| "[".repeat(levels) + &"]".repeat(levels);
        assert!(with_payload(&nested(MAX_FRAME_DEPTH - 1)).is_ok());
        assert!(with_payload(&format!(r#""\"{}""#, "[".repeat(500))).is_ok());
        let refusal = with_payload(&nested(MAX_FRAME_DEPTH)).unwrap_err();
        assert_eq!((refusal.id, refusal.error.code), (Some(RequestId::Number(7)), Code::TooLarge));
    }

    #[test]
    fn an_unknown_kind_or_code_is_read() {
        let (_, answer) =
            Answer::parse(r#"{"id":"a","op":"$activity","seq":1,"payload":{"kind":"new","x":1}}"#).unwrap();
        assert!(matches!(answer, Answer::Activity(Numbered { activity: Activity::Unknown, .. })));
        assert_eq!(serde_json::from_str::<Code>(r#""new""#).unwrap(), Code::Failed);
    }
}
