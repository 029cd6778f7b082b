//! Recall and search with the real embedding model, in a home with few entries and then with many.

mod fill;

use std::path::Path;

use anyhow::{Result, ensure};
use mountbus::protocol::{
    agents::Prompt,
    memory::{self, RECALL, Recall, Recollection, SAVE, Save},
    sessions::{self, Hits, List, SEARCH, Search},
};
use nix::sys::signal::Signal;
use tokio::process::Command;

use self::fill::{exchange, fill, keyword};
use crate::{
    host::BenchHome,
    link::{Door, Link, prompt},
    plan::Plan,
    process::{output_of, repository},
    provider::Provider,
    report::{Figures, Report, Target},
    sample::{Sample, timed},
    script::Script,
};

pub const ROWS: &[&str] = &["recall", "search", "embedding"];

const FEW: &str = "1,000 entries";
const MANY: &str = "100,000 entries";
const PROJECT: &str = "notes";

const RECALLING: &str = "a message, ms";
const RARE: &str = "a word that one has, ms";
const COMMON: &str = "a word that many have, ms";
const MEANING: &str = "by meaning alone, ms";

const TARGETS: &[Target] = &[
    Target::at_most("recall", RECALLING, 50.0).of(MANY),
    Target::at_most("search", RARE, 50.0).of(MANY),
    Target::at_most("search", COMMON, 50.0).of(MANY),
    Target::at_most("search", MEANING, 50.0).of(MANY),
];

pub async fn run(plan: &Plan, rows: &[&'static str], provider: &Provider) -> Result<Report> {
    let folder = output_of(&mut Command::new(repository().join("scripts/install-minilm"))).await?;
    let (model, home) = (Path::new(folder.trim()).join("model"), BenchHome::new(provider)?);
    let (mut report, mut stored) = (Report::against(TARGETS), 0);
    for (column, entries) in [(FEW, plan.size(1000, 30)), (MANY, plan.size(100_000, 60))] {
        if plan.wants(column) {
            fill(&home, &model, std::mem::replace(&mut stored, entries)..entries).await?;
            for &row in rows {
                report.measure(row, column, measure(row, &home, entries, plan)).await;
            }
        }
    }
    Ok(report)
}

async fn measure(row: &str, home: &BenchHome, entries: usize, plan: &Plan) -> Result<Figures> {
    let (daemon, endpoint) = home.serve().await?;
    let (mut link, repeats) = (Door::Socket(endpoint).open().await?, plan.size(21, 2));
    let mut figures = match row {
        "recall" => recalls(&mut link, repeats).await?,
        "search" => searches(&mut link, entries, repeats).await?,
        "embedding" => replies(&mut link, plan.size(300, 100), repeats).await?,
        _ => unreachable!("the plan names only known rows"),
    };
    figures.push(("memory afterwards, MB", daemon.meter.resident_mb()?));
    drop(link);
    daemon.stop(Signal::SIGTERM).await.map(|()| figures)
}

async fn recalls(link: &mut Link, repeats: usize) -> Result<Figures> {
    const NOTE: &str = "The orchids are watered every ten days, with rainwater.";
    let project = Some(PROJECT.to_owned());
    let asking = |text: &str| Recall { text: text.into(), project: project.clone(), depth: None };
    let (_, first) = timed(link.ask(memory::MOUNT, RECALL, asking("hello"))).await?;
    link.ask(memory::MOUNT, SAVE, Save { text: NOTE.into(), project: project.clone(), ..Save::default() })
        .await?;
    let times = Sample::of(repeats, async || {
        let message = asking("How often do my potted flowers need a drink?");
        let (Recollection { notes, by_meaning }, ms) =
            timed(link.ask(memory::MOUNT, RECALL, message)).await?;
        ensure!(by_meaning && notes.iter().any(|note| *note.text == *NOTE), "it recalled {notes:?}");
        Ok(ms)
    });
    Ok(vec![(RECALLING, times.await?.median()), ("the first after a start, ms", first)])
}

async fn search(link: &mut Link, query: &str) -> Result<Hits> {
    link.ask(sessions::MOUNT, SEARCH, Search { query: query.into(), among: List::default() }).await
}

type Check = fn(&Hits) -> bool;

async fn searches(link: &mut Link, entries: usize, repeats: usize) -> Result<Figures> {
    let mut figures = vec![("the first after a start, ms", timed(search(link, "hello")).await?.1)];
    let cases: [(_, String, Check); _] = [
        (RARE, keyword(entries / 3), |found| found.hits.len() == 1),
        (COMMON, "database".into(), |found| found.hits.len() > 1),
        (MEANING, "food allergies to nuts".into(), |found| {
            found.hits.is_empty() && !found.related.is_empty()
        }),
    ];
    for (measure, query, is_right) in cases {
        let times = Sample::of(repeats, async || {
            let (found, ms) = timed(search(link, &query)).await?;
            ensure!(is_right(&found), "a search for {query} found {found:?}");
            Ok(ms)
        });
        figures.push((measure, times.await?.median()));
    }
    Ok(figures)
}

/// The same replies before and while the model works through a backlog.
async fn replies(link: &mut Link, backlog: usize, repeats: usize) -> Result<Figures> {
    for number in 0..backlog {
        exchange(link, 1_000_000 + number).await?;
    }
    let [idle_first, idle_whole] = paced(link, None, repeats).await?;
    let [recalling, _] = paced(link, Some(PROJECT), repeats).await?;
    search(link, "start").await?;
    let [busy_first, busy_whole] = paced(link, None, repeats).await?;
    ensure!(search(link, "end").await?.is_behind, "the backlog ran out before the replies did");
    Ok(vec![
        ("first token, idle, ms", idle_first),
        ("first token, while embedding, ms", busy_first),
        ("50 paced tokens, idle, ms", idle_whole),
        ("50 paced tokens, while embedding, ms", busy_whole),
        ("first token, with recall, ms", recalling),
    ])
}

/// The time to the first token, and to the last.
async fn paced(link: &mut Link, project: Option<&str>, repeats: usize) -> Result<[f64; 2]> {
    let mut times = [Vec::new(), Vec::new()];
    for _ in 0..repeats {
        let script = Script::paced(50, 1);
        let (_, timing) =
            link.turn(Prompt { project: project.map(Into::into), ..prompt(&script) }, script).await?;
        times[0].push(timing.first_ms);
        times[1].push(timing.total_ms);
    }
    Ok(times.map(|times| Sample(times).median()))
}
