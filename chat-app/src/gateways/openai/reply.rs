//! A turn as a completion, whole or in chunks.

use bytes::Bytes;
use futures::{StreamExt, stream};
use http::StatusCode;
use mountbus_protocol::{Activity, Ending, Reason, Usage};
use mountbus_runtime::{Bus, Code, Error, Result};
use serde_json::{Value, json};

use super::error_body;
use crate::{
    gateways::turn::{Event, Turn},
    server::message::{Response, json, streamed},
};

/// It is given the whole text that the client has been sent.
type Remember = Box<dyn FnOnce(&str) + Send>;

pub struct Reply {
    bus: Bus,
    turn: Turn,
    /// The fields that every chunk starts with, as JSON without its closing brace.
    envelope: String,
    text: String,
    usage: Usage,
    has_called: bool,
    is_streamed: bool,
    /// The text so far ends with something that mountbus has said.
    is_after_aside: bool,
    remember: Option<Remember>,
}

enum Piece {
    Content(String),
    Reasoning(String),
    /// With the `finish_reason`.
    End(Result<&'static str>),
}

impl Reply {
    pub fn new(bus: Bus, turn: Turn, model: &str, remember: impl FnOnce(&str) + Send + 'static) -> Self {
        let (id, created) = (format!("chatcmpl-{}", turn.ack.turn_id), mountbus_actors::now() / 1000);
        let mut envelope = json!({"id": id, "created": created, "model": model}).to_string();
        envelope.pop();
        let (text, usage, has_called, is_streamed, is_after_aside) = <_>::default();
        Self {
            bus,
            turn,
            envelope,
            text,
            usage,
            has_called,
            is_streamed,
            is_after_aside,
            remember: Some(Box::new(remember)),
        }
    }

    pub async fn whole(mut self) -> Result<Response> {
        let mut reasoning = String::new();
        let reason = loop {
            match self.next().await {
                Piece::Content(_) => {}
                Piece::Reasoning(text) => reasoning += &text,
                Piece::End(reason) => break reason?,
            }
        };
        let mut message = json!({"role": "assistant", "content": self.text});
        if !reasoning.is_empty() {
            message["reasoning_content"] = reasoning.into();
        }
        let choice = json!({"index": 0, "message": message, "finish_reason": reason});
        let (envelope, usage) = (&self.envelope, self.usage());
        Ok(json(
            StatusCode::OK,
            format!(r#"{envelope},"object":"chat.completion","choices":[{choice}],"usage":{usage}}}"#),
        ))
    }

    pub async fn streamed(mut self, wants_usage: bool) -> Result<Response> {
        self.is_streamed = true;
        // The status waits for the first piece, so that a provider's refusal is an HTTP error.
        let first = match self.next().await {
            Piece::End(Err(error)) => return Err(error),
            first => first,
        };
        let opening = self.delta(r#""role":"assistant","content":"""#, "null");
        let rest = stream::unfold(Some((self, Some(first))), move |state| async move {
            let (mut reply, first) = state?;
            let piece = match first {
                Some(first) => first,
                None => reply.next().await,
            };
            let goes_on = !matches!(piece, Piece::End(_));
            Some((reply.events(piece, wants_usage), goes_on.then_some((reply, None))))
        });
        Ok(streamed("text/event-stream", stream::iter([opening]).chain(rest).map(Bytes::from)))
    }

    fn events(&self, piece: Piece, wants_usage: bool) -> String {
        match piece {
            Piece::Content(text) => self.delta(&format!(r#""content":{}"#, Value::from(text)), "null"),
            Piece::Reasoning(text) => {
                self.delta(&format!(r#""reasoning_content":{}"#, Value::from(text)), "null")
            }
            Piece::End(Ok(reason)) => {
                let usage = wants_usage.then(|| self.chunk(format_args!(r#"[],"usage":{}"#, self.usage())));
                self.delta("", &format!("\"{reason}\"")) + &usage.unwrap_or_default() + "data: [DONE]\n\n"
            }
            Piece::End(Err(error)) => format!("data: {}\n\n", error_body(&error)),
        }
    }

    fn delta(&self, fields: &str, reason: &str) -> String {
        self.chunk(format_args!(r#"[{{"index":0,"delta":{{{fields}}},"finish_reason":{reason}}}]"#))
    }

    fn chunk(&self, choices: std::fmt::Arguments) -> String {
        format!("data: {},\"object\":\"chat.completion.chunk\",\"choices\":{choices}}}\n\n", self.envelope)
    }

    fn usage(&self) -> Value {
        let Usage { input_tokens: input, output_tokens: output, cached_tokens, thinking_tokens, .. } =
            self.usage;
        json!({
            "prompt_tokens": input, "completion_tokens": output, "total_tokens": input.saturating_add(output),
            "prompt_tokens_details": {"cached_tokens": cached_tokens},
            "completion_tokens_details": {"reasoning_tokens": thinking_tokens},
        })
    }

    async fn next(&mut self) -> Piece {
        loop {
            match self.turn.next().await {
                Event::Activity(Activity::Token { text }) => return self.say(text, false),
                Event::Activity(Activity::Thinking { text }) => return Piece::Reasoning(text),
                Event::Activity(Activity::Usage(usage)) => self.usage = self.usage + usage,
                Event::Activity(Activity::ToolCall(_)) => self.has_called = true,
                Event::Activity(Activity::Approval(card)) => {
                    let waiting = self.turn.wait_in_page(&self.bus, &card).await;
                    if self.is_streamed {
                        return self.say(format!("({waiting})"), true);
                    }
                }
                Event::Lapsed(lapse) => return self.say(format!("({lapse})"), true),
                Event::Activity(Activity::Done(ending)) => return Piece::End(self.end(ending)),
                Event::Activity(_) => {}
            }
        }
    }

    /// The API has no place for a notice that clients show, so an aside goes in the text, as a paragraph.
    fn say(&mut self, mut text: String, is_aside: bool) -> Piece {
        let follows_aside = std::mem::replace(&mut self.is_after_aside, is_aside);
        if (is_aside || follows_aside) && !self.text.is_empty() && !text.starts_with('\n') {
            text.insert_str(0, "\n\n");
        }
        self.text += &text;
        Piece::Content(text)
    }

    fn end(&mut self, ending: Ending) -> Result<&'static str> {
        let reason = match ending.reason {
            Reason::Complete | Reason::Cancelled => "stop",
            Reason::Length | Reason::StepLimit => "length",
            Reason::Interrupted | Reason::Error => {
                let error = ending.error.clone().unwrap_or_else(|| Error::new(Code::Unavailable, ending));
                // Asking again would make the calls again.
                return Err(Error { retryable: error.retryable && !self.has_called, ..error });
            }
        };
        self.remember.take().into_iter().for_each(|remember| remember(&self.text));
        Ok(reason)
    }
}
