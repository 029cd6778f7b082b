//! Runs a language model on the processor, from a GGUF file or a folder of safetensors.
//!
//! An [`Engine`] takes a conversation and reports the reply's text as it is made. An [`Encoder`] turns a text
//! into a vector of its meaning. They know nothing else of mountbus.

mod attention;
mod cache;
mod encoder;
mod error;
mod file;
mod math;
mod memory;
mod model;
mod network;
mod queue;
mod request;
mod sampler;
mod template;
mod turn;
mod vocabulary;
mod weighing;
mod worker;

pub use encoder::Encoder;
pub use error::{Error, Result};
pub use file::check_architecture;
pub use model::{Summary, inspect};
pub use queue::{Engine, MAX_WAITING, Status, Ticket};
pub use request::{Call, Event, Finish, Message, Options, Request, Role, Tool};
pub use template::{CALL_CLOSE, CALL_OPEN};
