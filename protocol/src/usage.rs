//! What models have been used for, and what that cost. The op is `system.inference`'s.

use std::{fmt, iter::Sum, ops};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Mount, Op, SessionId, Usage};

pub const USAGE: Op<Query, Report> = Op::new("usage.get");

/// US dollars. It counts billionths, so that sums are exact.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "f64", into = "f64")]
pub struct Dollars(u64);

impl Dollars {
    pub const ZERO: Self = Self(0);
    const UNITS: f64 = 1e9;
}

impl TryFrom<f64> for Dollars {
    type Error = String;

    fn try_from(dollars: f64) -> Result<Self, String> {
        if dollars.is_finite() && dollars >= 0.0 {
            Ok(Self((dollars * Self::UNITS).round() as u64))
        } else {
            Err(format!("{dollars} is not an amount of dollars"))
        }
    }
}

impl From<Dollars> for f64 {
    fn from(Dollars(units): Dollars) -> Self {
        units as f64 / Dollars::UNITS
    }
}

impl ops::Add for Dollars {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

/// It stops at zero.
impl ops::Sub for Dollars {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(self.0.saturating_sub(other.0))
    }
}

impl Sum for Dollars {
    fn sum<I: Iterator<Item = Self>>(amounts: I) -> Self {
        amounts.fold(Self::ZERO, ops::Add::add)
    }
}

/// `$12.30`, or `$0.0042` below a dollar. Only nothing at all reads as zero.
impl fmt::Display for Dollars {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match f64::from(*self) {
            dollars if dollars >= 1.0 || self.0.is_multiple_of(10_000_000) => write!(f, "${dollars:.2}"),
            0.0001.. => write!(f, "${:.4}", f64::from(*self)),
            _ => f.write_str("<$0.0001"),
        }
    }
}

/// The caller's own calls.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[schemars(rename = "UsageQuery")]
pub struct Query {
    /// How many days to look back, with today. Without it, all of them.
    pub days: Option<u16>,
    pub session_id: Option<SessionId>,
    /// What tells the rows apart. Without it, there is only the total.
    pub by: Vec<Facet>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Facet {
    Day,
    Agent,
    Model,
    Session,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "UsageReport")]
pub struct Report {
    /// In the order of their keys.
    pub rows: Vec<Row>,
    pub total: Spent,
    /// As `2027-01-31`. Days are those of the server's time zone.
    pub today: String,
    pub caps: Vec<Cap>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "UsageRow")]
pub struct Row {
    #[serde(flatten)]
    pub key: RowKey,
    #[serde(flatten)]
    pub spent: Spent,
}

/// It has the facets that were asked for, where the calls had them.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RowKey {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub day: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agent: Option<Mount>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub session_id: Option<SessionId>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Spent {
    pub calls: u64,
    pub input_tokens: u64,
    pub output_tokens: u64,
    pub cached_tokens: u64,
    /// Of the calls whose price is known. It is absent if there are none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cost: Option<Dollars>,
    /// Calls whose price is unknown, and so is not in `cost`.
    pub unpriced_calls: u64,
    /// Calls for which the provider reported no usage, so that their tokens are estimates.
    pub estimated_calls: u64,
}

impl Spent {
    pub fn count(&mut self, call: &Usage) {
        self.calls += 1;
        self.input_tokens = self.input_tokens.saturating_add(call.input_tokens);
        self.output_tokens = self.output_tokens.saturating_add(call.output_tokens);
        self.cached_tokens = self.cached_tokens.saturating_add(call.cached_tokens);
        self.estimated_calls += u64::from(call.estimated);
        match call.cost {
            Some(cost) => self.cost = Some(self.cost.unwrap_or_default() + cost),
            None => self.unpriced_calls += 1,
        }
    }

    /// For a person: `$0.0042`, `~$0.0042` for an estimate, `free`, `unknown`, or `$1.20 + unknown`.
    pub fn describe_cost(&self) -> String {
        let about = if self.estimated_calls > 0 { "~" } else { "" };
        match (self.cost.filter(|&cost| cost > Dollars::ZERO), self.unpriced_calls) {
            (None, 0) => "free".into(),
            (None, _) => "unknown".into(),
            (Some(cost), 0) => format!("{about}{cost}"),
            (Some(cost), _) => format!("{about}{cost} + unknown"),
        }
    }
}

impl From<Usage> for Spent {
    fn from(call: Usage) -> Self {
        let mut spent = Self::default();
        spent.count(&call);
        spent
    }
}

/// A limit on one day's cost, for all users together.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Cap {
    /// Without it, all calls count.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agent: Option<Mount>,
    /// The key of the setting that it comes from.
    pub setting: String,
    pub limit: Dollars,
    /// Today.
    pub spent: Dollars,
}
