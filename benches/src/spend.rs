//! What counting cost and holding to a cap take, in a home that is in use.

use anyhow::{Result, ensure};
use mountbus::protocol::{
    config::{self, SET, Set},
    inference,
    usage::{Facet, Query, USAGE},
};
use serde_json::{Value, json};

use crate::{
    host::MODEL,
    link::Link,
    report::Figures,
    sample::{Sample, timed},
    script::Script,
    stored::StoredTurn,
};

pub async fn measure(link: &mut Link, repeats: usize) -> Result<Figures> {
    let newest = StoredTurn::take(link, usize::MAX, None).await?.session;
    let of_session =
        reports(link, repeats.min(5), Query { session_id: Some(newest), ..Query::default() }).await?;
    let of_all =
        reports(link, repeats.min(5), Query { by: vec![Facet::Day, Facet::Agent], ..Query::default() })
            .await?;

    let set = |value| Set { key: "spend".into(), value };
    let cap = json!({"day_cap": 1000, "prices": [{"model": MODEL, "input": 1, "output": 1}]});
    link.ask(config::MOUNT, SET, set(cap)).await?;
    let capped = Sample::of(repeats, async || Ok(link.recite(Script::burst(20)).await?.total_ms)).await?;
    link.ask(config::MOUNT, SET, set(Value::Null)).await?;
    Ok(vec![
        ("a new session's cost, ms", of_session),
        ("the cost of all, ms", of_all),
        ("a new turn under a cap, ms", capped.median()),
    ])
}

async fn reports(link: &mut Link, count: usize, query: Query) -> Result<f64> {
    let times = Sample::of(count, async || {
        let (report, ms) = timed(link.ask(inference::MOUNT, USAGE, query.clone())).await?;
        ensure!(report.total.calls > 0, "no call was counted");
        Ok(ms)
    });
    Ok(times.await?.median())
}
