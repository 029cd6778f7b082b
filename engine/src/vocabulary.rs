//! Between text and tokens.

use serde_json::Value;
use tokenizers::{DecodeOptions, DecodeStream, EncodeOptions, Tokenizer};

use crate::{Error, Result, file::ModelFile};

/// A noncharacter. No token reaches across it.
const SEAM: char = '\u{fdd0}';

/// Some files name only the end of a document, or only the end of a turn.
const USUAL_ENDINGS: [&str; 4] = ["<|im_end|>", "<|endoftext|>", "<|eot_id|>", "<|end_of_text|>"];

pub struct Vocabulary {
    tokenizer: Tokenizer,
    /// The tokens that give a conversation its structure, such as `<|im_start|>`.
    markers: Vec<String>,
    endings: Vec<u32>,
    first: Option<u32>,
}

impl Vocabulary {
    pub fn new(file: &ModelFile) -> Result<Self> {
        let tokenizer = tokenizers::from_str(&file.tokenizer.to_string()).map_err(faulty)?;
        let added = file.tokenizer["added_tokens"].as_array().into_iter().flatten();
        let markers =
            added.filter_map(|token| token["content"].as_str()).filter(|token| token.starts_with(['<', '[']));
        let endings = USUAL_ENDINGS.into_iter().chain(file.last_token.as_deref());
        let first = file.first_token.as_deref().filter(|_| file.adds_first_token);
        Ok(Self {
            markers: markers.map(Into::into).collect(),
            endings: endings
                .filter_map(|token| tokenizer.token_to_id(token))
                .chain(file.endings.clone())
                .collect(),
            first: first.and_then(|token| tokenizer.token_to_id(token)),
            tokenizer,
        })
    }

    /// Keeps every string in `value` from being read as a marker, so that no message can pose as another.
    pub fn defuse(&self, value: &mut Value) {
        match value {
            Value::String(text) => *text = self.defused(text),
            Value::Array(values) => values.iter_mut().for_each(|value| self.defuse(value)),
            Value::Object(fields) => {
                fields.values_mut().for_each(|value| self.defuse(value));
                *fields = std::mem::take(fields)
                    .into_iter()
                    .map(|(key, value)| (self.defused(&key), value))
                    .collect();
            }
            _ => {}
        }
    }

    fn defused(&self, text: &str) -> String {
        let mut defused = String::with_capacity(text.len());
        for (at, character) in text.char_indices() {
            defused.push(character);
            if matches!(character, '<' | '[')
                && self.markers.iter().any(|marker| text[at..].starts_with(marker))
            {
                defused.push(SEAM);
            }
        }
        defused
    }

    pub fn encode(&self, prompt: &str) -> Result<Vec<u32>> {
        let (mut tokens, options) =
            (Vec::new(), EncodeOptions::no_specials().without_padding().without_truncation());
        for piece in prompt.split(SEAM) {
            let encodings = self.tokenizer.encode(piece, &options).wait().map_err(faulty)?;
            tokens.extend(encodings.iter().flat_map(|encoding| encoding.ids()));
        }
        if let Some(first) = self.first.filter(|first| tokens.first() != Some(first)) {
            tokens.insert(0, first);
        }
        Ok(tokens)
    }

    pub fn token(&self, text: &str) -> Option<u32> {
        self.tokenizer.token_to_id(text)
    }

    pub fn is_ending(&self, token: u32) -> bool {
        self.endings.contains(&token)
    }

    pub fn decoder(&self) -> DecodeStream {
        self.tokenizer.decode_stream(Vec::new(), DecodeOptions::keep_specials())
    }
}

pub fn faulty(cause: tokenizers::Error) -> Error {
    Error::damaged(format_args!("its tokenizer fails: {cause}"))
}
