use std::{num::NonZeroUsize, path::PathBuf, sync::Arc, time::Duration};

use serde::Serialize;
use serde_json::Value;

use crate::Error;

pub struct Request {
    /// A GGUF file, or a folder of safetensors.
    pub model: PathBuf,
    pub messages: Vec<Message>,
    pub tools: Vec<Tool>,
    /// The tools are declared, but the model must answer in words.
    pub forbids_calls: bool,
    pub options: Options,
}

#[derive(Clone, Copy)]
pub struct Options {
    /// Without it, one for each physical core.
    pub threads: Option<NonZeroUsize>,
    /// The model's own limit holds if it is lower.
    pub context_tokens: usize,
    pub max_reply_tokens: usize,
    /// At zero, the likeliest token is always taken.
    pub temperature: f32,
    pub thinking: bool,
    /// For the weights and the caches together.
    pub max_memory_bytes: Option<u64>,
    /// How long the model stays in memory after its last reply.
    pub keep_for: Duration,
}

pub struct Message {
    pub role: Role,
    pub text: Arc<str>,
    pub reasoning: Option<String>,
    pub calls: Vec<Call>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    System,
    User,
    Assistant,
    Tool,
}

#[derive(Serialize)]
pub struct Call {
    pub name: String,
    pub arguments: Value,
}

#[derive(Serialize)]
pub struct Tool {
    pub name: String,
    pub description: String,
    pub parameters: Value,
}

/// A reply ends with `Finished` or `Failed`.
#[derive(Debug)]
pub enum Event {
    /// So many replies must end before this one starts.
    Waiting {
        ahead: usize,
    },
    /// If the model `takes_tools`, it writes each call as JSON between [`CALL_OPEN`](crate::CALL_OPEN) and
    /// [`CALL_CLOSE`](crate::CALL_CLOSE). If not, it was told of none.
    Started {
        takes_tools: bool,
    },
    /// More of the reply, with its tags, and the number of tokens so far.
    Text {
        text: String,
        tokens: usize,
    },
    Finished(Finish),
    Failed(Error),
}

#[derive(Debug)]
pub struct Finish {
    pub prompt_tokens: usize,
    /// The part of the prompt that did not have to be read again.
    pub cached_tokens: usize,
    pub reply_tokens: usize,
    /// It reached the limit of a reply, or of the context.
    pub is_cut_off: bool,
}
