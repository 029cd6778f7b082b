mod cancel;
mod context;
mod feed;
mod history;
mod prompt;
mod recorder;
mod relay;
mod resume;
mod select;
mod snapshot;
mod turn;
mod turns;

use std::{sync::Arc, time::Duration};

use futures::future::join_all;
use mountbus_protocol::{
    Numbered, Reason,
    agents::{Ack, MOUNT, Prompt, Resume},
    builtin::{Cancelled, Select},
};
use mountbus_runtime::{Bus, Call, Result, Streamed, actor};
use serde_json::{Value, json};

use self::turns::Turns;

/// How long a shutdown waits for watchers to take their `done`.
const FAREWELL: Duration = Duration::from_millis(500);

struct Agents {
    /// Turns run on across the actor's restarts.
    turns: Arc<Turns>,
}

pub async fn mount(bus: &Bus) -> Result<()> {
    let turns = Arc::new(Turns::default());
    bus.mount(MOUNT, move || Agents { turns: turns.clone() }).system().await
}

/// The agent: it takes a prompt, shows a model the target's live state, and streams and stores the reply.
#[actor]
impl Agents {
    /// Starts a turn. The acknowledgement means that the prompt is on disk.
    #[op(write, name = "$prompt")]
    async fn prompt(&self, prompt: Prompt, call: &Call) -> Result<Streamed<Ack, Numbered>> {
        prompt::prompt(&self.turns, prompt, call).await
    }

    /// Stops a turn, and keeps its text so far.
    #[op(write, name = "$cancel")]
    async fn cancel(&self, select: Select, call: &Call) -> Result<Cancelled> {
        cancel::cancel(&self.turns, select, call).await
    }

    /// Sends a turn's activity after `after`, then follows it live.
    #[op(read, name = "$resume")]
    async fn resume(&self, resume: Resume, call: &Call) -> Result<Streamed<Ack, Numbered>> {
        resume::resume(&self.turns, resume, call).await
    }

    #[snapshot]
    fn running(&self, call: &Call) -> Value {
        let theirs = self.turns.all().into_iter().filter(|turn| turn.user == call.caller().user);
        json!({"runningTurns": theirs.filter_map(|turn| turn.id()).collect::<Vec<_>>()})
    }

    #[on_stop]
    async fn interrupt(&mut self) {
        let turns = self.turns.all();
        turns.iter().for_each(|turn| turn.stop(Reason::Interrupted));
        join_all(turns.iter().map(|turn| turn.ended())).await;
        _ = tokio::time::timeout(FAREWELL, join_all(turns.iter().map(|turn| turn.unwatched()))).await;
    }
}
