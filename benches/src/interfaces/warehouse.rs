//! A turn aimed at an actor whose state is far larger than a snapshot may be.

use anyhow::Result;
use mountbus::{App, actor, protocol::agents::Prompt};
use serde::Serialize;

use super::{exchanges::WHOLE_TURN, stage::Stage};
use crate::{host::BenchHome, link, plan::Plan, report::Figures, sample::Sample, script::Script};

const MOUNT: &str = "bench.warehouse";
/// More than the description and counters, which are what a failed snapshot leaves.
const MIN_SNAPSHOT_BYTES: usize = 2000;

struct Warehouse(Vec<Pallet>);

#[derive(Serialize)]
struct Pallet {
    label: String,
    units: usize,
}

/// Holds a great many pallets.
#[actor]
impl Warehouse {
    #[snapshot]
    fn pallets(&self) -> &Vec<Pallet> {
        &self.0
    }
}

pub async fn host(home: &BenchHome, plan: &Plan) -> Result<App> {
    let (app, pallets) = (home.embed().await?, plan.size(100_000, 1000));
    let pallet = |number| Pallet { label: format!("pallet {number}"), units: number % 97 };
    app.bus().mount(MOUNT, move || Warehouse((0..pallets).map(pallet).collect())).await?;
    Ok(app)
}

pub async fn ask_about(stage: &Stage, plan: &Plan) -> Result<Figures> {
    let mut link = stage.door.open().await?;
    let totals = Sample::of(plan.size(11, 1), async || {
        let mut script = Script::burst(20);
        script.min_bytes = MIN_SNAPSHOT_BYTES;
        Ok(link
            .turn(Prompt { target: Some(MOUNT.into()), ..link::prompt(&script) }, script)
            .await?
            .1
            .total_ms)
    });
    Ok(vec![(WHOLE_TURN, totals.await?.median())])
}
