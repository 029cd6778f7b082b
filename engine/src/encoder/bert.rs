//! The encoder's transformer.

use super::attention::attend;
use crate::{
    Error, Result,
    file::BertFile,
    math::{GROUP, Input, Matrix, add, gelu, multiply, normalise, to_inputs},
};

pub struct Bert {
    pub width: usize,
    words: Matrix,
    positions: Vec<f32>,
    /// Of the first sentence of a pair, which is all that there is here.
    segment: Vec<f32>,
    norm: Norm,
    layers: Vec<Layer>,
}

struct Layer {
    queries: Dense,
    keys: Dense,
    values: Dense,
    mixer: Dense,
    attention_norm: Norm,
    up: Dense,
    down: Dense,
    inner_norm: Norm,
}

struct Dense {
    matrix: Matrix,
    bias: Vec<f32>,
}

struct Norm {
    weights: Vec<f32>,
    bias: Vec<f32>,
    epsilon: f32,
}

impl Bert {
    pub fn assemble(file: &BertFile) -> Result<Self> {
        let BertFile { width, inner_width, epsilon, ref tensors, .. } = *file;
        let weight = |name: &str, dimensions: &[usize]| tensors.get(&format!("{name}.weight"), dimensions);
        let bias = |name: &str, length| tensors.get(&format!("{name}.bias"), &[length])?.vector();
        let dense = |name: &str, rows, columns| -> Result<_> {
            Ok(Dense { matrix: weight(name, &[rows, columns])?.matrix()?, bias: bias(name, rows)? })
        };
        let norm = |name: &str| -> Result<_> {
            Ok(Norm { weights: weight(name, &[width])?.vector()?, bias: bias(name, width)?, epsilon })
        };
        let layer = |index| {
            let name = |part| format!("encoder.layer.{index}.{part}");
            Ok(Layer {
                queries: dense(&name("attention.self.query"), width, width)?,
                keys: dense(&name("attention.self.key"), width, width)?,
                values: dense(&name("attention.self.value"), width, width)?,
                mixer: dense(&name("attention.output.dense"), width, width)?,
                attention_norm: norm(&name("attention.output.LayerNorm"))?,
                up: dense(&name("intermediate.dense"), inner_width, width)?,
                down: dense(&name("output.dense"), width, inner_width)?,
                inner_norm: norm(&name("output.LayerNorm"))?,
            })
        };
        let words = tensors.rows("embeddings.word_embeddings.weight");
        Ok(Self {
            width,
            words: weight("embeddings.word_embeddings", &[words, width])?.matrix()?,
            positions: weight("embeddings.position_embeddings", &[file.positions, width])?.vector()?,
            segment: weight("embeddings.token_type_embeddings", &[2, width])?.vector()?[..width].into(),
            norm: norm("embeddings.LayerNorm")?,
            layers: (0..file.layers).map(layer).collect::<Result<_>>()?,
        })
    }

    /// The last state of each token, one after another.
    pub fn read(&self, tokens: &[u32]) -> Result<Vec<f32>> {
        if tokens.iter().any(|&token| token as usize >= self.words.rows) {
            return Err(Error::damaged("its tokenizer has words that its weights lack"));
        }
        let mut states: Vec<_> = tokens.iter().flat_map(|&token| self.words.row(token as usize)).collect();
        states.chunks_mut(self.width).for_each(|state| add(state, &self.segment));
        self.norm.add_and_apply(&mut states, &self.positions);
        for layer in &self.layers {
            let given = inputs(&states);
            let [queries, keys, values] =
                [&layer.queries, &layer.keys, &layer.values].map(|dense| dense.apply(&given));
            let mixed = layer.mixer.apply(&inputs(&attend(self.width, &queries, &keys, &values)));
            layer.attention_norm.add_and_apply(&mut states, &mixed);

            let mut inner = layer.up.apply(&inputs(&states));
            gelu(&mut inner);
            layer.inner_norm.add_and_apply(&mut states, &layer.down.apply(&inputs(&inner)));
        }
        Ok(states)
    }
}

impl Dense {
    fn apply(&self, inputs: &[Input]) -> Vec<f32> {
        let mut products = multiply(&self.matrix, inputs);
        products.chunks_mut(self.bias.len()).for_each(|product| add(product, &self.bias));
        products
    }
}

impl Norm {
    /// LayerNorm is RMSNorm about the mean, with a bias.
    fn add_and_apply(&self, states: &mut [f32], more: &[f32]) {
        add(states, more);
        for state in states.chunks_mut(self.weights.len()) {
            let mean = state.iter().sum::<f32>() / state.len() as f32;
            state.iter_mut().for_each(|number| *number -= mean);
            normalise(state, &self.weights, self.epsilon);
            add(state, &self.bias);
        }
    }
}

fn inputs(numbers: &[f32]) -> Vec<Input> {
    let mut inputs = vec![Input::default(); numbers.len() / GROUP];
    to_inputs(numbers, &mut inputs);
    inputs
}
