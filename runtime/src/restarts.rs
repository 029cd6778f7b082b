//! When an actor that has panicked is built again.

use std::{
    any::Any,
    time::{Duration, Instant},
};

const WINDOW: Duration = Duration::from_secs(60);
const FIRST_BACKOFF: Duration = Duration::from_millis(10);
const MAX_BACKOFF: Duration = Duration::from_secs(5);

#[derive(Default)]
pub(crate) struct Restarts(Vec<Instant>);

impl Restarts {
    /// How long to wait before the next restart, or `None` if the last minute has spent the budget.
    pub fn backoff(&mut self, budget: u32, now: Instant) -> Option<Duration> {
        self.0.retain(|&restart| now - restart < WINDOW);
        let recent = self.0.len() as u32;
        self.0.push(now);
        (recent < budget).then(|| FIRST_BACKOFF.saturating_mul(2u32.saturating_pow(recent)).min(MAX_BACKOFF))
    }
}

pub(crate) fn panic_text(panic: &(dyn Any + Send)) -> &str {
    let text = panic.downcast_ref::<String>().map(String::as_str).or_else(|| panic.downcast_ref().copied());
    text.unwrap_or("no message")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn backoff_doubles_until_the_budget_is_spent_and_a_quiet_minute_renews_it() {
        let (mut restarts, start) = (Restarts::default(), Instant::now());
        let waits: Vec<_> = (0..4).map(|_| restarts.backoff(3, start).map(|wait| wait.as_millis())).collect();
        assert_eq!(waits, [Some(10), Some(20), Some(40), None]);
        assert_eq!(restarts.backoff(3, start + WINDOW), Some(FIRST_BACKOFF));
    }
}
