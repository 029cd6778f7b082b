//! A model in memory, with the caches of its recent conversations.

use std::{collections::VecDeque, path::Path};

use crate::{
    Error, Result,
    cache::Cache,
    file::ModelFile,
    memory::{Budget, Claim},
    network::Network,
    template::Template,
    vocabulary::Vocabulary,
};

const MAX_KEPT_CACHES: usize = 4;

pub struct Model {
    pub network: Network,
    pub vocabulary: Vocabulary,
    pub template: Template,
    /// The most recent last.
    kept: VecDeque<Cache>,
    budget: Budget,
    _weights: Claim,
}

pub struct Summary {
    pub licence: Option<String>,
}

/// Checks all of a model but its matrices' numbers, without loading them.
pub fn inspect(path: &Path) -> Result<Summary> {
    let file = ModelFile::open(path)?;
    Network::assemble(&file.shape, &file.tensors, |_| Ok(()))?;
    Vocabulary::new(&file)?;
    Template::new(&file)?;
    Ok(Summary { licence: file.licence })
}

impl Model {
    pub fn load(path: &Path, budget: Budget, is_cancelled: impl Fn() -> bool + Sync) -> Result<Self> {
        let file = ModelFile::open(path)?;
        let (template, weights) = (Template::new(&file)?, budget.claim(file.tensors.memory_bytes())?);
        let network = || {
            Network::assemble(&file.shape, &file.tensors, |tensor| match is_cancelled() {
                true => Err(Error::Cancelled),
                false => tensor.matrix(),
            })
        };
        let (vocabulary, network) = rayon::join(|| Vocabulary::new(&file), network);
        Ok(Self {
            network: network?,
            vocabulary: vocabulary?,
            template,
            kept: VecDeque::new(),
            budget,
            _weights: weights,
        })
    }

    /// The longest start of `tokens` that has been read before.
    pub fn recall(&mut self, tokens: &[u32]) -> Cache {
        let longest = self
            .kept
            .iter()
            .map(|cache| (cache, cache.shared_length(tokens)))
            .max_by_key(|&(_, length)| length);
        let recalled = longest.map(|(cache, length)| cache.prefix(length)).unwrap_or_default();
        self.kept.retain(|cache| !recalled.tokens.starts_with(&cache.tokens));
        recalled
    }

    pub fn keep(&mut self, cache: Cache) {
        self.kept.retain(|older| !cache.tokens.starts_with(&older.tokens));
        if self.kept.len() == MAX_KEPT_CACHES {
            self.kept.pop_front();
        }
        self.kept.push_back(cache);
    }

    /// Other conversations' caches are given up if there is no memory otherwise.
    pub fn make_room(&mut self, cache: &mut Cache, more: usize) -> Result<()> {
        loop {
            match cache.make_room(more, &self.network.shape, &self.budget) {
                Err(_) if self.kept.pop_front().is_some() => {}
                outcome => return outcome,
            }
        }
    }
}
