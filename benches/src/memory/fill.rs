//! Fills a home with notes and exchanges. Embedding them all would take an hour, so each entry gets the real model's
//! vector for its first sentence, from a stand-in that looks it up.

use std::{collections::HashMap, ops::Range, path::Path};

use anyhow::Result;
use futures::{StreamExt, TryStreamExt, stream};
use mountbus::protocol::{
    agents::Prompt,
    local::{self, ADD, Add, EMBED, EMBEDDING_MODEL, Embed},
    memory::{self, SAVE, Save},
};

use super::search;
use crate::{host::BenchHome, link::Link, script::Script};

const SENTENCES: &str = include_str!("sentences.txt");
const WRITERS: usize = 64;
const SENTENCES_IN_A_NOTE: usize = 2;
const SENTENCES_IN_A_PROMPT: usize = 12;

#[derive(Clone)]
struct StandIn(HashMap<&'static str, Vec<f32>>);

#[mountbus::actor]
impl StandIn {
    #[op(read)]
    fn embed(&self, Embed { texts, .. }: Embed) -> Vec<Vec<f32>> {
        let of = |text: &String| {
            self.0.iter().find(|(start, _)| text.starts_with(**start)).or(self.0.iter().next())
        };
        texts.iter().filter_map(of).map(|(_, vector)| vector.clone()).collect()
    }
}

fn sentences() -> Vec<&'static str> {
    SENTENCES.lines().skip(1).map(str::trim).filter(|line| line.len() > 20).collect()
}

pub fn keyword(number: usize) -> String {
    format!("entry{number:07}")
}

fn text(sentences: &[&str], number: usize, count: usize) -> String {
    let picked = (0..count)
        .map(|place| sentences[(number + place * (1 + number / sentences.len())) % sentences.len()]);
    format!("{} {}", picked.collect::<Vec<_>>().join(" "), keyword(number))
}

/// A long prompt, and a short reply.
pub async fn exchange(link: &mut Link, number: usize) -> Result<()> {
    let script = Script::burst(20);
    let text = format!("{} {}", text(&sentences(), number, SENTENCES_IN_A_PROMPT), script.prompt());
    link.turn(Prompt { text: text.into(), ..Prompt::default() }, script).await.map(drop)
}

pub async fn fill(home: &BenchHome, model: &Path, numbers: Range<usize>) -> Result<()> {
    let (app, sentences) = (home.embed().await?, sentences());
    let (bus, path) = (app.bus(), model.display().to_string());
    bus.ask(local::MOUNT, ADD, Add { path, name: Some(EMBEDDING_MODEL.into()) }).await?;
    let texts = sentences.iter().map(ToString::to_string).collect();
    let vectors = bus.ask(local::MOUNT, EMBED, Embed { texts, at_leisure: false }).await?;
    let stand_in = StandIn(sentences.iter().copied().zip(vectors).collect());
    bus.mount(local::MOUNT, move || stand_in.clone()).system().replace().await?;

    // In a project, so that the exchanges do not recall them.
    let store = async |number| -> Result<()> {
        let text = text(&sentences, number, SENTENCES_IN_A_NOTE);
        bus.ask(memory::MOUNT, SAVE, Save { text, project: Some(super::PROJECT.into()), ..Save::default() })
            .await?;
        exchange(&mut Link::Embedded(bus.clone()), number).await
    };
    stream::iter(numbers).map(store).buffer_unordered(WRITERS).try_collect::<()>().await?;
    while search(&mut Link::Embedded(bus.clone()), "anything").await?.is_behind {}
    app.shutdown().await;
    Ok(())
}
