//! The TypeScript and Python clients, beside the driver's own bare use of `/ws`.

use std::path::Path;

use anyhow::{Result, ensure};
use futures::future::try_join_all;
use mountbus::protocol::{Op, config};
use nix::sys::signal::Signal;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::process::Command;

use crate::{
    host::{BenchHome, MODEL},
    link::Door,
    npm,
    plan::Plan,
    process::{Daemon, output_of, repository},
    provider::Provider,
    report::{Figures, Report},
    sample::{Sample, timed},
    script::Script,
};

pub const ROWS: &[&str] = &["asks", "burst", "mounted"];

const SOCKET: &str = "/ws";
const NODE: &str = "Node";
const PYTHON: &str = "Python";

const ECHO: &str = "bench.echo";

/// What a client's script prints: the time of the work alone, and what it was told.
#[derive(Deserialize)]
struct Outcome {
    ms: f64,
    text: String,
}

struct Trial<'a> {
    client: &'static str,
    home: &'a Path,
    door: Door,
    plan: &'a Plan,
}

pub async fn run(plan: &Plan, rows: &[&'static str], provider: &Provider) -> Result<Report> {
    output_of(&mut npm::script("build").await?).await?;
    let (mut report, home) = (Report::default(), BenchHome::new(provider)?);
    let (server, endpoint) = home.serve().await?;
    for &row in rows {
        for client in [SOCKET, NODE, PYTHON].into_iter().filter(|client| plan.wants(client)) {
            let trial = Trial { client, home: home.path(), door: Door::Socket(endpoint.clone()), plan };
            match row {
                "asks" => report.measure(row, client, trial.asks()).await,
                "burst" => report.measure(row, client, trial.burst()).await,
                _ if client == SOCKET => {}
                _ => report.measure(row, client, trial.mounted()).await,
            }
        }
    }
    server.stop(Signal::SIGTERM).await?;
    Ok(report)
}

impl Trial<'_> {
    async fn asks(&self) -> Result<Figures> {
        let key = json!({"key": "default_model"});
        self.rates(async |clients, each| {
            if self.client == SOCKET {
                return self.drive(config::MOUNT, "get", &key, clients, each).await;
            }
            let Outcome { ms, text } =
                self.ask_for(["asks", &clients.to_string(), &each.to_string()]).await?;
            ensure!(text == MODEL.repeat(clients * each), "wrong replies: {text:.40}");
            Ok(ms)
        })
        .await
    }

    async fn burst(&self) -> Result<Figures> {
        let tokens = self.plan.size(50_000, 300);
        let rates = Sample::of(self.plan.size(3, 1), async || {
            let script = Script::burst(tokens);
            let ms = if self.client == SOCKET {
                self.door.open().await?.recite(script).await?.total_ms
            } else {
                let Outcome { ms, text } = self.ask_for(["turn", &script.prompt()]).await?;
                ensure!(text == script.text(), "wrong reply: {text:.40}");
                ms
            };
            Ok(tokens as f64 * 1e3 / ms)
        });
        Ok(vec![("tokens a second", rates.await?.median())])
    }

    /// The driver calls an actor that the client has mounted. Each has a mount of its own.
    async fn mounted(&self) -> Result<Figures> {
        let (mount, payload) = (format!("{ECHO}.{}", self.client.to_lowercase()), json!({"text": MODEL}));
        let answers = async || self.drive(&mount, "echo", &payload, 1, 1).await;
        let (script, _) = Daemon::start(self.script().args(["mount", &mount]), answers).await?;
        let rates =
            self.rates(async |clients, each| self.drive(&mount, "echo", &payload, clients, each).await).await;
        script.stop(Signal::SIGKILL).await?;
        rates
    }

    /// `time` takes the number of connections, and the calls that each makes.
    async fn rates(&self, time: impl AsyncFn(usize, usize) -> Result<f64>) -> Result<Figures> {
        let mut figures = Vec::new();
        for (measure, clients, each) in
            [("calls a second, one at a time", 1, 5000), ("calls a second, 16 clients", 16, 500)]
        {
            let each = self.plan.size(each, 2);
            let rates = Sample::of(self.plan.size(3, 1), async || {
                Ok((clients * each) as f64 * 1e3 / time(clients, each).await?)
            });
            figures.push((measure, rates.await?.median()));
        }
        Ok(figures)
    }

    async fn drive(&self, to: &str, op: &str, payload: &Value, clients: usize, each: usize) -> Result<f64> {
        let mut links = try_join_all((0..clients).map(|_| self.door.open())).await?;
        let calls = links.iter_mut().map(async |link| {
            for _ in 0..each {
                let reply: String = link.ask(to, Op::new(op), payload.clone()).await?;
                ensure!(reply == MODEL, "wrong reply: {reply}");
            }
            Ok(())
        });
        Ok(timed(try_join_all(calls)).await?.1)
    }

    async fn ask_for<const N: usize>(&self, work: [&str; N]) -> Result<Outcome> {
        Ok(serde_json::from_str(&output_of(self.script().args(work)).await?)?)
    }

    fn script(&self) -> Command {
        let (program, script) = match self.client {
            NODE => ("node".into(), &["benches/clients/work.js"][..]),
            _ => (repository().join("scripts/python"), &["python", "benches/clients/work.py"][..]),
        };
        let mut command = Command::new(program);
        command.current_dir(repository()).args(script).env("MOUNTBUS_HOME", self.home).kill_on_drop(true);
        command
    }
}
