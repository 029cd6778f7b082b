//! How much each model takes at once.

use std::{collections::HashMap, path::Path};

use mountbus_protocol::{Op, local};
use mountbus_runtime::Result;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use url::Url;

use crate::{
    config::{ModelName, Settings},
    store::{Digest, now},
    table::Table,
};

/// Notes the size, as [`estimated_tokens`](super::estimated_tokens) counts, that a refusal has shown for a model.
pub const LEARN_CONTEXT: Op<(ModelName, u64), ()> = Op::new("learn_context");

/// A server may be given more room, and would never say so.
const LESSON_LASTS_MS: u64 = 7 * 24 * 3600 * 1000;

pub struct ContextSizes {
    lessons: Mutex<HashMap<String, Lesson>>,
    table: Table<Lesson>,
}

#[derive(Serialize, Deserialize)]
struct Lesson {
    model: String,
    tokens: u64,
    /// It holds only while these stay the same.
    under: Circumstances,
    at: u64,
}

#[derive(PartialEq, Serialize, Deserialize)]
struct Circumstances {
    address: Option<Url>,
    setting: Option<u64>,
}

impl ContextSizes {
    pub async fn open(home: Option<&Path>) -> Result<Self> {
        let (table, lessons) = Table::<Lesson>::open(home.map(|home| home.join("context-sizes"))).await?;
        let lessons = lessons.into_iter().map(|(_, lesson)| (lesson.model.clone(), lesson)).collect();
        Ok(Self { lessons: Mutex::new(lessons), table })
    }

    pub fn of(&self, settings: &Settings, model: &ModelName) -> Option<u64> {
        let lessons = self.lessons.lock();
        let learned = lessons.get(&model.to_string()).filter(|lesson| {
            now() < lesson.at + LESSON_LASTS_MS && lesson.under == circumstances(settings, model)
        });
        learned.map(|lesson| lesson.tokens).or_else(|| setting(settings, model))
    }

    pub async fn learn(&self, settings: &Settings, model: &ModelName, tokens: u64) -> Result<()> {
        let lesson =
            Lesson { model: model.to_string(), tokens, under: circumstances(settings, model), at: now() };
        let stored = self.table.put(Digest::of(&lesson.model).0, &lesson);
        self.lessons.lock().insert(lesson.model.clone(), lesson);
        stored.await
    }
}

fn setting(settings: &Settings, model: &ModelName) -> Option<u64> {
    let tokens = match settings.providers.get(&model.provider) {
        Some(provider) => provider.context_tokens,
        None => (model.provider == local::PROVIDER).then_some(settings.local.context_tokens),
    };
    tokens.map(|tokens| tokens.get().into())
}

fn circumstances(settings: &Settings, model: &ModelName) -> Circumstances {
    let address = settings.providers.get(&model.provider).map(|provider| provider.base_url.clone());
    Circumstances { address, setting: setting(settings, model) }
}
