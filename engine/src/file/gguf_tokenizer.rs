//! GGUF holds a vocabulary and its merges, but only a name for how text is cut into words before them.

use serde_json::{Map, Value, json};

use crate::{Error, Result};

const GPT2: &str = r"'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+";
const LLAMA3: &str = r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+";
const QWEN2: &str = r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+";

const CONTROL: u64 = 3;
const USER_DEFINED: u64 = 4;

/// In the form of `tokenizer.json`.
pub fn describe(settings: &Value) -> Result<Value> {
    let setting = |name: &str| &settings[format!("tokenizer.ggml.{name}")];
    if setting("model") != "gpt2" {
        let kind = setting("model");
        return Err(Error::unsupported(format_args!("its tokenizer is {kind}, and not byte-level BPE")));
    }
    let patterns: &[&str] = match setting("pre").as_str().unwrap_or("default") {
        "default" => &[r"[\p{P}$+<=>^~|]+", GPT2, r"\p{N}+", "[0-9]{3}"],
        "gpt-2" => &[GPT2],
        "smollm" => &[r"\p{N}", GPT2],
        "llama3" | "llama-v3" | "llama-bpe" => &[LLAMA3],
        "qwen2" | "deepseek-r1-qwen" => &[QWEN2],
        other => return Err(Error::unsupported(format_args!("its tokenizer cuts words as `{other}`"))),
    };
    let split = |pattern| json!({"type": "Split", "pattern": {"Regex": pattern}, "behavior": "Isolated", "invert": false});
    let bytes =
        json!({"type": "ByteLevel", "add_prefix_space": false, "trim_offsets": false, "use_regex": false});

    let (mut vocabulary, mut added, kinds) = (Map::new(), Vec::new(), setting("token_type"));
    let tokens =
        setting("tokens").as_array().into_iter().flatten().map(|token| token.as_str().unwrap_or_default());
    for (id, token) in tokens.enumerate() {
        vocabulary.insert(token.into(), id.into());
        if let Some(kind @ (CONTROL | USER_DEFINED)) = kinds[id].as_u64() {
            added.push(json!({
                "id": id, "content": token, "special": kind == CONTROL,
                "single_word": false, "lstrip": false, "rstrip": false, "normalized": false,
            }));
        }
    }
    let mut tokenizer = json!({
        "version": "1.0",
        "added_tokens": added,
        "pre_tokenizer": {
            "type": "Sequence",
            "pretokenizers": patterns.iter().map(split).chain([bytes.clone()]).collect::<Value>(),
        },
        "decoder": bytes,
        "model": {"type": "BPE", "merges": setting("merges"), "ignore_merges": patterns == [LLAMA3]},
    });
    tokenizer["model"]["vocab"] = vocabulary.into();
    Ok(tokenizer)
}
