//! A folder as the `transformers` library saves it.

use std::{
    collections::HashMap,
    f32::consts::TAU,
    fs::{self, File},
    io::{ErrorKind, Read},
    path::Path,
    sync::Arc,
};

use serde::Deserialize;
use serde_json::{Map, Value};

use super::{
    ModelFile, Shape, Tensor, Tensors, check_architecture, encoding::Encoding, frequencies, no_template,
    required_size, size,
};
use crate::{Error, Result};

/// A tensor takes about a hundred bytes of it.
const MAX_HEADER_BYTES: u64 = 4 << 20;

const GGUF_NAMES: [(&str, &str); 15] = [
    ("model.embed_tokens", "token_embd"),
    ("model.norm", "output_norm"),
    ("lm_head", "output"),
    ("model.layers", "blk"),
    ("input_layernorm", "attn_norm"),
    ("post_attention_layernorm", "ffn_norm"),
    ("self_attn.q_proj", "attn_q"),
    ("self_attn.k_proj", "attn_k"),
    ("self_attn.v_proj", "attn_v"),
    ("self_attn.o_proj", "attn_output"),
    ("self_attn.q_norm", "attn_q_norm"),
    ("self_attn.k_norm", "attn_k_norm"),
    ("mlp.gate_proj", "ffn_gate"),
    ("mlp.up_proj", "ffn_up"),
    ("mlp.down_proj", "ffn_down"),
];

pub fn open(folder: &Path) -> Result<ModelFile> {
    let config = required_json(folder, "config.json")?;
    check_architecture(config["model_type"].as_str().unwrap_or("unknown"))?;
    let words = json(folder, "tokenizer_config.json")?.unwrap_or_default();
    let generation = json(folder, "generation_config.json")?.unwrap_or_default();

    let template = &words["chat_template"];
    let named = template.as_array().into_iter().flatten().find(|named| named["name"] == "default");
    let template = named.map_or(template, |named| &named["template"]).as_str().map(Into::into);
    let token = |role: &str| words[role].as_str().or(words[role]["content"].as_str()).map(Into::into);
    let endings = [&config["eos_token_id"], &generation["eos_token_id"]]
        .into_iter()
        .flat_map(|ids| ids.as_array().map_or(std::slice::from_ref(ids), Vec::as_slice));
    Ok(ModelFile {
        shape: shape(&config)?,
        tensors: tensors(folder)?,
        tokenizer: required_json(folder, "tokenizer.json")?,
        template: text(folder, "chat_template.jinja")?.or(template).ok_or_else(no_template)?,
        first_token: token("bos_token"),
        last_token: token("eos_token"),
        endings: endings.filter_map(Value::as_u64).map(|id| id as u32).collect(),
        adds_first_token: false,
        licence: None,
    })
}

/// Without what an editor or a checkout may have added.
fn text(folder: &Path, name: &str) -> Result<Option<String>> {
    match fs::read_to_string(folder.join(name)) {
        Ok(text) => Ok(Some(text.trim_start_matches('\u{feff}').replace("\r\n", "\n"))),
        Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(None),
        Err(cause) => Err(Error::Unreadable(format!("{name}: {cause}"))),
    }
}

fn json(folder: &Path, name: &str) -> Result<Option<Value>> {
    let parse = |text: String| serde_json::from_str::<Map<_, _>>(&text).map(Value::Object);
    text(folder, name)?
        .map(parse)
        .transpose()
        .map_err(|cause| Error::damaged(format_args!("{name}: {cause}")))
}

pub fn required_json(folder: &Path, name: &str) -> Result<Value> {
    json(folder, name)?.ok_or_else(|| Error::unsupported(format_args!("its folder has no {name}")))
}

fn shape(config: &Value) -> Result<Shape> {
    if config["use_sliding_window"] == true || config["mlp_bias"] == true {
        return Err(Error::unsupported("it has a sliding window, or biases in its feed-forward layers"));
    }
    let (width, heads) =
        (required_size(config, "hidden_size")?, required_size(config, "num_attention_heads")?);
    let head_width = size(config, "head_dim")?.unwrap_or(width.div_ceil(heads));
    let rope = config.get("rope_parameters").unwrap_or(&config["rope_scaling"]);
    let mut frequencies =
        frequencies(rope["rope_theta"].as_f64().or(config["rope_theta"].as_f64()), head_width);
    match rope["rope_type"].as_str().or(rope["type"].as_str()) {
        None | Some("default") => {}
        Some("llama3") => stretch(&mut frequencies, rope),
        Some(scaling) => return Err(Error::unsupported(format_args!("it scales positions by `{scaling}`"))),
    }
    Ok(Shape {
        layers: required_size(config, "num_hidden_layers")?,
        width,
        inner_width: required_size(config, "intermediate_size")?,
        heads,
        shared_heads: size(config, "num_key_value_heads")?.unwrap_or(heads),
        head_width,
        context_tokens: required_size(config, "max_position_embeddings")?,
        epsilon: config["rms_norm_eps"].as_f64().unwrap_or(1e-6) as f32,
        frequencies,
        pairs_are_adjacent: false,
    })
}

/// Llama 3 slows the pairs that turn only a few times in the context that it was first trained on.
fn stretch(frequencies: &mut [f32], rope: &Value) {
    let [factor, low, high, context] =
        ["factor", "low_freq_factor", "high_freq_factor", "original_max_position_embeddings"]
            .map(|key| rope[key].as_f64().unwrap_or(f64::NAN) as f32);
    for frequency in frequencies {
        let kept = ((context * *frequency / TAU - low) / (high - low)).clamp(0.0, 1.0);
        *frequency *= kept + (1.0 - kept) / factor;
    }
}

pub fn tensors(folder: &Path) -> Result<Tensors> {
    let mut tensors = HashMap::new();
    for entry in fs::read_dir(folder)? {
        let (path, name) =
            entry.map(|entry| (entry.path(), entry.file_name().to_string_lossy().to_lowercase()))?;
        if name.starts_with("model") && name.ends_with(".safetensors") {
            list(&path, &mut tensors)?;
        }
    }
    match tensors.is_empty() {
        true => Err(Error::unsupported("its folder has no model.safetensors")),
        false => Ok(Tensors(tensors)),
    }
}

fn list(path: &Path, tensors: &mut HashMap<String, Tensor>) -> Result<()> {
    #[derive(Deserialize)]
    struct Entry {
        dtype: String,
        shape: Vec<usize>,
        data_offsets: [u64; 2],
    }

    let (mut file, mut length) = (Arc::new(File::open(path)?), [0; 8]);
    file.read_exact(&mut length)?;
    let length = u64::from_le_bytes(length);
    if length > MAX_HEADER_BYTES {
        return Err(Error::damaged(format_args!("{} is not a safetensors file", path.display())));
    }
    let mut header = vec![0; length as usize];
    file.read_exact(&mut header)?;
    let unreadable = |cause| Error::damaged(format_args!("the header of {}: {cause}", path.display()));
    let header: Map<_, _> = serde_json::from_slice(&header).map_err(unreadable)?;
    let is_weights = |name: &str| name != "__metadata__" && !name.ends_with("position_ids");
    for (name, entry) in header.into_iter().filter(|(name, _)| is_weights(name)) {
        let Entry { dtype, shape, data_offsets: [start, _] } =
            serde_json::from_value(entry).map_err(unreadable)?;
        let encoding = match dtype.as_str() {
            "F32" => Encoding::F32,
            "F16" => Encoding::F16,
            "BF16" => Encoding::Bf16,
            _ => return Err(Error::unsupported(format_args!("its tensor {name} is of the type {dtype}"))),
        };
        let tensor = Tensor::new(&name, shape, encoding, &file, start.saturating_add(8 + length))?;
        tensors.insert(GGUF_NAMES.iter().fold(name, |name, (from, to)| name.replace(from, to)), tensor);
    }
    Ok(())
}
