//! `$ping` and `$cancel` while many streams run.

use std::time::Duration;

use anyhow::{Result, bail, ensure};
use futures::future::try_join_all;
use mountbus::protocol::{
    Reason,
    agents::{self, PROMPT},
    builtin::{CANCEL, PING, Select, Status},
};
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;

use super::stage::Stage;
use crate::{
    link::{self, Door},
    plan::Plan,
    report::Figures,
    sample::{Sample, timed},
    script::Script,
};

pub const PING_P99: &str = "`$ping` at p99, ms";
pub const CANCEL_P99: &str = "`$cancel` at p99, ms";

/// Spreads the probes over many rounds of the streams' tokens.
const PAUSE: Duration = Duration::from_millis(3);

pub async fn under_load(stage: &Stage, plan: &Plan) -> Result<Figures> {
    let (streams, door, enough) = (plan.size(500, 5), stage.door.clone(), CancellationToken::new());
    let (flowing, mut flows) = mpsc::unbounded_channel();
    let stop = enough.clone().drop_guard();
    // On another thread, so that reading the streams delays no probe's answer.
    let load = tokio::task::spawn_blocking(move || {
        let streams = (0..streams).map(|_| stream_until(&door, &flowing, &enough));
        crate::one_thread()?.block_on(try_join_all(streams))
    });
    let probing = async {
        let _stop = stop;
        for _ in 0..streams {
            flows.recv().await;
        }
        probe(&stage.door, plan.size(300, 3)).await
    };
    let (load, figures) = tokio::join!(load, probing);
    load?.and(figures)
}

async fn stream_until(
    door: &Door,
    flowing: &mpsc::UnboundedSender<()>,
    enough: &CancellationToken,
) -> Result<()> {
    let (mut link, script) = (door.open().await?, endless());
    let mut turn = link.follow(PROMPT, link::prompt(&script), script).await?;
    turn.first_token().await?;
    flowing.send(())?;
    match enough.run_until_cancelled(turn.until_done(Reason::Complete)).await {
        Some(ended) => bail!("a stream ended before the probes did: {ended:?}"),
        None => turn.reception.check_beginning(),
    }
}

/// Two minutes long.
fn endless() -> Script {
    Script::paced(1200, 100)
}

async fn probe(door: &Door, rounds: usize) -> Result<Figures> {
    let (mut prober, mut prompter, mut pings) = (door.open().await?, door.open().await?, Vec::new());
    let cancels = Sample::of(rounds, async || {
        tokio::time::sleep(PAUSE).await;
        let (pong, ms) = timed(prober.ask(agents::MOUNT, PING, ())).await?;
        ensure!(pong.status == Status::Ok, "{pong:?}");
        pings.push(ms);

        let script = endless();
        let mut turn = prompter.follow(PROMPT, link::prompt(&script), script).await?;
        turn.first_token().await?;
        tokio::time::sleep(PAUSE).await;
        let select = Select { turn_id: Some(turn.ack.turn_id.clone()), ..Select::default() };
        let (answer, ms) = timed(prober.ask(agents::MOUNT, CANCEL, select)).await?;
        ensure!(answer.cancelled, "the turn had already ended");
        turn.until_done(Reason::Cancelled).await?;
        turn.reception.check_beginning().map(|()| ms)
    });
    let cancel = cancels.await?.percentile(99);
    Ok(vec![(PING_P99, Sample(pings).percentile(99)), (CANCEL_P99, cancel)])
}
