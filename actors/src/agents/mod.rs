pub mod background;
mod cancel;
mod card;
mod census;
mod compaction;
mod context;
mod disclosure;
mod feed;
pub mod history;
pub mod ops;
mod parked;
mod prompt;
mod recollection;
mod recorder;
mod relay;
mod resume;
mod routing;
mod say;
mod select;
mod snapshot;
pub mod tools;
mod turn;
mod turns;
mod work;

use std::{sync::Arc, time::Duration};

use futures::future::join_all;
use mountbus_protocol::{
    Mount, Numbered, Reason,
    access::RevokeToken,
    agents::{Ack, MOUNT, Prompt, Resume},
    approvals::{Answer, Card},
    builtin::{Cancelled, Select},
};
use mountbus_runtime::{Bus, Call, Result, Scope, Streamed, actor};
use serde_json::{Value, json};

pub use self::census::Census;
pub use self::tools::{arguments, invoke};
use self::{ops::Say, turns::Turns};

/// How long a shutdown waits for watchers to take their `done`.
const FAREWELL: Duration = Duration::from_millis(500);

struct Agents {
    /// Turns run on across the actor's restarts.
    turns: Arc<Turns>,
}

pub async fn mount(bus: &Bus) -> Result<()> {
    let turns = Arc::new(Turns::default());
    let factory = move |scope: Scope| {
        let turns = turns.clone();
        async move { parked::take_up(&turns, scope.bus()).await.map(|()| Agents { turns }) }
    };
    bus.mount_with(MOUNT, factory).system().await
}

/// The agent: it takes a prompt, shows a model the target's live state, and streams and stores the reply.
#[actor]
impl Agents {
    /// Starts a turn. The acknowledgement means that the prompt is on disk.
    #[op(write, open, name = "$prompt")]
    async fn prompt(&self, prompt: Prompt, call: &Call) -> Result<Streamed<Ack, Numbered>> {
        prompt::prompt(&self.turns, prompt, call).await
    }

    /// Stops a turn, and keeps its text so far.
    #[op(write, open, name = "$cancel")]
    async fn cancel(&self, select: Select, call: &Call) -> Result<Cancelled> {
        cancel::cancel(&self.turns, select, call).await
    }

    /// Sends a turn's activity after `after`, then follows it live.
    #[op(read, open, name = "$resume")]
    async fn resume(&self, resume: Resume, call: &Call) -> Result<Streamed<Ack, Numbered>> {
        resume::resume(&self.turns, resume, call).await
    }

    /// Stops every turn that a token has started. Revoking the token does this.
    #[op(write, admin, people_only, name = "token.cancel")]
    async fn cancel_all_of(&self, RevokeToken { token_id }: RevokeToken) -> Cancelled {
        cancel::all_of(&self.turns, &token_id).await
    }

    #[op(write, internal)]
    async fn say(&self, say: Say, call: &Call) -> Result<Ack> {
        say::say(&self.turns, say, call).await
    }

    #[op(read, internal)]
    fn cards(&self, call: &Call) -> Vec<Card> {
        card::waiting(&self.turns, call)
    }

    #[op(write, internal, people_only)]
    async fn settle(&self, answer: Answer, call: &Call) -> Result<(Card, Mount)> {
        card::settle(&self.turns, answer, call).await
    }

    #[op(write, internal)]
    fn work(&self, job: background::Job, call: &Call) -> Streamed<(), background::Progress> {
        Streamed::new((), background::work(call.bus().clone(), job))
    }

    #[op(read, internal)]
    async fn at_rest(&self) {
        self.turns.at_rest().await;
    }

    // A read, so that its caller can give up on it.
    #[op(read, internal, admin)]
    async fn drain(&self) {
        self.turns.refuse_new();
        self.turns.at_rest().await;
    }

    #[op(read, internal, admin)]
    fn census(&self) -> Census {
        self.turns.census()
    }

    #[snapshot]
    fn running(&self, call: &Call) -> Value {
        let theirs = self.turns.of(&call.caller().user).into_iter();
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
