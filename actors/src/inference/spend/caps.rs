//! Decides whether a call fits under the day's caps.

use mountbus_protocol::{
    Mount,
    usage::{Cap, Dollars},
};
use mountbus_runtime::{Code, Error};

use super::tally::Tally;
use crate::config::{Amount, Spend};

/// A reply with less room than this would be of no use.
const FEWEST_OUTPUT_TOKENS: u32 = 256;

pub enum Verdict {
    /// It fits if the model writes no more than this.
    Fits(u32),
    /// It depends on what the running calls turn out to cost.
    Wait,
    Refused(Error),
}

/// The caps on a call by this agent. Their `spent` is not filled in.
pub fn on(settings: &Spend, agent: Option<&Mount>) -> Vec<Cap> {
    overall(settings).into_iter().chain(agent.and_then(|agent| of_agent(settings, agent))).collect()
}

pub fn overall(settings: &Spend) -> Option<Cap> {
    settings.day_cap.map(|limit| cap(None, "spend.day_cap".into(), limit))
}

pub fn of_agent(settings: &Spend, agent: &Mount) -> Option<Cap> {
    match agent.strip_prefix("agents.").and_then(|name| settings.agent_day_caps.get_key_value(name)) {
        Some((name, &limit)) => Some(cap(Some(agent), format!("spend.agent_day_caps.{name}"), limit)),
        None => settings.agent_day_cap.map(|limit| cap(Some(agent), "spend.agent_day_cap".into(), limit)),
    }
}

fn cap(agent: Option<&Mount>, setting: String, Amount(limit): Amount) -> Cap {
    Cap { agent: agent.cloned(), setting, limit, spent: Dollars::ZERO }
}

/// `worst` is the most that the call can cost, given how many tokens the model may write.
pub fn judge(caps: &[Cap], tally: &Tally, wanted: u32, worst: impl Fn(u32) -> Dollars) -> Verdict {
    let room = |cap: &Cap| cap.limit - tally.spent(cap.agent.as_ref());
    let unreserved = caps.iter().map(|cap| room(cap) - tally.reserved(cap.agent.as_ref())).min();
    let (Some(unreserved), Some(tightest)) = (unreserved, caps.iter().min_by_key(|cap| room(cap))) else {
        return Verdict::Fits(wanted);
    };
    if worst(wanted) <= unreserved {
        return Verdict::Fits(wanted);
    }
    let (mut fits, mut too_many) = (wanted.min(FEWEST_OUTPUT_TOKENS), wanted);
    if worst(fits) > room(tightest) {
        return Verdict::Refused(reached(tightest, tally.spent(tightest.agent.as_ref()), worst(fits)));
    }
    if unreserved < room(tightest) {
        return Verdict::Wait;
    }
    while too_many - fits > 1 {
        let middle = fits.midpoint(too_many);
        *(if worst(middle) <= unreserved { &mut fits } else { &mut too_many }) = middle;
    }
    Verdict::Fits(fits)
}

fn reached(Cap { agent, setting, limit, .. }: &Cap, spent: Dollars, needed: Dollars) -> Error {
    let whose = agent.as_ref().map(|agent| format!(" for {agent}")).unwrap_or_default();
    Error::new(
        Code::CapReached,
        format_args!(
            "the day's spend cap of {limit}{whose} is reached: {spent} is spent, and even a short reply could cost \
            {needed}; wait until midnight, use a free model, or raise it with `mountbus config set {setting} DOLLARS`"
        ),
    )
}

pub fn unpriced(model: &str) -> Error {
    Error::new(
        Code::PriceUnknown,
        format_args!(
            "the price of {model:.200} is unknown, so a spend cap cannot hold it; give its price in the setting \
            `spend.prices`, use another model, or remove the cap"
        ),
    )
}
