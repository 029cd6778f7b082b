//! Notices when a provider has gone quiet. It costs a token no timer: the one timer is moved only when it rings.

use std::{pin::Pin, time::Duration};

use tokio::time::{Instant, Sleep, sleep};

const VISIBLE_AFTER: Duration = Duration::from_secs(5);

pub struct Silence {
    limit: Duration,
    /// Any bytes show that the provider is alive, keep-alive comments included.
    heard: Instant,
    /// When the person last saw something; `None` once they have been told of the wait.
    shown: Option<Instant>,
    timer: Pin<Box<Sleep>>,
}

pub enum Quiet {
    /// Long enough to tell the person.
    Long,
    TooLong,
}

impl Silence {
    pub fn new(limit: Duration) -> Self {
        let now = Instant::now();
        Self { limit, heard: now, shown: Some(now), timer: Box::pin(sleep(VISIBLE_AFTER.min(limit / 2))) }
    }

    /// Returns how long the silence was.
    pub fn heard(&mut self) -> Duration {
        let before = std::mem::replace(&mut self.heard, Instant::now());
        self.heard - before
    }

    /// What was last heard was for the person to see.
    pub fn shown(&mut self) {
        self.shown = Some(self.heard);
    }

    /// From now on there is nothing to wait for but the tail of the stream.
    pub fn hurry(&mut self, limit: Duration) {
        if limit < self.limit {
            (self.limit, self.shown) = (limit, None);
            self.timer.as_mut().reset(self.heard + limit);
        }
    }

    pub async fn or<T>(&mut self, event: impl Future<Output = T>) -> Result<T, Quiet> {
        tokio::select! {
            biased;
            event = event => Ok(event),
            quiet = self.lasts() => Err(quiet),
        }
    }

    async fn lasts(&mut self) -> Quiet {
        loop {
            self.timer.as_mut().await;
            let (now, visible_after) = (Instant::now(), VISIBLE_AFTER.min(self.limit / 2));
            let (tell_at, give_up_at) = (self.shown.unwrap_or(now) + visible_after, self.heard + self.limit);
            if now >= give_up_at {
                return Quiet::TooLong;
            }
            if now >= tell_at {
                self.shown = None;
                return Quiet::Long;
            }
            self.timer.as_mut().reset(tell_at.min(give_up_at));
        }
    }
}
