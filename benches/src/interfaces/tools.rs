//! The time that a tool step adds to a turn, with few ops and with many.

use std::time::Duration;

use anyhow::Result;
use mountbus::{
    App, Call, Scope, actor,
    protocol::{Effect, agents::Prompt, builtin::OpDescription},
};
use serde_json::{Value, json};

use super::stage::Stage;
use crate::{
    host::BenchHome,
    link,
    plan::Plan,
    report::Figures,
    sample::Sample,
    script::{Script, Steps, Tool},
};

const TARGET: &str = "bench.aisles";
const OPS_OF_EACH: usize = 10;

struct Aisle;

#[actor]
impl Aisle {
    #[declared_ops]
    fn count(&self, payload: Value, call: &Call) -> String {
        format!("{} of {}", call.op(), payload["shelf"])
    }
}

pub async fn host(home: &BenchHome, ops: usize) -> Result<App> {
    let schema =
        json!({"type": "object", "properties": {"shelf": {"type": "integer"}}, "required": ["shelf"]});
    let app = home.embed().await?;
    app.bus().mount(TARGET, || Root).await?;
    for aisle in 0..ops / OPS_OF_EACH {
        let mut ops = Vec::new();
        for number in 0..OPS_OF_EACH {
            ops.push(OpDescription {
                name: format!("count{number}"),
                description: format!("Counts the goods of kind {number} on a shelf of aisle {aisle}."),
                effect: Effect::Read,
                people_only: false,
                input_schema: schema.clone().try_into()?,
                output_schema: true.into(),
                item_schema: None,
            });
        }
        let factory = move |scope: Scope| {
            scope.declare(ops.clone(), Duration::from_secs(30));
            std::future::ready(Ok(Aisle))
        };
        app.bus().mount_with(&format!("{TARGET}.{aisle}"), factory).await?;
    }
    Ok(app)
}

struct Root;

#[actor]
impl Root {}

pub async fn steps(stage: &Stage, plan: &Plan, tools: &[(&'static str, Tool)]) -> Result<Figures> {
    let (mut link, count, mut figures) = (stage.door.open().await?, plan.size(10, 2), Vec::new());
    let mut turn_ms = async |steps| {
        let totals = Sample::of(plan.size(21, 1), async || {
            let mut script = Script::burst(20);
            script.steps = steps;
            Ok(link
                .turn(Prompt { target: Some(TARGET.into()), ..link::prompt(&script) }, script)
                .await?
                .1
                .total_ms)
        });
        anyhow::Ok(totals.await?.median())
    };
    let plain = turn_ms(None).await?;
    for &(figure, tool) in tools {
        figures.push((figure, (turn_ms(Some(Steps { count, tool })).await? - plain) / count as f64));
    }
    Ok(figures)
}
