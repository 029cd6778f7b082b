//! Stores a turn's activity as it streams, and ends the turn. Watchers see `done` only once it is on disk.

use std::time::Duration;

use mountbus_protocol::{
    Ending, Mount, Reason, TurnId,
    approvals::{self, Audited},
    sessions,
};
use mountbus_runtime::{Bus, Code, Result};
use tokio::{sync::oneshot, time::sleep};
use tracing::field::display;

use super::{turn::Turn, turns::Registration};
use crate::{
    approvals::ops::{NOTE, Subject},
    reply::Run,
    session_state::ops::{APPEND, Append},
    store::now,
};

/// Short enough that text is on disk within a second, sync included.
const SAVE_EVERY_MS: u64 = 750;

pub struct Recorder {
    bus: Bus,
    pub id: TurnId,
    target: Mount,
}

impl Recorder {
    pub fn new(bus: Bus, id: TurnId, target: Mount) -> Self {
        // A write that timed out might still land, and saving the same text again would double it.
        Self { bus: bus.within(Duration::MAX), id, target }
    }

    pub async fn record(self, mut turn: Registration, mut relayed: oneshot::Receiver<Ending>) {
        let ending: Ending = loop {
            tokio::select! {
                biased;
                duty = turn.next_duty() => if let Some(reason) = duty {
                    break reason.into();
                },
                ending = &mut relayed => break ending.unwrap_or_else(|_| Reason::Interrupted.into()),
                () = next_tick() => {}
            }
            if let Err(error) = self.save(&turn, None).await {
                break error.into();
            }
        };
        drop(relayed);
        // A card outlives its process: the next one finds a turn without an ending, and goes on with it.
        let is_parked = ending.reason == Reason::Interrupted && turn.card.is_shown();
        if !is_parked && let Some(card) = turn.card.decline(&turn.feed) {
            _ = self.bus.tell(approvals::MOUNT, NOTE.name, (Subject::from(&card), Audited::Declined));
        }
        turn.feed.seal(!is_parked);
        let Err(mut error) = self.save(&turn, (!is_parked).then(|| ending.clone())).await else {
            turn.release();
            return self.end(&turn, ending);
        };

        // The watchers are told, and the text waits in memory until the disk takes it.
        self.end(&turn, error.clone().into());
        while matches!(error.code, Code::Storage | Code::Overloaded) && error.retryable {
            next_tick().await;
            let Err(again) = self.save(&turn, None).await else { return };
            error = again;
        }
    }

    fn end(&self, turn: &Registration, ending: Ending) {
        let Ending { reason, error } = &ending;
        let (code, error) = error.as_ref().map(|error| (display(error.code), display(error))).unzip();
        tracing::info!(turn = %self.id, mount = %self.target, %reason, code, error, "a turn has ended");
        turn.count(&ending);
        turn.end(ending);
    }

    async fn save(&self, turn: &Turn, ending: Option<Ending>) -> Result<()> {
        let saved = turn.saved();
        let mut runs = turn.feed.runs_after(saved);
        let saving: usize = runs.iter().map(Run::len).sum();
        runs.extend(ending.map(Run::done));
        if !runs.is_empty() {
            self.bus
                .ask(
                    sessions::MOUNT,
                    APPEND,
                    Append { turn: self.id.clone(), target: self.target.clone(), runs },
                )
                .await?;
            turn.note_saved(saved + saving);
        }
        Ok(())
    }
}

/// All turns save at the same moments, so that they share a sync.
async fn next_tick() {
    let into_period = now() % SAVE_EVERY_MS;
    sleep(Duration::from_millis(SAVE_EVERY_MS - into_period)).await;
}
