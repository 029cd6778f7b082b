//! One day's spending by agent, which is all that the caps need.

use std::{collections::HashMap, ops::Range};

use jiff::ZonedDateTime;
use mountbus_protocol::{Mount, usage::Dollars};
use mountbus_runtime::{Error, Result};

use super::book::{CallId, Entry};

pub struct Tally {
    day: Range<i64>,
    spent: HashMap<Option<Mount>, Dollars>,
    running: HashMap<CallId, (Option<Mount>, Dollars)>,
}

impl Tally {
    pub fn of_day(day: &ZonedDateTime) -> Result<Self> {
        let start = |day: &ZonedDateTime| day.start_of_day().map(|start| start.timestamp().as_millisecond());
        let bounds = || Ok::<_, jiff::Error>(start(day)?..start(&day.tomorrow()?)?);
        Ok(Self { day: bounds().map_err(Error::failed)?, spent: HashMap::new(), running: HashMap::new() })
    }

    pub fn since(&self) -> i64 {
        self.day.start
    }

    pub fn covers(&self, at: i64) -> bool {
        self.day.contains(&at)
    }

    pub fn note(&mut self, entry: &Entry, is_running: bool) {
        if !self.covers(entry.at) {
            return;
        }
        let (agent, amount) =
            (entry.agent.clone(), entry.usage.and_then(|usage| usage.cost).unwrap_or_default());
        if is_running {
            self.running.insert(entry.call, (agent, amount));
        } else {
            self.running.remove(&entry.call);
            let spent = self.spent.entry(agent).or_default();
            *spent = *spent + amount;
        }
    }

    /// By one agent, or by everyone.
    pub fn spent(&self, by: Option<&Mount>) -> Dollars {
        sum(self.spent.iter(), by)
    }

    /// What the running calls may cost.
    pub fn reserved(&self, by: Option<&Mount>) -> Dollars {
        sum(self.running.values().map(|(agent, amount)| (agent, amount)), by)
    }

    pub fn agents(&self) -> impl Iterator<Item = &Mount> {
        self.spent.keys().flatten()
    }
}

fn sum<'a>(amounts: impl Iterator<Item = (&'a Option<Mount>, &'a Dollars)>, by: Option<&Mount>) -> Dollars {
    amounts.filter(|(agent, _)| by.is_none() || agent.as_ref() == by).map(|(_, &amount)| amount).sum()
}
