//! Model files. Both kinds are read into the same description, with GGUF's names for the tensors.

mod bert;
mod encoding;
mod gguf;
mod gguf_header;
mod gguf_tokenizer;
mod safetensors;
mod tensor;

use std::{collections::HashMap, path::Path};

pub use bert::BertFile;
use serde_json::Value;
pub use tensor::Tensor;

use crate::{Error, Result, math::GROUP};

const ARCHITECTURES: [&str; 3] = ["llama", "qwen2", "qwen3"];

/// All but the weights themselves.
pub struct ModelFile {
    pub shape: Shape,
    pub tensors: Tensors,
    /// In the form of `tokenizer.json`.
    pub tokenizer: Value,
    pub template: String,
    pub first_token: Option<String>,
    pub last_token: Option<String>,
    /// The tokens that end a reply.
    pub endings: Vec<u32>,
    /// The template leaves it to the tokenizer to begin with `first_token`.
    pub adds_first_token: bool,
    pub licence: Option<String>,
}

#[derive(Clone)]
pub struct Shape {
    pub layers: usize,
    pub width: usize,
    pub inner_width: usize,
    pub heads: usize,
    /// The heads of keys and values, each of which serves several heads of queries.
    pub shared_heads: usize,
    pub head_width: usize,
    pub context_tokens: usize,
    pub epsilon: f32,
    /// The angle that each pair of a head's numbers turns by from one position to the next.
    pub frequencies: Vec<f32>,
    /// A pair is two neighbours, rather than one from each half of the head.
    pub pairs_are_adjacent: bool,
}

pub struct Tensors(HashMap<String, Tensor>);

/// Fails unless it is one that the engine runs, as GGUF and `config.json` name them.
pub fn check_architecture(name: &str) -> Result<()> {
    match ARCHITECTURES.contains(&name) {
        true => Ok(()),
        false => Err(Error::unsupported(format_args!(
            "its architecture is `{name:.40}`, and the built-in ones are {}",
            ARCHITECTURES.join(", ")
        ))),
    }
}

impl ModelFile {
    pub fn open(path: &Path) -> Result<Self> {
        let kind = path.metadata()?.file_type();
        let file = match () {
            () if kind.is_dir() => safetensors::open(path)?,
            () if kind.is_file() => gguf::open(path)?,
            () => return Err(Error::unsupported("it is neither a file nor a folder")),
        };
        let Shape { width, inner_width, heads, shared_heads, head_width, .. } = file.shape;
        if [width, inner_width, head_width].iter().any(|size| size % GROUP != 0) || heads % shared_heads != 0
        {
            return Err(Error::unsupported(
                "its widths are not multiples of 32, or its heads are shared unevenly",
            ));
        }
        Ok(file)
    }
}

impl Tensors {
    /// `dimensions` are the outermost first.
    pub fn find(&self, name: &str, dimensions: &[usize]) -> Result<Option<&Tensor>> {
        match self.0.get(name) {
            Some(tensor) if tensor.dimensions != dimensions => Err(Error::damaged(format_args!(
                "its tensor {name} has the shape {:?}, and should have {dimensions:?}",
                tensor.dimensions
            ))),
            tensor => Ok(tensor),
        }
    }

    pub fn get(&self, name: &str, dimensions: &[usize]) -> Result<&Tensor> {
        self.find(name, dimensions)?.ok_or_else(|| Error::damaged(format_args!("it has no tensor {name}")))
    }

    pub fn rows(&self, name: &str) -> usize {
        self.0.get(name).and_then(|tensor| tensor.dimensions.first().copied()).unwrap_or(0)
    }

    pub fn memory_bytes(&self) -> u64 {
        self.0.values().map(Tensor::memory_bytes).sum()
    }
}

/// One of a model's sizes. The bound keeps their products from overflowing.
fn size(settings: &Value, key: &str) -> Result<Option<usize>> {
    match (&settings[key], settings[key].as_u64()) {
        (Value::Null, _) => Ok(None),
        (_, Some(size @ 1..=0x100_0000)) => Ok(Some(size as usize)),
        (value, _) => Err(Error::damaged(format_args!("its {key} is {value}"))),
    }
}

fn required_size(settings: &Value, key: &str) -> Result<usize> {
    size(settings, key)?.ok_or_else(|| Error::damaged(format_args!("it does not give its {key}")))
}

fn frequencies(base: Option<f64>, head_width: usize) -> Vec<f32> {
    let base = base.unwrap_or(10_000.0);
    (0..head_width / 2).map(|pair| base.powf(-2.0 * pair as f64 / head_width as f64) as f32).collect()
}

fn no_template() -> Error {
    Error::unsupported("it has no chat template, so it is not made for conversations")
}
