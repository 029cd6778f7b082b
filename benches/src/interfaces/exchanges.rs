//! Asks and turns, small and large.

use anyhow::{Result, ensure};
use futures::future::try_join_all;
use mountbus::protocol::{
    agents::{PROMPT, Prompt, RESUME, Resume},
    builtin::Select,
    config::{self, Get},
};

use super::stage::Stage;
use crate::{
    host::MODEL,
    link,
    plan::Plan,
    report::Figures,
    sample::{Sample, timed},
    script::Script,
};

pub const WHOLE_TURN: &str = "whole turn, ms";

pub async fn asks(stage: &Stage, plan: &Plan) -> Result<Figures> {
    let rate = async |clients: usize, each: usize| {
        let client = async |_| {
            let mut link = stage.door.open().await?;
            for _ in 0..each {
                let model =
                    link.ask(config::MOUNT, config::GET, Get { key: Some("default_model".into()) }).await?;
                ensure!(model == MODEL, "the default model is {model}");
            }
            Ok(())
        };
        let rates = Sample::of(plan.size(3, 1), async || {
            Ok((clients * each) as f64 * 1e3 / timed(try_join_all((0..clients).map(&client))).await?.1)
        });
        anyhow::Ok(rates.await?.median())
    };
    let alone = plan.size(if stage.starts_processes() { 20 } else { 5000 }, 2);
    let mut figures = vec![("asks a second, one at a time", rate(1, alone).await?)];
    if !stage.starts_processes() {
        figures.push(("asks a second, 16 clients", rate(16, plan.size(1000, 2)).await?));
    }
    Ok(figures)
}

pub async fn small(stage: &Stage, plan: &Plan) -> Result<Figures> {
    let (mut link, mut firsts) = (stage.door.open().await?, Vec::new());
    let totals = Sample::of(plan.size(41, 2), async || {
        let timing = link.recite(Script::burst(20)).await?;
        firsts.push(timing.first_ms);
        Ok(timing.total_ms)
    });
    let total = totals.await?.median();
    Ok(vec![("first token, ms", Sample(firsts).median()), (WHOLE_TURN, total)])
}

pub async fn paced(stage: &Stage, plan: &Plan) -> Result<Figures> {
    let (mut link, tokens) = (stage.door.open().await?, plan.size(300, 3));
    link.recite(Script::burst(20)).await?;
    let before = stage.cpu_us()?;
    link.recite(Script::paced(tokens, 3)).await?;
    Ok(vec![("CPU per token, µs", (stage.cpu_us()? - before) / tokens as f64)])
}

pub async fn burst(stage: &Stage, plan: &Plan) -> Result<Figures> {
    let (mut link, tokens, mut cpu) = (stage.door.open().await?, plan.size(50_000, 300), Vec::new());
    let rates = Sample::of(plan.size(3, 1), async || {
        let before = stage.cpu_us()?;
        let timing = link.recite(Script::burst(tokens)).await?;
        cpu.push((stage.cpu_us()? - before) / tokens as f64);
        Ok(tokens as f64 * 1e3 / timing.total_ms)
    });
    Ok(vec![("tokens a second", rates.await?.median()), ("CPU per token, µs", Sample(cpu).median())])
}

pub async fn large_prompt(stage: &Stage, plan: &Plan) -> Result<Figures> {
    const LINE: &str = "A line of a pasted log, with \"quotes\" to escape.\n";
    let mut link = stage.door.open().await?;
    let pasted = LINE.repeat(plan.size(1_000_000, 10_000).div_ceil(LINE.len()));
    let totals = Sample::of(plan.size(7, 1), async || {
        let mut script = Script::burst(20);
        script.min_bytes = pasted.len();
        let prompt = Prompt { text: (pasted.clone() + &script.prompt()).into(), ..Prompt::default() };
        Ok(link.turn(prompt, script).await?.1.total_ms)
    });
    Ok(vec![(WHOLE_TURN, totals.await?.median())])
}

pub async fn watchers(stage: &Stage, plan: &Plan) -> Result<Figures> {
    let (watchers, tokens) = (plan.size(100, 3), plan.size(300, 10));
    let mut links = try_join_all((0..watchers).map(|_| stage.door.open())).await?;
    let (mut prompter, script) = (stage.door.open().await?, Script::paced(tokens, 3));
    let before = stage.cpu_us()?;
    let turn = prompter.follow(PROMPT, link::prompt(&script), script).await?;
    let resume =
        Resume { turn: Select { turn_id: Some(turn.ack.turn_id.clone()), ..Select::default() }, after: 0 };
    let watching = links
        .iter_mut()
        .map(async |link| link.follow(RESUME, resume.clone(), script).await?.complete().await);
    tokio::try_join!(turn.complete(), try_join_all(watching))?;
    Ok(vec![("CPU per token and watcher, µs", (stage.cpu_us()? - before) / (tokens * (watchers + 1)) as f64)])
}
