//! Replaces several tables of the settings at once.

use std::collections::BTreeMap;

use mountbus_protocol::{Op, config::Changed, plans::PlannedChange};
use mountbus_runtime::{Code, Error, Result};
use serde_json::Value;

use super::{
    Config, bad_config, edit,
    layers::{Resolved, flatten},
};

/// The settings as they were written, without defaults.
pub const WRITTEN: Op<(), Value> = Op::new("written");
/// Fails as [`REWRITE`] would, and writes nothing.
pub const CHECK_REWRITE: Op<Vec<PlannedChange>, ()> = Op::new("check_rewrite");
/// All of the changes or none, and none if a table is no longer as it was before.
pub const REWRITE: Op<Vec<PlannedChange>, Changed> = Op::new("rewrite");

pub fn table_at<'a>(settings: &'a Value, key: &str) -> &'a Value {
    key.split('.').fold(settings, |table, name| &table[name])
}

/// The values in a table, by their whole keys.
pub fn leaves<'a>(key: &str, table: &'a Value) -> BTreeMap<String, &'a Value> {
    flatten(key, table).into_iter().filter(|(_, value)| !value.is_null()).collect()
}

impl Config {
    /// The file's new text, and the settings that it gives.
    pub(super) fn rewritten(&self, changes: &[PlannedChange]) -> Result<(String, Resolved)> {
        if let Some(problem) = &self.problem {
            return Err(problem.clone());
        }
        let (mut text, written) = (self.text.clone()?, self.in_force.written());
        let is_at = |settings: &Value, key: &str, table: &Value| {
            leaves(key, table_at(settings, key)) == leaves(key, table)
        };
        // A crash may have come between writing them and saying so.
        if changes.iter().all(|change| is_at(&written, &change.key, &change.after)) {
            return Ok((text.clone(), self.resolve_change(&text)?));
        }
        for PlannedChange { key, before, after, .. } in changes {
            if !is_at(&written, key, before) {
                let message = format!(
                    "`{key}` has changed since the plan was made; nothing was applied. Edit the plan, or reject it"
                );
                return Err(Error::new(Code::Conflict, message));
            }
            // Only what differs is touched, so the comments on the rest stay.
            let (old, new) = (leaves(key, before), leaves(key, after));
            let gone =
                old.keys().filter(|leaf| !new.contains_key(*leaf)).chain(new.is_empty().then_some(key));
            let differing = new.iter().filter(|(leaf, value)| old.get(*leaf) != Some(value));
            for (leaf, value) in
                gone.map(|leaf| (leaf, &Value::Null)).chain(differing.map(|(leaf, value)| (leaf, *value)))
            {
                text = edit::set(&text, leaf, value).map_err(|problem| problem.in_file(&self.sources))?;
            }
        }
        let edited = self.resolve_change(&text)?;
        let written = edited.written();
        match changes.iter().find(|change| !is_at(&written, &change.key, &change.after)) {
            Some(PlannedChange { key, .. }) => Err(bad_config(format_args!(
                "part of `{key}` is set by the host program or the environment, and cannot be changed here"
            ))),
            None => Ok((text, edited)),
        }
    }
}
