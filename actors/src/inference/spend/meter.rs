//! One call, from before it is sent until it has been counted.

use std::{ops::Add, sync::Arc};

use mountbus_protocol::{
    Activity, Usage,
    usage::{Cap, Dollars},
};
use mountbus_runtime::{Code, Error, Result};

use super::{
    Spend,
    book::{self, Entry},
    caps::{self, Verdict},
    price::Price,
    size::Size,
};
use crate::off_thread;

/// Dropping it counts the call, so that no way of ending can miss that.
pub struct Meter {
    spend: Arc<Spend>,
    entry: Entry,
    price: Price,
    size: Size,
    reported: Option<Usage>,
    stage: Stage,
}

#[derive(Clone, Copy, PartialEq)]
enum Stage {
    /// Nothing is owed, and nothing need be written.
    Idle,
    /// Nothing is owed, but a line has been written.
    Unserved,
    Sent,
}

impl Meter {
    pub fn new(spend: Arc<Spend>, entry: Entry, price: Price, size: Size) -> Self {
        Self { spend, entry, price, size, reported: None, stage: Stage::Idle }
    }

    /// Reserves the worst case, on disk, and returns how many tokens the model may write. `None` means that running
    /// calls are in the way.
    pub async fn reserve(&mut self, caps: &[Cap], wanted: u32) -> Result<Option<u32>> {
        self.spend.prepare(&self.price).await;
        let worst = |output| self.price.worst(self.size.most_input_tokens(), output);
        worst(wanted).ok_or_else(|| caps::unpriced(&self.entry.model))?;
        let verdict = loop {
            let decided = self.spend.book.write_if(|tally| {
                let verdict = caps::judge(caps, tally, wanted, |output| worst(output).unwrap_or_default());
                let Verdict::Fits(output) = verdict else { return (None, verdict) };
                self.entry.at = book::now().max(tally.since());
                let usage = Usage { cost: worst(output), ..self.size.estimate() };
                (Some(Entry { usage: Some(usage), ..self.entry.clone() }), verdict)
            });
            if let Some(verdict) = decided {
                break verdict?;
            }
            let spend = self.spend.clone();
            off_thread(move || spend.book.with_tally(|_| ())).await?;
        };
        match verdict {
            Verdict::Wait => Ok(None),
            Verdict::Refused(error) => Err(error),
            Verdict::Fits(output) => {
                self.stage = Stage::Unserved;
                let spend = self.spend.clone();
                off_thread(move || spend.book.sync()).await.map(|()| Some(output))
            }
        }
    }

    /// The request is on its way.
    pub async fn note_sent(&mut self) {
        if std::mem::replace(&mut self.stage, Stage::Sent) == Stage::Idle {
            self.spend.prepare(&self.price).await;
            self.entry.usage = Some(self.priced(self.size.estimate()));
            self.spend.book.write(&self.entry);
        }
    }

    /// Also puts the cost into `usage`, unless the provider has.
    pub fn note(&mut self, activity: &mut Activity) {
        match activity {
            // Some gateways report zeros for want of figures.
            Activity::Usage(usage) if !usage.estimated && *usage != Usage::default() => {
                *usage = self.priced(*usage);
                self.reported = Some(self.reported.unwrap_or_default() + *usage);
            }
            activity => self.size.add_output(activity),
        }
    }

    /// Counts the call. It returns the estimate if that was needed and costs money, for the reply to show.
    pub fn close(&mut self, error: Option<&Error>) -> Option<Usage> {
        let stage = std::mem::replace(&mut self.stage, Stage::Idle);
        if stage == Stage::Idle {
            return None;
        }
        let estimate =
            self.unreported(error).filter(|_| stage == Stage::Sent).map(|usage| self.priced(usage));
        (self.entry.open, self.entry.usage) =
            (false, self.reported.into_iter().chain(estimate).reduce(Add::add));
        self.spend.book.write(&self.entry);
        estimate.filter(|usage| usage.cost > Some(Dollars::ZERO))
    }

    fn unreported(&self, error: Option<&Error>) -> Option<Usage> {
        let all = self.size.estimate();
        match (self.reported, error) {
            // It was turned away. A provider that has only gone quiet may still be at work.
            (None, Some(error)) if all.output_tokens == 0 && error.code != Code::Timeout => None,
            (None, _) => Some(all),
            // Some report the input at once, and the output only at the end.
            (Some(early), Some(_)) if early.output_tokens < all.output_tokens / 2 => {
                Some(Usage { input_tokens: 0, output_tokens: all.output_tokens - early.output_tokens, ..all })
            }
            (Some(_), _) => None,
        }
    }

    fn priced(&self, usage: Usage) -> Usage {
        // A gateway may report zero for a price that it does not know.
        Usage {
            cost: usage.cost.filter(|&cost| cost > Dollars::ZERO).or_else(|| self.price.cost(&usage)),
            ..usage
        }
    }
}

impl Drop for Meter {
    fn drop(&mut self) {
        self.close(None);
    }
}
