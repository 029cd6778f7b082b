//! Search by meaning. Exchanges are embedded in the processor's spare time, once something has asked for them.

use std::time::Duration;

use mountbus_protocol::{
    SessionId, TurnId, UserId, config,
    sessions::{Hit, List, Search},
};
use mountbus_runtime::{Bus, Call, Caller, Result};
use tokio::{sync::watch, time::timeout};
use tokio_util::{sync::CancellationToken, task::AbortOnDropHandle};

use super::{
    ops::{Closest, Likeness},
    search::snippet,
    summary::listed,
    transcript::{Turn, turns},
};
use crate::{
    config::IN_FORCE,
    off_thread,
    relevance::{Vector, embed_at_leisure, embed_one, exchange},
    store::{Backlog, Derivative, Head, Store},
};

const BATCH: usize = 8;
/// How long a search waits for the latest exchanges to be embedded; and how long if that was under way already.
const PATIENCE: Duration = Duration::from_millis(250);
const PATIENCE_IF_BUSY: Duration = Duration::from_millis(5);
/// Below this, a conversation is about something else.
const RELATED: f32 = 0.22;
const MAX_RELATED: usize = 10;
/// A topic that has long been quiet takes up a message only if it is clearly about the same.
const CLEARLY_RELATED: f32 = 0.45;
const MAX_OLD_TOPICS: usize = 5;

pub struct Follower {
    store: Store,
    /// How often it has been woken, and how many of those it has served.
    woken: watch::Sender<u64>,
    served: watch::Receiver<u64>,
    stopping: CancellationToken,
    task: AbortOnDropHandle<()>,
}

impl Follower {
    pub fn new(bus: Bus, store: Store) -> Self {
        let ((woken, mut wakings), (serve, served)) = (watch::channel(0), watch::channel(0));
        let (followed, stopping) = (store.clone(), CancellationToken::new());
        let stop = stopping.clone();
        let task = tokio::spawn(async move {
            while let Some(Ok(())) = stop.run_until_cancelled(wakings.changed()).await {
                let waking = *wakings.borrow_and_update();
                // Most often there is no model. Whatever it is, the next waking goes on from the same place.
                if let Err(error) = catch_up(&bus, &followed, &stop).await {
                    tracing::debug!(%error, "exchanges are not being embedded");
                }
                serve.send_replace(waking);
            }
        });
        Self { store, woken, served, stopping, task: AbortOnDropHandle::new(task) }
    }

    /// Completes once the work has let go of the store.
    pub async fn stop(&mut self) {
        self.stopping.cancel();
        _ = (&mut self.task).await;
    }

    /// An exchange has ended.
    pub async fn follow_topics(&self, bus: &Bus) {
        if bus.ask(config::MOUNT, IN_FORCE, ()).await.is_ok_and(|now| !now.settings.topics.agents.is_empty())
        {
            self.wake();
        }
    }

    /// The related sessions, and whether some exchanges are yet to be embedded.
    pub async fn search(&self, Search { query, among }: Search, call: &Call) -> Result<(Vec<Hit>, bool)> {
        let meaning = if among.cursor.is_none() { embed_one(call.bus(), &query).await } else { None };
        let Some(meaning) = meaning else { return Ok((Vec::new(), false)) };
        let (waking, mut served) = (self.wake(), self.served.clone());
        let patience = if *served.borrow() + 1 < waking { PATIENCE_IF_BUSY } else { PATIENCE };
        let is_behind = timeout(patience, served.wait_for(|&served| served >= waking)).await.is_err();
        let (store, caller) = (self.store.clone(), call.caller().clone());
        Ok((off_thread(move || related(&store, &caller, &meaning, &among)).await?, is_behind))
    }

    fn wake(&self) -> u64 {
        self.woken.send_modify(|count| *count += 1);
        *self.woken.borrow()
    }
}

async fn catch_up(bus: &Bus, store: &Store, stop: &CancellationToken) -> Result<()> {
    embed_at_leisure(bus, &[]).await?;
    loop {
        let (reader, writer) = (store.clone(), store.clone());
        let Some((backlog, texts)) = off_thread(move || next_batch(&reader)).await? else { return Ok(()) };
        let texts: Vec<_> = texts.iter().map(String::as_str).collect();
        let Some(vectors) = stop.run_until_cancelled(embed_at_leisure(bus, &texts)).await else {
            return Ok(());
        };
        let bodies = vectors?.into_iter().map(|vector| Some(vector?.bytes().to_vec())).collect();
        off_thread(move || writer.work_off(backlog, bodies)).await?;
    }
}

fn next_batch(store: &Store) -> Result<Option<(Backlog, Vec<String>)>> {
    let Some(backlog) = store.backlog(Derivative::Meanings, BATCH)? else { return Ok(None) };
    let text = |(head, number): &(Head, u32)| {
        one_turn(store, head, *number)
            .map(|turn| exchange(&turn.prompt.text, &turn.answer()))
            .unwrap_or_default()
    };
    let texts = backlog.changed.iter().map(text).collect();
    Ok(Some((backlog, texts)))
}

/// Nothing, if it cannot be read or has been moved to another topic.
pub fn one_turn(store: &Store, head: &Head, number: u32) -> Option<Turn> {
    turns(store, head, number..=number).ok()?.pop().filter(|turn| !turn.prompt.moved)
}

/// One for each of the user's sessions that has an embedded exchange, the closest first.
fn likenesses(store: &Store, user: &UserId, wanted: &Vector) -> Result<Vec<Likeness>> {
    let mut all = Vec::new();
    store.scan(Derivative::Meanings, user, |label, body| {
        all.extend(Vector::from_bytes(body).map(|vector| Likeness {
            session: label.session,
            turn: label.turn,
            similarity: wanted.similarity(&vector),
            embedded_turns: label.turn,
        }));
    })?;
    all.sort_by_key(|likeness| likeness.session);
    all.dedup_by(|other, best| {
        let is_same = other.session == best.session;
        if is_same {
            let embedded_turns = best.embedded_turns.max(other.embedded_turns);
            *best = Likeness {
                embedded_turns,
                ..if other.similarity > best.similarity { *other } else { *best }
            };
        }
        is_same
    });
    all.sort_unstable_by(|one, other| other.similarity.total_cmp(&one.similarity));
    Ok(all)
}

fn related(store: &Store, caller: &Caller, meaning: &Vector, among: &List) -> Result<Vec<Hit>> {
    let hit = |(head, Likeness { turn: number, .. })| {
        let (session, turn) = (listed(store, &head)?, one_turn(store, &head, number)?);
        Some(Hit {
            turn_id: Some(TurnId { session: session.session_id.clone(), number }),
            snippet: snippet(&exchange(&turn.prompt.text, &turn.answer()), 0),
            session,
        })
    };
    let all = likenesses(store, &caller.user, meaning)?;
    Ok(at_least(RELATED, &all, store, caller, among).filter_map(hit).take(MAX_RELATED).collect())
}

pub fn closest(
    store: &Store,
    caller: &Caller,
    meaning: &Vector,
    wanted: &[SessionId],
    among: &List,
) -> Result<Closest> {
    let mut all = likenesses(store, &caller.user, meaning)?;
    let ids: Vec<_> = wanted.iter().map(SessionId::uuid).collect();
    let theirs: Vec<_> = all.extract_if(.., |likeness| ids.contains(&Some(likeness.session))).collect();
    let of_wanted =
        ids.iter().map(|id| theirs.iter().find(|likeness| Some(likeness.session) == *id).copied()).collect();
    let others = at_least(CLEARLY_RELATED, &all, store, caller, among)
        .filter_map(|(head, likeness)| Some((listed(store, &head)?, likeness.similarity)));
    Ok(Closest { of_wanted, others: others.take(MAX_OLD_TOPICS).collect() })
}

fn at_least(
    floor: f32,
    likenesses: &[Likeness],
    store: &Store,
    caller: &Caller,
    among: &List,
) -> impl Iterator<Item = (Head, Likeness)> {
    let close = likenesses.iter().take_while(move |likeness| likeness.similarity >= floor);
    let found =
        close.filter_map(|likeness| Some((store.head(caller, &likeness.session.into()).ok()?, *likeness)));
    found.filter(|(head, _)| head.is_among(among))
}
