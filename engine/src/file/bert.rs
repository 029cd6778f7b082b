//! A BERT encoder's folder, as the `sentence-transformers` library saves it.

use std::path::Path;

use serde_json::Value;

use super::{
    Tensors, required_size,
    safetensors::{required_json, tensors},
};
use crate::{Error, Result, math::GROUP};

pub struct BertFile {
    pub layers: usize,
    pub width: usize,
    pub inner_width: usize,
    pub positions: usize,
    pub epsilon: f32,
    pub tensors: Tensors,
    pub tokenizer: Value,
}

impl BertFile {
    pub fn open(folder: &Path) -> Result<Self> {
        let config = required_json(folder, "config.json")?;
        if config["model_type"] != "bert" || config["hidden_act"] != "gelu" {
            return Err(Error::unsupported("it is not a BERT encoder"));
        }
        let size = |key| required_size(&config, key);
        let (width, inner_width) = (size("hidden_size")?, size("intermediate_size")?);
        if width != size("num_attention_heads")? * GROUP || !inner_width.is_multiple_of(GROUP) {
            return Err(Error::unsupported("its heads are not 32 numbers wide"));
        }
        Ok(Self {
            layers: size("num_hidden_layers")?,
            width,
            inner_width,
            positions: size("max_position_embeddings")?,
            epsilon: config["layer_norm_eps"].as_f64().unwrap_or(1e-12) as f32,
            tensors: tensors(folder)?,
            tokenizer: required_json(folder, "tokenizer.json")?,
        })
    }
}
