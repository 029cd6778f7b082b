//! A turn for a caller who cannot resume it, and may have no way to answer a card.

use std::time::Duration;

use mountbus_protocol::{
    Activity, Answer, Ending, RequestId,
    agents::{self, Ack, PROMPT, Prompt},
    approvals::{Card, Decision},
    builtin::{CANCEL, Select},
};
use mountbus_runtime::{Bus, Caller, Error, Result};
use tokio::{
    runtime::Handle,
    time::{Instant, timeout_at},
};

use super::exchange::{Exchange, ask};
use crate::server::Settings;

/// Dropping it cancels the turn, so that no card waits for a caller who has left.
pub struct Turn {
    pub ack: Ack,
    exchange: Exchange,
    running: Running,
    card: Option<InPage>,
    has_spoken: bool,
    /// A call has come since the last text.
    needs_break: bool,
}

struct Running(Option<(Bus, RequestId)>);

struct InPage {
    /// Absent once it has passed.
    deadline: Option<Instant>,
    if_lapsed: String,
}

pub enum Event {
    Activity(Activity),
    /// Nobody has answered the card in time. It holds a sentence for the caller, and the turn ends next.
    Lapsed(String),
}

impl Turn {
    pub async fn start(bus: &Bus, prompt: Prompt) -> Result<Self> {
        let bus = &bus.with_caller(Caller { cannot_resume: true, ..bus.caller().clone() });
        let mut exchange = Exchange::open(bus, agents::MOUNT, PROMPT.name, prompt);
        let running = Running(Some((bus.clone(), exchange.id.clone())));
        let Answer::Ack(ack) = exchange.next().await? else {
            return Err(Error::failed("the prompt was not acknowledged"));
        };
        let ack = serde_json::from_str(ack.get()).map_err(Error::failed)?;
        Ok(Self { ack, exchange, running, card: None, has_spoken: false, needs_break: false })
    }

    /// Leaves the card to the page, for as long as the settings allow. Returns a sentence that says so.
    pub async fn wait_in_page(&mut self, bus: &Bus, Card { mount, op, .. }: &Card) -> String {
        let seconds = Settings::read(&bus.with_caller(Caller::default())).await.card_wait_secs;
        let if_lapsed = format!(
            "Nobody allowed `{op}` on {mount} in the mountbus page within {seconds} s, so it was not run, and the reply ends here."
        );
        self.card = Some(InPage { deadline: Some(Instant::now() + Duration::from_secs(seconds)), if_lapsed });
        format!("`{op}` on {mount} waits up to {seconds} s for a person to allow it in the mountbus page.")
    }

    /// The last is a `done`. The texts of two steps are set apart by a blank line.
    pub async fn next(&mut self) -> Event {
        let mut activity = match self.next_answer().await {
            Ok(Answer::Activity(next)) => next.activity,
            Ok(_) => Activity::Unknown,
            Err(error) => Activity::Done(Ending::from(error)),
        };
        match &mut activity {
            Activity::Token { text } => {
                if std::mem::take(&mut self.needs_break) {
                    text.insert_str(0, "\n\n");
                }
                self.has_spoken = true;
            }
            Activity::ToolCall(_) => self.needs_break = self.has_spoken,
            // An answer may have come just before the `$cancel`.
            Activity::Decision(answer) => {
                if let Some(InPage { deadline: None, if_lapsed }) = self.card.take()
                    && answer.decision == Decision::Deny
                {
                    return Event::Lapsed(if_lapsed);
                }
            }
            Activity::Done(_) => self.running.0 = None,
            _ => {}
        }
        Event::Activity(activity)
    }

    async fn next_answer(&mut self) -> Result<Answer> {
        if let Some(card) = &mut self.card
            && let Some(deadline) = card.deadline
        {
            if let Ok(answer) = timeout_at(deadline, self.exchange.next()).await {
                return answer;
            }
            card.deadline = None;
            self.running.cancel();
        }
        self.exchange.next().await
    }
}

impl Running {
    fn cancel(&mut self) {
        if let (Some((bus, id)), Ok(executor)) = (self.0.take(), Handle::try_current()) {
            executor.spawn(ask(
                &bus,
                agents::MOUNT,
                CANCEL,
                Select { request_id: Some(id), ..Select::default() },
            ));
        }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.cancel();
    }
}
