//! `mountbus chat` on a pseudo-terminal, whose output is played on an emulated screen.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use mountbus::protocol::SessionId;
use pty_process::{Pty, Size};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    process::Child,
    time::timeout,
};

use crate::{
    host::BenchHome,
    link::Door,
    plan::Plan,
    process::{Meter, mountbus_binary},
    provider::Provider,
    report::{Figures, Report, Target},
    sample::{Sample, ms_since},
    script::Script,
    stored::StoredTurn,
};

pub const ROWS: &[&str] = &["start", "idle", "token"];

const SHORT: &str = "20 messages";
const LONG: &str = "2,000 messages";

const FIRST_DRAW: &str = "start to first draw, ms";
const IDLE: &str = "CPU while idle, µs a second";
const TOKEN: &str = "CPU for each drawn token, µs";

const TARGETS: &[Target] = &[
    Target::at_most("start", FIRST_DRAW, 50.0).of(LONG),
    Target::at_most("idle", IDLE, 0.0).of(LONG),
    Target::at_most("token", TOKEN, 1.25).times(SHORT).of(LONG),
];

const SCREEN: (u16, u16) = (40, 120);
/// Longer than a frame, so that each token is drawn by itself.
const TOKEN_GAP_MS: u64 = 20;
const SETTLING: Duration = Duration::from_millis(300);

struct Chat {
    _process: Child,
    meter: Meter,
    terminal: Pty,
    screen: vt100::Parser,
}

pub async fn run(plan: &Plan, rows: &[&'static str], provider: &Provider) -> Result<Report> {
    let (mut report, home) = (Report::against(TARGETS), BenchHome::new(provider)?);
    let (_server, endpoint) = home.serve().await?;
    let mut link = Door::Socket(endpoint).open().await?;
    for (column, turns) in [(SHORT, 10), (LONG, plan.size(1000, 40))] {
        if plan.wants(column) {
            let mut last = StoredTurn::take(&mut link, 0, None).await?;
            for number in 1..turns {
                last = StoredTurn::take(&mut link, number, Some(&last)).await?;
            }
            for &row in rows {
                report.measure(row, column, measure(plan, row, &home, &last, turns)).await;
            }
        }
    }
    Ok(report)
}

async fn measure(
    plan: &Plan,
    row: &str,
    home: &BenchHome,
    last: &StoredTurn,
    turns: usize,
) -> Result<Figures> {
    if row == "start" {
        let until = async |text: &str| {
            let start = async || {
                let began = Instant::now();
                Chat::open(home, &last.session)?.until(text).await.map(|()| ms_since(began))
            };
            Sample::of(plan.size(21, 1), start).await.map(|times| times.median())
        };
        let transcript = until(&last.keyword()).await?;
        return Ok(vec![
            (FIRST_DRAW, until("system.agents").await?),
            ("start to the transcript, ms", transcript),
        ]);
    }
    let mut chat = Chat::open(home, &last.session)?;
    chat.until(&last.keyword()).await?;
    // The whole session is loaded, as if it had been held in this one sitting.
    while !chat.shows("topic0000000") {
        chat.terminal.write_all(&b"\x1b[5~".repeat(10)).await?;
        chat.play(Duration::from_millis(10)).await?;
    }
    chat.terminal.write_all(b"\r").await?;
    chat.until(&last.keyword()).await?;
    chat.play(SETTLING).await?;

    let before = chat.meter.cpu_us()?;
    if row == "idle" {
        let length = Duration::from_millis(plan.size(5000, 100) as u64);
        chat.play(length).await?;
        let spent = (chat.meter.cpu_us()? - before) / length.as_secs_f64();
        return Ok(vec![(IDLE, spent), ("memory, MB", chat.meter.resident_mb()?)]);
    }
    let mut script = Script::paced(plan.size(300, 5), TOKEN_GAP_MS);
    script.history = turns;
    chat.terminal.write_all(format!("\x1b[200~{}\x1b[201~", script.prompt()).as_bytes()).await?;
    chat.until(&format!("\"history\":{turns},\"min_bytes\":0}}")).await?;
    chat.terminal.write_all(b"\r").await?;
    chat.until(&format!("1 in, {} out", script.tokens)).await?;
    let spent = chat.meter.cpu_us()? - before;
    let drawn = chat.screen.screen().contents().split_whitespace().collect::<Vec<_>>().join(" ");
    ensure!(drawn.contains(&script.text()), "the reply is not whole on the screen: {drawn}");
    Ok(vec![(TOKEN, spent / script.tokens as f64)])
}

impl Chat {
    fn open(home: &BenchHome, session: &SessionId) -> Result<Self> {
        let (terminal, other_end) = pty_process::open()?;
        terminal.resize(Size::new(SCREEN.0, SCREEN.1))?;
        let command =
            pty_process::Command::new(mountbus_binary()?).env_clear().env("MOUNTBUS_HOME", home.path());
        let process =
            command.args(["chat", "--session", &session.to_string()]).kill_on_drop(true).spawn(other_end)?;
        Ok(Self {
            meter: Meter::of(&process)?,
            _process: process,
            terminal,
            screen: vt100::Parser::new(SCREEN.0, SCREEN.1, 0),
        })
    }

    fn shows(&self, text: &str) -> bool {
        self.screen.screen().contents().contains(text)
    }

    async fn read(&mut self) -> Result<()> {
        let mut output = Vec::with_capacity(16 << 10);
        let has_read = self.terminal.read_buf(&mut output).await.is_ok_and(|bytes| bytes > 0);
        ensure!(has_read, "the chat has ended: {}", self.screen.screen().contents());
        self.screen.process(&output);
        Ok(())
    }

    async fn until(&mut self, text: &str) -> Result<()> {
        while !self.shows(text) {
            self.read().await?;
        }
        Ok(())
    }

    /// Until it has been silent for this long.
    async fn play(&mut self, silence: Duration) -> Result<()> {
        while let Ok(read) = timeout(silence, self.read()).await {
            read?;
        }
        Ok(())
    }
}
