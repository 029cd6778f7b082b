//! Sentence embeddings: the mean of a BERT encoder's last states.

mod attention;
mod bert;

use std::path::Path;

use rayon::{ThreadPool, ThreadPoolBuilder};
use tokenizers::{EncodeOptions, Tokenizer};

use self::bert::Bert;
use crate::{Error, Result, file::BertFile, math::add, memory::Budget, vocabulary::faulty};

/// Where `sentence-transformers` cuts a text for the MiniLM models.
const MAX_TOKENS: usize = 256;
/// More than that many tokens can cover.
const MAX_BYTES: usize = 16 * MAX_TOKENS;

/// It has two threads for as long as it lives.
pub struct Encoder {
    tokenizer: Tokenizer,
    bert: Bert,
    foreground: ThreadPool,
    background: ThreadPool,
}

impl Encoder {
    pub fn load(folder: &Path) -> Result<Self> {
        let file = BertFile::open(folder)?;
        Budget::new(None).claim(file.tensors.memory_bytes())?;
        let foreground = one_thread("mountbus-embed", || {})?;
        Ok(Self {
            tokenizer: tokenizers::from_str(&file.tokenizer.to_string()).map_err(faulty)?,
            bert: foreground.install(|| Bert::assemble(&file))?,
            foreground,
            background: one_thread("mountbus-backlog", give_way)?,
        })
    }

    /// How many numbers a vector has.
    pub fn width(&self) -> usize {
        self.bert.width
    }

    /// A vector of length 1, for the start of the text.
    pub fn encode(&self, text: &str) -> Result<Vec<f32>> {
        self.foreground.install(|| self.vector(text))
    }

    /// The same, in the processor's spare time. It never holds up [`encode`](Self::encode).
    pub fn encode_at_leisure(&self, text: &str) -> Result<Vec<f32>> {
        self.background.install(|| self.vector(text))
    }

    fn vector(&self, text: &str) -> Result<Vec<f32>> {
        let mut sum = vec![0.0; self.width()];
        self.bert.read(&self.tokens(text)?)?.chunks(sum.len()).for_each(|state| add(&mut sum, state));
        let length = sum.iter().map(|number| number * number).sum::<f32>().sqrt().max(f32::MIN_POSITIVE);
        Ok(sum.into_iter().map(|number| number / length).collect())
    }

    fn tokens(&self, text: &str) -> Result<Vec<u32>> {
        let options = EncodeOptions::default().without_padding().without_truncation();
        let start = &text[..text.floor_char_boundary(MAX_BYTES)];
        let encodings = self.tokenizer.encode(start, &options).wait().map_err(faulty)?;
        let mut tokens = Vec::new();
        tokens.extend(encodings.iter().flat_map(|encoding| encoding.ids()));
        // The last one marks the end, and stays.
        let last = tokens.pop().ok_or_else(|| Error::damaged("its tokenizer does not mark a text's ends"))?;
        tokens.truncate(MAX_TOKENS - 1);
        tokens.push(last);
        Ok(tokens)
    }
}

fn one_thread(name: &'static str, prepare: fn()) -> Result<ThreadPool> {
    let pool = ThreadPoolBuilder::new().num_threads(1).thread_name(move |_| name.into());
    pool.start_handler(move |_| prepare()).build().map_err(|cause| Error::Unreadable(cause.to_string()))
}

/// Only on Linux has a thread a priority of its own. Elsewhere this would slow the whole process.
fn give_way() {
    if cfg!(target_os = "linux") {
        _ = rustix::process::setpriority_process(None, 19);
    }
}
