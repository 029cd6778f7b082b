use futures::{StreamExt, stream::BoxStream};
use mountbus::{Code, Error};
use serde_json::Value;

use crate::{assert_error, soon};

/// The answers to one request. Each is checked against the rules that hold for all.
pub struct Exchange {
    id: Value,
    lines: BoxStream<'static, String>,
    /// Those that have been read.
    pub frames: Vec<Value>,
}

/// A stream's activity, folded. It is the same however the text was divided into frames.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Outcome {
    pub text: String,
    pub thinking: String,
    /// All but those of a quiet provider, which a slow machine can cause in any turn.
    pub notices: Vec<String>,
    pub usage: Option<Value>,
    /// Empty until `done`.
    pub reason: String,
    pub error: Option<Error>,
}

pub(super) fn is_last(frame: &Value) -> bool {
    frame["op"] == "$reply" || frame["op"] == "$error" || frame["payload"]["kind"] == "done"
}

impl Exchange {
    pub(super) fn new(id: Value, lines: BoxStream<'static, String>) -> Self {
        Self { id, lines: lines.fuse().boxed(), frames: Vec::new() }
    }

    /// `None` once the answers, or the connection, have ended.
    pub async fn next(&mut self) -> Option<&Value> {
        let line = soon(&format!("an answer to {}", self.id), self.lines.next()).await?;
        let frame: Value = serde_json::from_str(&line).unwrap_or_else(|cause| panic!("{cause}: {line}"));
        assert_eq!(frame["id"], self.id, "{frame}");
        assert_eq!(frame["op"] == "$activity", !self.frames.is_empty(), "out of place: {frame}");
        if let Some(before) = self.frames.last() {
            assert!(!is_last(before), "{frame} came after {before}");
            let next_seq = before["seq"].as_u64().map(|seq| seq + 1);
            assert!(next_seq.is_none_or(|seq| frame["seq"] == seq), "{frame} came after {before}");
        }
        self.frames.push(frame);
        self.frames.last()
    }

    async fn first(&mut self, op: &str) -> Value {
        if self.frames.is_empty() {
            self.next().await.expect("the link closed without an answer");
        }
        assert_eq!(self.frames[0]["op"], op, "{}", self.frames[0]);
        self.frames[0]["payload"].clone()
    }

    pub async fn reply(mut self) -> Value {
        self.first("$reply").await
    }

    pub async fn refusal(mut self) -> Error {
        serde_json::from_value(self.first("$error").await).expect("a typed error")
    }

    pub async fn acknowledged(mut self) -> Self {
        self.first("$ack").await;
        self
    }

    pub fn session(&self) -> String {
        self.frames[0]["payload"]["sessionId"].as_str().expect("the `$ack` names a session").into()
    }

    pub fn turn(&self) -> String {
        self.frames[0]["payload"]["turnId"].as_str().expect("the `$ack` names a turn").into()
    }

    /// The `seq` of the last activity that was read.
    pub fn seq(&self) -> u64 {
        self.frames.last().and_then(|frame| frame["seq"].as_u64()).unwrap_or(0)
    }

    /// The next event of a subscription, or value of a stream.
    pub async fn item(&mut self) -> Value {
        self.first("$ack").await;
        let payload = &self.next().await.expect("the stream goes on")["payload"];
        assert_eq!(payload["kind"], "item", "{payload}");
        payload["value"].clone()
    }

    pub async fn until(&mut self, holds: impl Fn(&Outcome) -> bool) {
        while !holds(&self.so_far()) {
            assert!(self.next().await.is_some(), "the stream ended too soon: {:#?}", self.frames);
        }
    }

    pub async fn until_text(&mut self, text: &str) {
        self.until(|so_far| so_far.text == text).await;
    }

    /// Reads on to the next activity of this kind, and returns it.
    pub async fn next_of(&mut self, kind: &str) -> Value {
        loop {
            assert!(self.next().await.is_some(), "the stream ended with no {kind}: {:#?}", self.frames);
            if let Some(frame) = self.frames.last().filter(|frame| frame["payload"]["kind"] == kind) {
                return frame["payload"].clone();
            }
        }
    }

    /// The activity of this kind that has been read.
    pub fn all_of(&self, kind: &str) -> Vec<Value> {
        let payloads = self.frames.iter().map(|frame| &frame["payload"]);
        payloads.filter(|payload| payload["kind"] == kind).cloned().collect()
    }

    /// Reads to the end, which must be the one `done`.
    pub async fn outcome(&mut self) -> Outcome {
        self.first("$ack").await;
        while self.next().await.is_some() {}
        assert!(self.frames.last().is_some_and(is_last), "no `done` after {:?}", self.frames.last());
        self.so_far()
    }

    pub fn so_far(&self) -> Outcome {
        Outcome::of(&self.frames)
    }
}

impl Outcome {
    pub fn complete(text: &str) -> Self {
        Self::ended("complete", text)
    }

    pub fn ended(reason: &str, text: &str) -> Self {
        Self { text: text.into(), reason: reason.into(), ..Self::default() }
    }

    pub fn of(frames: &[Value]) -> Self {
        let mut outcome = Self::default();
        for payload in frames.iter().map(|frame| &frame["payload"]) {
            let text = |field: &str| payload[field].as_str().unwrap_or_else(|| panic!("{payload}"));
            match payload["kind"].as_str() {
                Some("token") => outcome.text += text("text"),
                Some("thinking") => outcome.thinking += text("text"),
                Some("notice") if text("text").starts_with("Waiting for the model") => {}
                Some("notice") => outcome.notices.push(text("text").into()),
                Some("usage") => outcome.usage = Some(payload.clone()),
                Some("done") => {
                    outcome.reason = text("reason").into();
                    outcome.error = serde_json::from_value(payload["error"].clone()).expect("a typed error");
                }
                _ => {}
            }
        }
        outcome
    }

    /// The turn kept `text`, then failed with an error that names the `facts`.
    #[track_caller]
    pub fn assert_failed(&self, text: &str, code: Code, facts: &[&str]) {
        assert_eq!((&*self.reason, &*self.text), ("error", text), "{self:?}");
        assert_error(self.error.as_ref().expect("a failure has its error"), code, facts);
    }
}
