use std::path::Path;

use super::{
    ModelFile, Shape, check_architecture, frequencies, gguf_header::Header, gguf_tokenizer, no_template,
    required_size, size,
};
use crate::{Error, Result};

pub fn open(path: &Path) -> Result<ModelFile> {
    let mut header = Header::read(path)?;
    if header.settings["split.count"].as_u64() > Some(1) {
        return Err(Error::unsupported("it is split over several GGUF files"));
    }
    let architecture = header.settings["general.architecture"].as_str().unwrap_or("unknown").to_owned();
    check_architecture(&architecture)?;
    let tensors = header.tensors()?;
    let (settings, key) = (&header.settings, |name: &str| format!("{architecture}.{name}"));
    if let Some(scaling) = settings[key("rope.scaling.type")].as_str().filter(|&scaling| scaling != "none") {
        return Err(Error::unsupported(format_args!("it scales positions by `{scaling}`")));
    }

    let width = required_size(settings, &key("embedding_length"))?;
    let heads = required_size(settings, &key("attention.head_count"))?;
    let head_width = size(settings, &key("attention.key_length"))?.unwrap_or(width.div_ceil(heads));
    let mut frequencies = frequencies(settings[key("rope.freq_base")].as_f64(), head_width);
    if let Some(divisors) = tensors.find("rope_freqs.weight", &[head_width / 2])? {
        frequencies.iter_mut().zip(divisors.vector()?).for_each(|(frequency, divisor)| *frequency /= divisor);
    }
    let shape = Shape {
        layers: required_size(settings, &key("block_count"))?,
        width,
        inner_width: required_size(settings, &key("feed_forward_length"))?,
        heads,
        shared_heads: size(settings, &key("attention.head_count_kv"))?.unwrap_or(heads),
        head_width,
        context_tokens: required_size(settings, &key("context_length"))?,
        epsilon: settings[key("attention.layer_norm_rms_epsilon")].as_f64().unwrap_or(1e-5) as f32,
        frequencies,
        pairs_are_adjacent: architecture == "llama",
    };

    let id = |role: &str| settings[format!("tokenizer.ggml.{role}_token_id")].as_u64();
    let token = |role| Some(settings["tokenizer.ggml.tokens"][id(role)? as usize].as_str()?.to_owned());
    Ok(ModelFile {
        shape,
        tensors,
        tokenizer: gguf_tokenizer::describe(settings)?,
        template: settings["tokenizer.chat_template"].as_str().ok_or_else(no_template)?.into(),
        first_token: token("bos"),
        last_token: token("eos"),
        endings: ["eos", "eot", "eom"].into_iter().filter_map(id).map(|id| id as u32).collect(),
        adds_first_token: settings["tokenizer.ggml.add_bos_token"] == true,
        licence: settings["general.license"].as_str().map(Into::into),
    })
}
