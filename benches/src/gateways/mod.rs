//! Calls and tokens through each gateway, beside `/ws`.

mod client;
mod rpc;

use anyhow::Result;
use nix::sys::signal::Signal;

use self::client::{ACP, Client, MCP, MCP_STDIO, OPENAI, SOCKET};
use crate::{
    host::BenchHome,
    plan::Plan,
    provider::Provider,
    report::{Figures, Report},
    sample::{Sample, timed},
    script::Script,
};

pub const ROWS: &[&str] = &["calls", "turns", "burst"];

pub async fn run(plan: &Plan, rows: &[&'static str], provider: &Provider) -> Result<Report> {
    let mut report = Report::default();
    for &row in rows {
        for way in [SOCKET, MCP, MCP_STDIO, OPENAI, ACP] {
            if plan.wants(way) && !matches!((row, way), ("calls", OPENAI | ACP)) {
                report.measure(row, way, measure(row, way, plan, provider)).await;
            }
        }
    }
    Ok(report)
}

async fn measure(row: &str, way: &str, plan: &Plan, provider: &Provider) -> Result<Figures> {
    let home = BenchHome::new(provider)?;
    let (server, endpoint) = home.serve().await?;
    let mut client = Client::open(way, &home, endpoint).await?;
    let (measure, count) = match row {
        "calls" => ("calls a second", plan.size(2000, 2)),
        "turns" => ("turns a second", plan.size(100, 2)),
        _ => ("tokens a second", plan.size(50_000, 300)),
    };
    let rates = Sample::of(plan.size(3, 1), async || {
        let work = async {
            for _ in 0..if row == "burst" { 1 } else { count } {
                match row {
                    "calls" => client.call().await?,
                    "turns" => client.recite(Script::burst(20)).await?,
                    _ => client.recite(Script::burst(count)).await?,
                }
            }
            Ok(())
        };
        Ok(count as f64 * 1e3 / timed(work).await?.1)
    });
    let rate = rates.await?.median();
    drop(client);
    server.stop(Signal::SIGTERM).await?;
    Ok(vec![(measure, rate)])
}
