//! A step that has an agent do something.

use futures::StreamExt;
use mountbus_protocol::{
    Activity, Mount, Pattern, Reason, agents,
    runs::{GatedCall, Outcome, State},
};
use mountbus_runtime::{Code, Error, Result};
use tokio::time::sleep;

use super::{
    call::{PATIENCE, RETRY_EVERY},
    driver::{Driver, Reached},
    record::{Record, is_storable},
    template::plain,
};
use crate::{
    agents::background::{Job, Log, Progress, WORK},
    config::{settings_in_force, tasks::agent_mount},
    evidence::Evidence,
    reply::Run,
    steps,
    store::now,
};

pub async fn work(driver: &Driver, record: &Record, ask: &str, agent: Option<&str>) -> Result<Reached> {
    let evidence = Evidence::gather(&driver.bus).await?;
    let job = Job {
        turn: record.turn(),
        text: record.values().text(ask, |value| steps::untrusted(&evidence.whole(&plain(value))))?,
        log: record.log.clone(),
        is_card_allowed: record.run.gates.last().is_some_and(|gate| gate.outcome == Some(Outcome::Approved)),
    };
    let agent = agent.and_then(agent_mount).unwrap_or_else(|| record.run.agent.clone());
    let Some(mounted) = driver.stopped.run_until_cancelled(until_mounted(driver, record, &agent)).await
    else {
        return Ok(Reached::Left);
    };
    mounted?;
    let mut work = driver.bus.with_caller(record.acting_as(agent)).stream(agents::MOUNT, WORK, job).await?;
    let (mut in_doubt, mut logged) = (false, 0);
    loop {
        // As in a `call` step, a write that has begun is heard out.
        let next = match in_doubt {
            true => work.next().await,
            false => driver.stopped.run_until_cancelled(work.next()).await.flatten(),
        };
        let Some(progress) = next else { break };
        let cut_short = move |cause| if in_doubt { Ok(Reached::Unknown(cause)) } else { Err(cause) };
        match progress {
            Ok(Progress::Save { log, .. } | Progress::Card { log, .. }) if !is_log_storable(&log) => {
                let why = "its agent wrote a call that is too large, or nested too deeply";
                return cut_short(Error::new(Code::TooLarge, why));
            }
            // The agent is not told, since it would make the call again with nobody watching.
            Ok(Progress::Save { log, .. } | Progress::Card { log, .. })
                if in_doubt && let Some(cause) = doubt_in(&log[logged..]) =>
            {
                return Ok(Reached::Unknown(cause));
            }
            Ok(Progress::Save { log, effect_is_next }) => {
                let save = |record: &mut Record| {
                    if record.run.state != State::Stopped {
                        record.log.clone_from(&log);
                    }
                    record.in_doubt = effect_is_next
                        && record.run.state == State::Running
                        && !driver.stopped.is_cancelled();
                };
                let Some(stored) = driver.store(save).await else { break };
                (in_doubt, logged) = (stored.in_doubt, log.len());
                if stored.run.state != State::Running || effect_is_next && !in_doubt {
                    break;
                }
            }
            Ok(Progress::Card { card, log }) => {
                let question = format!("Its agent asks to make this call. {}", card.why);
                let call = GatedCall {
                    mount: card.mount,
                    op: card.op,
                    arguments: card.arguments,
                    effect: card.effect,
                    owner: card.owner,
                };
                return Ok(Reached::Gate { question, call: Some(call), log });
            }
            Ok(Progress::Ended { ending, answer }) if ending.reason == Reason::Complete => {
                return Ok(Reached::Done(answer.into()));
            }
            Ok(Progress::Ended { ending, .. }) => return cut_short(Error::failed(ending)),
            Err(error) => return cut_short(error),
        }
    }
    Ok(Reached::Left)
}

/// The first result is that of the write.
fn doubt_in(since_the_intent: &[Run]) -> Option<Error> {
    let result = since_the_intent.iter().find_map(|run| match run {
        Run::Activity(Activity::ToolResult(result)) => Some(result),
        _ => None,
    });
    result?.error.clone().filter(steps::leaves_doubt)
}

fn is_log_storable(log: &Log) -> bool {
    log.iter().all(|run| match run {
        Run::Activity(Activity::ToolCall(call)) => is_storable(&call.arguments),
        Run::Activity(Activity::Approval(card)) => is_storable(&card.arguments),
        _ => true,
    })
}

/// After a restart a host's mounts come later than its runs. Without them the agent would go on with no tools.
async fn until_mounted(driver: &Driver, record: &Record, agent: &Mount) -> Result<()> {
    let (bus, opened_at) = (driver.book.scope.bus(), driver.book.opened_at);
    if record.run.started_at >= opened_at {
        return Ok(());
    }
    let settings = settings_in_force(bus).await?;
    let called = record.log.iter().filter_map(|run| match run {
        Run::Activity(Activity::ToolCall(call)) => call.mount.clone(),
        _ => None,
    });
    let needed: Vec<_> = settings.granted_to(agent).filter_map(Pattern::root).chain(called).collect();
    let is_missing = |mount: &Mount| {
        !["system", "host", "mcp", "programs"].iter().any(|own| mount.is_within(own))
            && !bus.is_served(mount)
            && bus.ops(Some(mount), |_, _| true, 1).is_empty()
    };
    while now() < opened_at + PATIENCE.as_millis() as u64 && needed.iter().any(is_missing) {
        sleep(RETRY_EVERY).await;
    }
    Ok(())
}
