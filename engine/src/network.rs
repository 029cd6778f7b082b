//! The transformer. Llama, Qwen2 and Qwen3 differ only in which biases and norms their files have.

use rayon::{join, prelude::*};

use crate::{
    Error, Result,
    attention::attend,
    cache::Cache,
    file::{Shape, Tensor, Tensors},
    math::{GROUP, Input, Matrix, add, gate, multiply, normalise, to_inputs},
};

/// `M` is a matrix in memory, or else the proof that the file has it.
pub struct Network<M = Matrix> {
    pub shape: Shape,
    pub vocabulary_size: usize,
    embedding: M,
    layers: Vec<Layer<M>>,
    output_norm: Vec<f32>,
    /// Without it, the embedding serves.
    output: Option<M>,
}

struct Layer<M> {
    attention_norm: Vec<f32>,
    queries: Projection<M>,
    keys: Projection<M>,
    values: Projection<M>,
    mixer: Projection<M>,
    inner_norm: Vec<f32>,
    gate: M,
    up: M,
    down: M,
}

struct Projection<M> {
    matrix: M,
    bias: Option<Vec<f32>>,
    head_norm: Option<Vec<f32>>,
}

impl<M> Network<M> {
    pub fn assemble(shape: &Shape, tensors: &Tensors, read: impl Fn(&Tensor) -> Result<M>) -> Result<Self> {
        let Shape { width, inner_width, head_width, .. } = *shape;
        let (all_heads, shared_heads) = (shape.heads * head_width, shape.shared_heads * head_width);
        let matrix =
            |name: &str, rows, columns| read(tensors.get(&format!("{name}.weight"), &[rows, columns])?);
        let norm = |name: &str| tensors.get(&format!("{name}.weight"), &[width])?.vector();
        let optional = |name: String, length| tensors.find(&name, &[length])?.map(Tensor::vector).transpose();
        let projection = |name: &str, rows, columns| -> Result<_> {
            Ok(Projection {
                matrix: matrix(name, rows, columns)?,
                bias: optional(format!("{name}.bias"), rows)?,
                head_norm: optional(format!("{name}_norm.weight"), head_width)?,
            })
        };
        let layer = |index| {
            let name = |part| format!("blk.{index}.{part}");
            Ok(Layer {
                attention_norm: norm(&name("attn_norm"))?,
                queries: projection(&name("attn_q"), all_heads, width)?,
                keys: projection(&name("attn_k"), shared_heads, width)?,
                values: projection(&name("attn_v"), shared_heads, width)?,
                mixer: projection(&name("attn_output"), width, all_heads)?,
                inner_norm: norm(&name("ffn_norm"))?,
                gate: matrix(&name("ffn_gate"), inner_width, width)?,
                up: matrix(&name("ffn_up"), inner_width, width)?,
                down: matrix(&name("ffn_down"), width, inner_width)?,
            })
        };
        let vocabulary_size = tensors.rows("token_embd.weight");
        Ok(Self {
            shape: shape.clone(),
            vocabulary_size,
            embedding: matrix("token_embd", vocabulary_size, width)?,
            layers: (0..shape.layers).map(layer).collect::<Result<_>>()?,
            output_norm: norm("output_norm")?,
            output: tensors.find("output.weight", &[vocabulary_size, width])?.map(&read).transpose()?,
        })
    }
}

impl Network {
    /// Adds `tokens` to the cache, which has room for them, and returns the state after the last.
    pub fn read(
        &self,
        tokens: &[u32],
        cache: &mut Cache,
        is_cancelled: impl Fn() -> bool,
    ) -> Result<Vec<f32>> {
        let (shape, first) = (&self.shape, cache.tokens.len());
        let turns: Vec<Vec<_>> = (first..first + tokens.len())
            .map(|position| {
                shape.frequencies.iter().map(|frequency| (position as f32 * frequency).sin_cos()).collect()
            })
            .collect();
        let mut states: Vec<_> =
            tokens.iter().flat_map(|&token| self.embedding.row(token as usize)).collect();
        for (index, layer) in self.layers.iter().enumerate() {
            if is_cancelled() {
                return Err(Error::Cancelled);
            }
            let inputs = self.normalised(&states, &layer.attention_norm);
            let turned = |projection| self.turn(projection, &inputs, &turns);
            let (queries, (keys, values)) = join(
                || turned(&layer.queries),
                || join(|| turned(&layer.keys), || layer.values.apply(&inputs)),
            );
            for (at, (key, value)) in
                keys.chunks(shape.head_width).zip(values.chunks(shape.head_width)).enumerate()
            {
                let (token, head) = (at / shape.shared_heads, at % shape.shared_heads);
                cache.write(index * shape.shared_heads + head, first + token, key, value);
            }
            add(&mut states, &layer.mixer.apply(&attend(shape, index, cache, &queries)));

            let inputs = self.normalised(&states, &layer.inner_norm);
            let (mut inner, gates) = join(|| multiply(&layer.up, &inputs), || multiply(&layer.gate, &inputs));
            let mut inputs = vec![Input::default(); inner.len() / GROUP];
            let tokens = inner.par_chunks_mut(shape.inner_width).zip(gates.par_chunks(shape.inner_width));
            tokens.zip(inputs.par_chunks_mut(shape.inner_width / GROUP)).for_each(
                |((inner, gates), inputs)| {
                    gate(inner, gates);
                    to_inputs(inner, inputs);
                },
            );
            add(&mut states, &multiply(&layer.down, &inputs));
        }
        cache.tokens.extend(tokens);
        Ok(states.split_off(states.len() - shape.width))
    }

    /// How likely each token is to come next.
    pub fn logits(&self, state: &[f32]) -> Vec<f32> {
        multiply(self.output.as_ref().unwrap_or(&self.embedding), &self.normalised(state, &self.output_norm))
    }

    fn normalised(&self, states: &[f32], weights: &[f32]) -> Vec<Input> {
        let mut inputs = vec![Input::default(); states.len() / GROUP];
        let tokens = states.par_chunks(weights.len()).zip(inputs.par_chunks_mut(weights.len() / GROUP));
        tokens.for_each(|(state, inputs)| {
            let mut state = state.to_vec();
            normalise(&mut state, weights, self.shape.epsilon);
            to_inputs(&state, inputs);
        });
        inputs
    }

    /// Queries or keys, with their rotary position embedding.
    fn turn(&self, projection: &Projection<Matrix>, inputs: &[Input], turns: &[Vec<(f32, f32)>]) -> Vec<f32> {
        let (shape, mut all) = (&self.shape, projection.apply(inputs));
        all.par_chunks_mut(projection.matrix.rows).zip(turns).for_each(|(heads, turns)| {
            for head in heads.chunks_mut(shape.head_width) {
                if let Some(weights) = &projection.head_norm {
                    normalise(head, weights, shape.epsilon);
                }
                let turn = |((x, y), (sin, cos)): ((&mut f32, &mut f32), &(f32, f32))| {
                    (*x, *y) = (*x * cos - *y * sin, *x * sin + *y * cos);
                };
                if shape.pairs_are_adjacent {
                    head.as_chunks_mut().0.iter_mut().map(|[x, y]| (x, y)).zip(turns).for_each(turn);
                } else {
                    let (front, back) = head.split_at_mut(turns.len());
                    front.iter_mut().zip(back).zip(turns).for_each(turn);
                }
            }
        });
        all
    }
}

impl Projection<Matrix> {
    fn apply(&self, inputs: &[Input]) -> Vec<f32> {
        let mut products = multiply(&self.matrix, inputs);
        if let Some(bias) = &self.bias {
            products.chunks_mut(bias.len()).for_each(|product| add(product, bias));
        }
        products
    }
}
