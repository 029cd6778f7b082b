use std::f32::consts::TAU;

use super::{
    CONTEXT, END, HEADS, INNER_WIDTH, LAYERS, MARKERS, ROPE_BASE, SHARED_HEADS, TinyModel, WIDTH, floats,
    head_width,
};

impl TinyModel {
    pub fn gguf(&self) -> Vec<u8> {
        let head = head_width(self.architecture);
        let mut tensors: Vec<_> = self
            .tensors
            .iter()
            .map(|tensor| {
                let name = tensor.names[0].as_str();
                let is_turned =
                    self.architecture == "llama" && (name.contains("attn_q") || name.contains("attn_k"));
                let bytes = if is_turned { paired(&tensor.numbers, head) } else { floats(&tensor.numbers) };
                (name, tensor.dimensions.clone(), bytes)
            })
            .collect();
        if self.is_stretched {
            tensors.push(("rope_freqs.weight", vec![head / 2], floats(&slowing(head))));
        }

        let settings = self.settings();
        let mut file =
            [&b"GGUF"[..], &3u32.to_le_bytes(), &long(tensors.len()), &long(settings.len())].concat();
        file.extend(settings.iter().flat_map(|(key, value)| [text(key), value.clone()].concat()));
        let mut offset = 0;
        for (name, dimensions, bytes) in &tensors {
            let sizes = dimensions.iter().rev().flat_map(|&size| long(size)).collect();
            file.extend([text(name), short(dimensions.len()), sizes, short(0), long(offset)].concat());
            offset += bytes.len();
        }
        file.resize(file.len().next_multiple_of(32), 0);
        tensors.iter().for_each(|(.., bytes)| file.extend_from_slice(bytes));
        file
    }

    fn settings(&self) -> Vec<(String, Vec<u8>)> {
        let count = |count| [short(4), short(count)].concat();
        let float = |number: f32| [short(6), floats(&[number])].concat();
        let string = |string: &str| [short(8), text(string)].concat();
        let list =
            |kind, items: Vec<Vec<u8>>| [short(9), short(kind), long(items.len()), items.concat()].concat();
        let strings = |strings: &[String]| list(8, strings.iter().map(|string| text(string)).collect());
        let kind = |token: &String| {
            short(
                MARKERS.iter().position(|marker| marker == token).map_or(1, |at| if at < 2 { 3 } else { 4 }),
            )
        };
        let of_network = [
            ("block_count", count(LAYERS)),
            ("context_length", count(CONTEXT)),
            ("embedding_length", count(WIDTH)),
            ("feed_forward_length", count(INNER_WIDTH)),
            ("attention.head_count", count(HEADS)),
            ("attention.head_count_kv", count(SHARED_HEADS)),
            ("attention.key_length", count(head_width(self.architecture))),
            ("attention.value_length", count(head_width(self.architecture))),
            ("attention.layer_norm_rms_epsilon", float(1e-6)),
            ("rope.freq_base", float(ROPE_BASE)),
        ];
        let others = [
            ("general.architecture", string(self.architecture)),
            ("general.license", string("mit")),
            ("tokenizer.chat_template", string(&self.template)),
            ("tokenizer.ggml.model", string("gpt2")),
            ("tokenizer.ggml.pre", string(self.words)),
            ("tokenizer.ggml.tokens", strings(&self.tokens)),
            ("tokenizer.ggml.token_type", list(5, self.tokens.iter().map(kind).collect())),
            ("tokenizer.ggml.merges", strings(&self.merges)),
            ("tokenizer.ggml.bos_token_id", count(END - 1)),
            ("tokenizer.ggml.eos_token_id", count(END)),
            ("tokenizer.ggml.add_bos_token", [short(7), vec![0]].concat()),
        ];
        let of_network = of_network.map(|(key, value)| (format!("{}.{key}", self.architecture), value));
        others.map(|(key, value)| (key.into(), value)).into_iter().chain(of_network).collect()
    }
}

/// A Llama GGUF file interleaves the rows of each head's two halves.
fn paired(numbers: &[f32], head: usize) -> Vec<u8> {
    let rows: Vec<_> = numbers.chunks(WIDTH).collect();
    (0..rows.len())
        .flat_map(|row| floats(rows[row / head * head + row % head / 2 + row % 2 * head / 2]))
        .collect()
}

/// By a factor of 8, between wavelengths of 16 and 64.
fn slowing(head: usize) -> Vec<f32> {
    let slowing = |pair| match TAU * ROPE_BASE.powf(2.0 * pair as f32 / head as f32) {
        ..16.0 => 1.0,
        64.0.. => 8.0,
        wavelength => 24.0 / (7.0 * 64.0 / wavelength - 4.0),
    };
    (0..head / 2).map(slowing).collect()
}

fn short(number: usize) -> Vec<u8> {
    (number as u32).to_le_bytes().into()
}

fn long(number: usize) -> Vec<u8> {
    (number as u64).to_le_bytes().into()
}

fn text(text: &str) -> Vec<u8> {
    [long(text.len()), text.into()].concat()
}
