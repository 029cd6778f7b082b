//! The same work through each way into mountbus.

mod archive;
pub mod control;
mod exchanges;
mod formats;
mod stage;
mod tools;
mod warehouse;

use anyhow::{Context, Result};

use self::{
    archive::Archive,
    control::{CANCEL_P99, PING_P99},
    stage::{ATTACHED, EMBEDDED, FRAMES, SOCKET, STANDALONE, Stage},
};
use crate::{
    host::BenchHome,
    plan::Plan,
    provider::Provider,
    report::{Figures, Report, Target},
    script::Tool,
};

pub const ROWS: &[&str] = &[
    "asks",
    "small",
    "paced",
    "burst",
    "formats",
    "large-prompt",
    "snapshot",
    "tools-10",
    "tools-5000",
    "watchers",
    "export",
    "search",
    "control",
];

const CALL: &str = "added by a call, ms";
const SEARCH: &str = "added by a search, ms";

const TARGETS: &[Target] = &[
    Target::at_most("control", PING_P99, 10.0).of(SOCKET),
    Target::at_most("control", PING_P99, 10.0).of(FRAMES),
    Target::at_most("control", PING_P99, 10.0).of(EMBEDDED),
    Target::at_most("control", CANCEL_P99, 10.0).of(SOCKET),
    Target::at_most("control", CANCEL_P99, 10.0).of(FRAMES),
    Target::at_most("control", CANCEL_P99, 10.0).of(EMBEDDED),
];

pub async fn run(plan: &Plan, rows: &[&'static str], provider: &Provider) -> Result<Report> {
    let (mut report, mut archive) = (Report::against(TARGETS), None);
    for &row in rows {
        if matches!(row, "export" | "search") && archive.is_none() {
            archive = Some(Archive::write(plan, provider).await.context("cannot write the long session")?);
        }
        for way in [SOCKET, FRAMES, ATTACHED, STANDALONE, EMBEDDED] {
            let applies = !matches!(
                (row, way),
                ("snapshot" | "tools-10" | "tools-5000", STANDALONE)
                    | ("formats" | "watchers" | "control", ATTACHED | STANDALONE)
            );
            if applies && plan.wants(way) {
                report.measure(row, way, measure(row, way, archive.as_ref(), plan, provider)).await;
            }
        }
    }
    Ok(report)
}

async fn measure(
    row: &str,
    way: &str,
    archive: Option<&Archive>,
    plan: &Plan,
    provider: &Provider,
) -> Result<Figures> {
    let (fresh, archive) =
        (BenchHome::new(provider)?, archive.filter(|_| matches!(row, "export" | "search")));
    let home = archive.map_or(&fresh, |archive| &archive.home);
    let stage = match row {
        "snapshot" => Stage::in_host(way, home, warehouse::host(home, plan).await?)?,
        "tools-10" => Stage::in_host(way, home, tools::host(home, 10).await?)?,
        "tools-5000" => Stage::in_host(way, home, tools::host(home, plan.size(5000, 100)).await?)?,
        _ => Stage::set(way, home).await?,
    };
    let figures = match (row, archive) {
        ("asks", _) => exchanges::asks(&stage, plan).await,
        ("small", _) => exchanges::small(&stage, plan).await,
        ("paced", _) => exchanges::paced(&stage, plan).await,
        ("burst", _) => exchanges::burst(&stage, plan).await,
        ("formats", _) => formats::bursts(&stage, plan).await,
        ("large-prompt", _) => exchanges::large_prompt(&stage, plan).await,
        ("snapshot", _) => warehouse::ask_about(&stage, plan).await,
        ("tools-10", _) => tools::steps(&stage, plan, &[(CALL, Tool::Offered)]).await,
        ("tools-5000", _) => {
            tools::steps(&stage, plan, &[(CALL, Tool::Searched), (SEARCH, Tool::Search)]).await
        }
        ("watchers", _) => exchanges::watchers(&stage, plan).await,
        ("export", Some(archive)) => archive.export(&stage, plan).await,
        ("search", Some(archive)) => archive.search(&stage, plan).await,
        ("control", _) => control::under_load(&stage, plan).await,
        _ => unreachable!("the plan names only known rows"),
    };
    let cleared = stage.clear().await;
    figures.and_then(|figures| cleared.map(|()| figures))
}
