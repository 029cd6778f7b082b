//! Tokens worked out from bytes, for want of each model's tokenizer.

use std::{io, sync::Arc};

use mountbus_protocol::{
    Activity, Usage,
    inference::{Completion, Message},
    tools::Tool,
};
use serde::Serialize;

/// English has about four, and code and other scripts fewer. The estimate errs high.
const BYTES_A_TOKEN: u64 = 3;
const TOKENS_AN_IMAGE: u64 = 1600;
const MOST_TOKENS_AN_IMAGE: u64 = 16_000;
/// Role markers, and the like.
const TOKENS_AROUND_A_MESSAGE: u64 = 8;
const MOST_TOKENS_AROUND_A_MESSAGE: u64 = 32;
/// Providers add instructions of their own, above all for tools.
const MOST_HIDDEN_TOKENS: u64 = 1000;

#[derive(Clone, Copy, Default)]
pub struct Size {
    input_bytes: u64,
    messages: u64,
    images: u64,
    output_bytes: u64,
    held_tokens: u64,
}

impl Size {
    pub fn of(completion: &Completion) -> Self {
        Self::of_input(&completion.messages, &completion.tools)
    }

    fn of_input(messages: &[Message], tools: &[Arc<Tool>]) -> Self {
        let mut size = Self { input_bytes: tools.iter().map(json_bytes).sum(), ..Self::default() };
        for message in messages {
            size.messages += 1;
            size.images += message.images.len() as u64;
            size.input_bytes += message.text.len() as u64
                + message.tool_calls.iter().map(json_bytes).sum::<u64>()
                + message.reasoning.as_ref().map_or(0, json_bytes);
        }
        size
    }

    pub fn add_output(&mut self, activity: &Activity) {
        match activity {
            Activity::Usage(held) => self.held_tokens = held.output_tokens,
            Activity::ToolCall(_) => self.held_tokens = 0,
            _ => {}
        }
        self.output_bytes += match activity {
            Activity::Token { text } | Activity::Thinking { text } => text.len() as u64,
            Activity::ToolCall(call) => json_bytes(call),
            _ => 0,
        };
    }

    pub fn estimate(&self) -> Usage {
        Usage {
            input_tokens: self.input_bytes.div_ceil(BYTES_A_TOKEN) + self.images * TOKENS_AN_IMAGE,
            output_tokens: self.output_bytes.div_ceil(BYTES_A_TOKEN) + self.held_tokens,
            estimated: true,
            ..Usage::default()
        }
    }

    /// No token is shorter than a byte.
    pub fn most_input_tokens(&self) -> u64 {
        self.input_bytes
            + self.images * MOST_TOKENS_AN_IMAGE
            + self.messages * MOST_TOKENS_AROUND_A_MESSAGE
            + MOST_HIDDEN_TOKENS
    }
}

/// How much of a model's context these fill.
pub fn estimated_tokens(messages: &[Message], tools: &[Arc<Tool>]) -> u64 {
    let size = Size::of_input(messages, tools);
    size.estimate().input_tokens + size.messages * TOKENS_AROUND_A_MESSAGE
}

/// Tells the meter, and goes no further, how much output is held back so far. It costs even if it never comes out.
pub fn held_back(bytes: usize) -> Activity {
    Activity::Usage(Size { output_bytes: bytes as u64, ..Size::default() }.estimate())
}

fn json_bytes(value: &impl Serialize) -> u64 {
    struct Count(u64);

    impl io::Write for Count {
        fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
            self.0 += bytes.len() as u64;
            Ok(bytes.len())
        }

        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }

    let mut count = Count(0);
    _ = serde_json::to_writer(&mut count, value);
    count.0
}
