use std::{fmt, io};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Each is shown as words that go on from the model's name.
#[derive(Clone, Debug, PartialEq)]
pub enum Error {
    Unreadable(String),
    Damaged(String),
    Unsupported(String),
    OutOfMemory {
        needed_bytes: u64,
        free_bytes: u64,
    },
    /// The tokens are not counted if the text is far too long.
    TooLong {
        tokens: Option<usize>,
        context_tokens: usize,
    },
    Template(String),
    QueueFull,
    Cancelled,
}

impl Error {
    pub(crate) fn damaged(how: impl fmt::Display) -> Self {
        Self::Damaged(format!("{:.300}", how.to_string()))
    }

    pub(crate) fn unsupported(what: impl fmt::Display) -> Self {
        Self::Unsupported(format!("{:.300}", what.to_string()))
    }
}

impl From<io::Error> for Error {
    fn from(cause: io::Error) -> Self {
        match cause.kind() {
            io::ErrorKind::UnexpectedEof => Self::damaged("its file ends too soon"),
            _ => Self::Unreadable(cause.to_string()),
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unreadable(cause) => write!(f, "cannot be read: {cause}"),
            Self::Damaged(how) => write!(f, "is damaged: {how}"),
            Self::Unsupported(what) => write!(f, "is not supported: {what}"),
            Self::OutOfMemory { needed_bytes, free_bytes } => {
                let (needed, free) = (needed_bytes.div_ceil(1_000_000), free_bytes / 1_000_000);
                write!(f, "needs {needed} MB more memory, and {free} MB is free for it")
            }
            Self::TooLong { tokens, context_tokens } => {
                let length = tokens.map_or("far more".into(), |tokens| tokens.to_string());
                write!(f, "has a context of {context_tokens} tokens, and the conversation has {length}")
            }
            Self::Template(cause) => write!(f, "has a chat template that failed: {cause:.300}"),
            Self::QueueFull => write!(f, "has {} replies waiting already", crate::MAX_WAITING),
            Self::Cancelled => f.write_str("was cancelled"),
        }
    }
}

impl std::error::Error for Error {}
