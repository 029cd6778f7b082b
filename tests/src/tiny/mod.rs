//! Language models small enough to make in a test.

mod gguf;
mod safetensors;

/// ChatML, with tools and their calls as Qwen has them.
const TEMPLATE: &str = "\
    {% for tool in tools or [] %}{{ tool | tojson }}{% endfor %}\
    {% if tools %}Write <tool_call>{\"name\": …, \"arguments\": …}</tool_call>{% endif %}\
    {% for message in messages %}<|im_start|>{{ message.role + '\n' + message.content }}<|im_end|>{% endfor %}\
    {% if add_generation_prompt %}<|im_start|>assistant:{% endif %}";

const MARKERS: [&str; 6] =
    ["<|im_start|>", "<|im_end|>", "<think>", "</think>", "<tool_call>", "</tool_call>"];
/// The bytes come first, and then the markers.
const END: usize = 257;

const LAYERS: usize = 2;
const WIDTH: usize = 256;
const INNER_WIDTH: usize = 512;
const HEADS: usize = 4;
const SHARED_HEADS: usize = 2;
const CONTEXT: usize = 1 << 18;
const ROPE_BASE: f32 = 500.0;

/// Each byte is a token, so a text of ASCII has as many tokens as letters.
pub struct TinyModel {
    pub architecture: &'static str,
    pub template: String,
    /// GGUF's name for how text is cut into words.
    pub words: &'static str,
    /// It has Llama 3's slower turning of positions.
    pub is_stretched: bool,
    tokens: Vec<String>,
    merges: Vec<String>,
    tensors: Vec<Tensor>,
}

struct Tensor {
    /// In GGUF, and in safetensors.
    names: [String; 2],
    dimensions: Vec<usize>,
    numbers: Vec<f32>,
}

impl TinyModel {
    /// It answers with letters that depend on every part of its weights, and of the prompt.
    pub fn random(architecture: &'static str) -> Self {
        Self::with_tokens(architecture, Vec::new())
    }

    /// Each pair of these letters is a token too, so the prompt's tokens show where it was cut into words.
    pub fn merging(architecture: &'static str, letters: &str) -> Self {
        let pairs = || {
            letters.bytes().flat_map(|first| letters.bytes().map(move |second| [first, second].map(letter)))
        };
        let merges = pairs().map(|[first, second]| format!("{first} {second}")).collect();
        Self { merges, ..Self::with_tokens(architecture, pairs().map(String::from_iter).collect()) }
    }

    /// Whatever it is asked, it says these pieces, a token each. After one that it has said before, it goes on as it
    /// did then, and so never ends.
    pub fn reciting(pieces: &[&[u8]]) -> Self {
        let spell = |piece: &&[u8]| piece.iter().copied().map(letter).collect::<String>();
        let mut model = Self::with_tokens("qwen3", pieces.iter().map(spell).collect());
        let token =
            |piece| model.tokens.iter().position(|token| *token == spell(piece)).expect("it was added");
        let script: Vec<_> = pieces.iter().map(token).chain([END]).collect();
        for Tensor { names: [name, _], numbers, .. } in &mut model.tensors {
            numbers.fill(if name.contains("norm") { 1.0 } else { 0.0 });
            for (token, row) in numbers.chunks_mut(WIDTH).enumerate() {
                // A token's embedding is its place in the script, and the output is what follows that place.
                let places = || (0..script.len()).filter(|&place| script[place] == token);
                match name.as_str() {
                    "token_embd.weight" => {
                        row[places().find(|_| token != END).map_or(0, |place| place + 1)] = 1.0
                    }
                    "output.weight" => {
                        row.fill(if token == END { 4.0 } else { 0.0 });
                        places().for_each(|place| row[place] = 8.0);
                    }
                    _ => {}
                }
            }
        }
        model
    }

    fn with_tokens(architecture: &'static str, more: Vec<String>) -> Self {
        let mut tokens: Vec<_> =
            (0..=255).map(|byte| letter(byte).to_string()).chain(MARKERS.map(Into::into)).collect();
        for token in more {
            if !tokens.contains(&token) {
                tokens.push(token);
            }
        }
        let tensors = tensors(architecture, tokens.len());
        Self {
            architecture,
            template: TEMPLATE.into(),
            words: "gpt-2",
            is_stretched: false,
            tokens,
            merges: Vec::new(),
            tensors,
        }
    }
}

fn head_width(architecture: &str) -> usize {
    if architecture == "qwen3" { 128 } else { WIDTH / HEADS }
}

fn tensors(architecture: &str, tokens: usize) -> Vec<Tensor> {
    let (mut random, mut tensors, head) = (fastrand::Rng::with_seed(7), Vec::new(), head_width(architecture));
    let mut add = |gguf: &str, safetensors: &str, dimensions: &[usize], spread: f32| {
        let middle = if gguf.contains("norm") { 1.0 } else { 0.0 };
        let numbers =
            (0..dimensions.iter().product()).map(|_| middle + spread * (2.0 * random.f32() - 1.0)).collect();
        tensors.push(Tensor {
            names: [gguf.into(), safetensors.into()],
            dimensions: dimensions.into(),
            numbers,
        });
    };
    add("output.weight", "lm_head.weight", &[tokens, WIDTH], 0.3);
    add("token_embd.weight", "model.embed_tokens.weight", &[tokens, WIDTH], 1.0);
    add("output_norm.weight", "model.norm.weight", &[WIDTH], 0.5);
    for layer in 0..LAYERS {
        let mut add = |gguf: &str, safetensors: &str, dimensions: &[usize], spread| {
            add(
                &format!("blk.{layer}.{gguf}"),
                &format!("model.layers.{layer}.{safetensors}"),
                dimensions,
                spread,
            );
        };
        add("attn_norm.weight", "input_layernorm.weight", &[WIDTH], 0.5);
        for (part, heads) in [("q", HEADS), ("k", SHARED_HEADS), ("v", SHARED_HEADS)] {
            add(
                &format!("attn_{part}.weight"),
                &format!("self_attn.{part}_proj.weight"),
                &[heads * head, WIDTH],
                0.14,
            );
            match architecture {
                "qwen2" => add(
                    &format!("attn_{part}.bias"),
                    &format!("self_attn.{part}_proj.bias"),
                    &[heads * head],
                    0.5,
                ),
                "qwen3" if part != "v" => add(
                    &format!("attn_{part}_norm.weight"),
                    &format!("self_attn.{part}_norm.weight"),
                    &[head],
                    0.9,
                ),
                _ => {}
            }
        }
        add("attn_output.weight", "self_attn.o_proj.weight", &[WIDTH, HEADS * head], 0.1);
        add("ffn_norm.weight", "post_attention_layernorm.weight", &[WIDTH], 0.5);
        add("ffn_gate.weight", "mlp.gate_proj.weight", &[INNER_WIDTH, WIDTH], 0.1);
        add("ffn_up.weight", "mlp.up_proj.weight", &[INNER_WIDTH, WIDTH], 0.1);
        add("ffn_down.weight", "mlp.down_proj.weight", &[WIDTH, INNER_WIDTH], 0.1);
    }
    for (token, row) in tensors[0].numbers.chunks_mut(WIDTH).enumerate() {
        if !u8::try_from(token).is_ok_and(|byte| byte.is_ascii_alphabetic()) {
            row.fill(0.0);
        }
    }
    tensors
}

/// How byte-level BPE writes a byte.
fn letter(byte: u8) -> char {
    let is_shown = |byte: &u8| matches!(byte, b'!'..=b'~' | 0xa1..=0xac | 0xae..);
    let hidden_before = (0..byte).filter(|byte| !is_shown(byte)).count() as u32;
    if is_shown(&byte) { byte.into() } else { char::from_u32(256 + hidden_before).expect("a letter") }
}

fn floats(numbers: &[f32]) -> Vec<u8> {
    numbers.iter().flat_map(|number| number.to_le_bytes()).collect()
}
