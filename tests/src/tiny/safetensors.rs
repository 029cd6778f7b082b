use serde_json::{Map, Value, json};

use super::{
    CONTEXT, END, HEADS, INNER_WIDTH, LAYERS, MARKERS, ROPE_BASE, SHARED_HEADS, Tensor, TinyModel, WIDTH,
    floats, head_width,
};

impl TinyModel {
    /// The files of its folder, with the weights in two shards.
    pub fn safetensors(&self) -> Vec<(&'static str, Vec<u8>)> {
        let stretch = json!({
            "rope_type": "llama3", "factor": 8, "low_freq_factor": 1, "high_freq_factor": 4,
            "original_max_position_embeddings": 64,
        });
        let config = json!({
            "model_type": self.architecture, "num_hidden_layers": LAYERS, "hidden_size": WIDTH,
            "intermediate_size": INNER_WIDTH, "num_attention_heads": HEADS, "num_key_value_heads": SHARED_HEADS,
            "head_dim": head_width(self.architecture), "max_position_embeddings": CONTEXT, "rms_norm_eps": 1e-6,
            "rope_theta": ROPE_BASE, "rope_scaling": self.is_stretched.then_some(stretch), "eos_token_id": [END],
        });
        let added = |(id, marker)| {
            json!({
                "id": id, "content": marker, "special": id <= END,
                "single_word": false, "lstrip": false, "rstrip": false, "normalized": false,
            })
        };
        let bytes =
            json!({"type": "ByteLevel", "add_prefix_space": false, "trim_offsets": false, "use_regex": true});
        let vocabulary: Map<_, _> = self.tokens.iter().cloned().zip((0..).map(Value::from)).collect();
        let tokenizer = json!({
            "version": "1.0", "added_tokens": (256..).zip(MARKERS).map(added).collect::<Value>(),
            "normalizer": {"type": "NFC"}, "pre_tokenizer": bytes, "decoder": bytes,
            "model": {"type": "BPE", "vocab": vocabulary, "merges": self.merges},
        });
        let (first, second) = self.tensors.split_at(self.tensors.len() / 2);
        vec![
            ("config.json", format!("{config:#}").into()),
            ("tokenizer.json", tokenizer.to_string().into()),
            ("tokenizer_config.json", format!("{:#}", json!({"chat_template": self.template})).into()),
            ("model-00001-of-00002.safetensors", shard(first)),
            ("model-00002-of-00002.safetensors", shard(second)),
        ]
    }
}

fn shard(tensors: &[Tensor]) -> Vec<u8> {
    let (mut header, mut data) = (json!({"__metadata__": {"format": "pt"}}), Vec::new());
    for Tensor { names: [_, name], dimensions, numbers } in tensors {
        let start = data.len();
        data.extend(floats(numbers));
        header[name] = json!({"dtype": "F32", "shape": dimensions, "data_offsets": [start, data.len()]});
    }
    let header = header.to_string();
    [&(header.len() as u64).to_le_bytes(), header.as_bytes(), &data].concat()
}
