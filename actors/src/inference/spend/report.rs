//! `usage.get`. It reads the disk.

use std::collections::{BTreeMap, BTreeSet};

use jiff::{Timestamp, ToSpan, ZonedDateTime};
use mountbus_protocol::{
    Mount, UserId, agents,
    usage::{Cap, Facet, Query, Report, Row, RowKey, Spent},
};
use mountbus_runtime::{Code, Error, Result};

use super::{book::Book, caps};
use crate::config::Spend;

pub fn report(book: &Book, settings: &Spend, user: &UserId, query: &Query) -> Result<Report> {
    let now = ZonedDateTime::now();
    let (mut rows, mut total) = (BTreeMap::<RowKey, Spent>::new(), Spent::default());
    let wants = |facet| query.by.contains(&facet);
    book.read(since(query, &now)?, query.session_id.as_ref(), |entry| {
        let is_wanted = entry.user == *user && !book.is_running(&entry);
        let (Some(usage), Ok(at), true) = (entry.usage, Timestamp::from_millisecond(entry.at), is_wanted)
        else {
            return;
        };

        total.count(&usage);
        if !query.by.is_empty() {
            let key = RowKey {
                day: wants(Facet::Day).then(|| now.time_zone().to_datetime(at).date().to_string()),
                agent: entry.agent.filter(|_| wants(Facet::Agent)),
                model: wants(Facet::Model).then_some(entry.model),
                session_id: entry.session_id.filter(|_| wants(Facet::Session)),
            };
            rows.entry(key).or_default().count(&usage);
        }
    })?;
    let rows = rows.into_iter().map(|(key, spent)| Row { key, spent }).collect();
    Ok(Report { rows, total, today: now.date().to_string(), caps: caps_today(book, settings)? })
}

fn since(query: &Query, now: &ZonedDateTime) -> Result<i64> {
    let first_day = match query.days {
        Some(0) => return Err(Error::new(Code::BadPayload, "`days` counts today, so it is at least 1")),
        Some(days) => {
            let day = now.checked_sub(i32::from(days - 1).days()).and_then(|day| day.start_of_day());
            day.map_err(Error::failed)?.timestamp().as_millisecond()
        }
        None => 0,
    };
    // A session's id says when it began, which spares reading what came before. A minute allows for the clock.
    let began = query.session_id.as_ref().and_then(|id| id.uuid()?.get_timestamp());
    Ok(first_day.max(began.map_or(0, |began| (began.to_unix().0 as i64 - 60) * 1000)))
}

fn caps_today(book: &Book, settings: &Spend) -> Result<Vec<Cap>> {
    if settings.day_cap.or(settings.agent_day_cap).is_none() && settings.agent_day_caps.is_empty() {
        return Ok(Vec::new());
    }
    let named =
        settings.agent_day_caps.keys().map(|name| format!("agents.{name}")).chain([agents::MOUNT.into()]);
    book.with_tally(|tally| {
        let agents: BTreeSet<_> =
            named.filter_map(|name| Mount::parse(&name).ok()).chain(tally.agents().cloned()).collect();
        let of_agents = agents.iter().filter_map(|agent| caps::of_agent(settings, agent));
        let caps = caps::overall(settings).into_iter().chain(of_agents);
        caps.map(|cap| Cap { spent: tally.spent(cap.agent.as_ref()), ..cap }).collect()
    })
}
