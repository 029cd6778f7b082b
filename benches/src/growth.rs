//! One home, measured when it holds few sessions and again when it holds many.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use futures::future::try_join_all;
use mountbus::protocol::sessions::{self, LIST, List, Read, TRANSCRIPT};
use nix::sys::signal::Signal;

use crate::{
    host::BenchHome,
    link::{Door, Link},
    plan::Plan,
    process::Daemon,
    provider::Provider,
    report::{Figures, Report, Target},
    sample::{Sample, timed},
    script::Script,
    spend,
    stored::StoredTurn,
};

pub const ROWS: &[&str] = &["turn", "list", "open", "search", "usage", "memory", "start"];

const FEW: &str = "1,000 sessions";
const MANY: &str = "100,000 sessions";

const TURN: &str = "a new turn, ms";
const PAGE: &str = "a page of the list, ms";
const OPEN: &str = "reading a transcript, ms";
const AFTER_START: &str = "idle after a start, MB";
const AFTER_STORING: &str = "idle after storing them, MB";
const AFTER_STOP: &str = "start-up after a clean stop, ms";
const AFTER_KILL: &str = "start-up after `kill -9`, ms";

const TARGETS: &[Target] = &[
    Target::at_most("turn", TURN, 2.0).times(FEW).of(MANY),
    Target::at_most("list", PAGE, 2.0).times(FEW).of(MANY),
    Target::at_most("open", OPEN, 2.0).times(FEW).of(MANY),
    Target::at_most("memory", AFTER_START, 2.0).times(FEW).of(MANY),
    Target::at_most("memory", AFTER_STORING, 2.0).times(FEW).of(MANY),
    Target::at_most("start", AFTER_STOP, 1000.0).of(MANY),
    Target::at_most("start", AFTER_KILL, 1000.0).of(MANY),
];

const WRITERS: usize = 32;

struct Store<'a> {
    plan: &'a Plan,
    home: BenchHome,
    turns: Vec<StoredTurn>,
    /// The memory of the server that last added to it, once at rest.
    writer_mb: f64,
}

pub async fn run(plan: &Plan, rows: &[&'static str], provider: &Provider) -> Result<Report> {
    let mut report = Report::against(TARGETS);
    let mut store = Store { plan, home: BenchHome::new(provider)?, turns: Vec::new(), writer_mb: 0.0 };
    for (column, sessions) in [(FEW, plan.size(1000, 10)), (MANY, plan.size(100_000, 60))] {
        if plan.wants(column) {
            report.measure("fill", column, store.fill_to(sessions)).await;
            if store.turns.len() < sessions {
                break;
            }
            for &row in rows {
                report.measure(row, column, store.measure(row)).await;
            }
        }
    }
    Ok(report)
}

impl Store<'_> {
    async fn fill_to(&mut self, sessions: usize) -> Result<Figures> {
        let (daemon, endpoint) = self.home.serve().await?;
        let (door, stored) = (Door::Socket(endpoint), self.turns.len());
        let writers = (0..WRITERS).map(async |writer| {
            let (mut link, mut turns) = (door.open().await?, Vec::new());
            for number in (stored + writer..sessions).step_by(WRITERS) {
                turns.push(StoredTurn::take(&mut link, number, None).await?);
            }
            Ok(turns)
        });
        let (turns, ms) = timed(try_join_all(writers)).await?;
        self.writer_mb = self.idle_mb(&daemon).await?;
        daemon.stop(Signal::SIGTERM).await?;
        self.turns.extend(turns.into_iter().flatten());
        Ok(vec![("sessions stored a second", (sessions - stored) as f64 * 1e3 / ms)])
    }

    async fn measure(&self, row: &str) -> Result<Figures> {
        if row == "start" {
            return Ok(vec![
                (AFTER_STOP, self.start_up_after(Signal::SIGTERM).await?),
                (AFTER_KILL, self.start_up_after(Signal::SIGKILL).await?),
            ]);
        }
        let ((daemon, mut link), repeats) = (self.start().await?, self.plan.size(51, 2));
        let figures = match row {
            "turn" => {
                let turns = Sample::of(repeats, async || Ok(link.recite(Script::burst(20)).await?.total_ms));
                vec![(TURN, turns.await?.median())]
            }
            "list" => vec![(PAGE, self.pages(&mut link, repeats).await?.median())],
            "open" => vec![(OPEN, self.transcripts(&mut link, repeats).await?.median())],
            "search" => {
                let times = StoredTurn::search_among(&self.turns, &mut link, repeats.min(11)).await?;
                vec![
                    ("finding one word, ms", times.median()),
                    ("the slowest search, ms", times.percentile(100)),
                ]
            }
            "usage" => spend::measure(&mut link, repeats).await?,
            "memory" => vec![(AFTER_START, self.idle_mb(&daemon).await?), (AFTER_STORING, self.writer_mb)],
            _ => unreachable!("the plan names only known rows"),
        };
        drop(link);
        daemon.stop(Signal::SIGTERM).await.map(|()| figures)
    }

    /// Returns once the store has answered, in case the server listens before that is open.
    async fn start(&self) -> Result<(Daemon, Link)> {
        let (daemon, endpoint) = self.home.serve().await?;
        let mut link = Door::Socket(endpoint).open().await?;
        self.pages(&mut link, 1).await?;
        Ok((daemon, link))
    }

    async fn start_up_after(&self, signal: Signal) -> Result<f64> {
        let mut running = Some(self.start().await?);
        let times = Sample::of(self.plan.size(3, 1), async || {
            let (daemon, mut link) = running.take().context("no server")?;
            let latest = StoredTurn::take(&mut link, usize::MAX, None).await?;
            drop(link);
            daemon.stop(signal).await?;
            let ((daemon, mut link), ms) = timed(self.start()).await?;
            let prompt =
                link.ask(sessions::MOUNT, TRANSCRIPT, whole(&latest)).await?.messages.into_iter().next();
            ensure!(
                prompt.is_some_and(|prompt| prompt.text.contains(&latest.keyword())),
                "a prompt was lost"
            );
            running = Some((daemon, link));
            Ok(ms)
        });
        let median = times.await?.median();
        running.context("no server")?.0.stop(Signal::SIGTERM).await.map(|()| median)
    }

    /// Walks the first ten pages, over and over.
    async fn pages(&self, link: &mut Link, count: usize) -> Result<Sample> {
        let (limit, mut cursor, mut times) = (self.plan.size(50, 3), None, Vec::new());
        for number in 0..count {
            let list =
                List { cursor: cursor.filter(|_| number % 10 > 0), limit: Some(limit), ..List::default() };
            let (page, ms) = timed(link.ask(sessions::MOUNT, LIST, list)).await?;
            ensure!(page.sessions.len() == limit, "a page has {} sessions, not {limit}", page.sessions.len());
            cursor = page.next;
            times.push(ms);
        }
        Ok(Sample(times))
    }

    async fn transcripts(&self, link: &mut Link, count: usize) -> Result<Sample> {
        let mut times = Vec::new();
        for turn in StoredTurn::spread(&self.turns, count) {
            let (transcript, ms) = timed(link.ask(sessions::MOUNT, TRANSCRIPT, whole(turn))).await?;
            let reply = transcript.messages.last().map(|message| &*message.text);
            ensure!(reply == Some(&turn.reply()), "session {} holds the reply {reply:?}", turn.session);
            times.push(ms);
        }
        Ok(Sample(times))
    }

    async fn idle_mb(&self, daemon: &Daemon) -> Result<f64> {
        tokio::time::sleep(Duration::from_millis(self.plan.size(2000, 0) as u64)).await;
        daemon.meter.resident_mb()
    }
}

fn whole(turn: &StoredTurn) -> Read {
    Read::whole(turn.session.clone())
}
