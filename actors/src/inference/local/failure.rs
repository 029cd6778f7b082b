//! The engine's failures, each with its next step.

use mountbus_engine::Error as Cause;
use mountbus_runtime::{Code, Error};

pub fn explain(model: &str, cause: &Cause) -> Error {
    let (code, advice) = match cause {
        Cause::Unreadable(_) | Cause::Damaged(_) => {
            (Code::ProviderFailed, "pull it again, or add a sound copy")
        }
        Cause::Unsupported(_) | Cause::Template(_) => {
            (Code::ProviderFailed, "choose another model, or serve this one with Ollama or llama.cpp")
        }
        Cause::OutOfMemory { .. } => (
            Code::ProviderFailed,
            "close other programs, choose a smaller model, or raise `local.max_memory_mb` if it is set",
        ),
        Cause::TooLong { .. } => (
            Code::ContextTooLong,
            "send less at once, or raise `local.context_tokens` if the model can take more",
        ),
        Cause::QueueFull => (Code::Overloaded, "try again when some have ended"),
        Cause::Cancelled => return Error::new(Code::Cancelled, "the reply was cancelled"),
    };
    Error {
        retryable: code == Code::Overloaded,
        ..Error::new(code, format_args!("{model} {cause}; {advice}"))
    }
}
