//! Real turns that fill a store, each with a word that is found in no other.

use anyhow::{Context, Result, ensure};
use mountbus::protocol::{
    SessionId,
    agents::Prompt,
    sessions::{self, Hits, List, SEARCH, Search},
};

use crate::{
    link::Link,
    sample::{Sample, timed},
    script::Script,
};

pub struct StoredTurn {
    pub session: SessionId,
    number: usize,
    script: Script,
}

fn keyword(number: usize) -> String {
    format!("topic{number:07}")
}

impl StoredTurn {
    /// Continues the session of `after`, or starts one.
    pub async fn take(link: &mut Link, number: usize, after: Option<&Self>) -> Result<Self> {
        let mut script = Script::burst(20);
        script.history = after.map_or(0, |earlier| earlier.script.history + 1);
        let prompt = Prompt {
            text: format!("About {}. {}", keyword(number), script.prompt()).into(),
            session_id: after.map(|earlier| earlier.session.clone()),
            ..Prompt::default()
        };
        Ok(Self { session: link.turn(prompt, script).await?.0, number, script })
    }

    pub fn keyword(&self) -> String {
        keyword(self.number)
    }

    pub fn reply(&self) -> String {
        self.script.text()
    }

    /// `count` turns, evenly spread from the oldest on.
    pub fn spread(turns: &[Self], count: usize) -> impl Iterator<Item = &Self> {
        (0..count).map(move |step| &turns[step * turns.len() / count])
    }

    pub async fn search_among(turns: &[Self], link: &mut Link, searches: usize) -> Result<Sample> {
        let mut times = Vec::new();
        for turn in Self::spread(turns, searches) {
            times.push(timed(turn.find(link)).await?.1);
        }
        Ok(Sample(times))
    }

    /// One answer may cover only some of the sessions, so this asks on until there is a hit.
    async fn find(&self, link: &mut Link) -> Result<()> {
        let mut cursor = None;
        loop {
            let search = Search { query: self.keyword(), among: List { cursor, ..List::default() } };
            let Hits { hits, next, .. } = link.ask(sessions::MOUNT, SEARCH, search).await?;
            if let Some(hit) = hits.first() {
                let is_right =
                    hit.session.session_id == self.session && hit.snippet.contains(&self.keyword());
                ensure!(is_right, "a search for {} found {hit:?}", self.keyword());
                return Ok(());
            }
            cursor = Some(next.with_context(|| format!("{} was not found", self.keyword()))?);
        }
    }
}
