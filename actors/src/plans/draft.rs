//! Turns edits into the changes that they come to.

use mountbus_protocol::{
    config,
    plans::{Edit, PlannedChange},
};
use mountbus_runtime::{Bus, Code, Error, Result};
use serde_json::{Value, json};
use similar::TextDiff;

use crate::config::rewrite::{CHECK_REWRITE, WRITTEN, leaves, table_at};

pub const TABLES: [&str; 4] = ["agents", "teams", "tasks", "grants"];
const MAX_EDITS: usize = 50;
const MAX_BYTES: usize = 256 << 10;
/// A name with dots stands for nested tables, so a short text could otherwise exhaust the stack or the memory.
const MAX_LEVELS: usize = 8;
const MAX_NAME_BYTES: usize = 512;

/// They have been checked against the settings in force.
pub async fn changes(edits: Vec<Edit>, bus: &Bus) -> Result<Vec<PlannedChange>> {
    if edits.len() > MAX_EDITS || json!(edits).to_string().len() > MAX_BYTES {
        let message = format_args!("a plan has at most {MAX_EDITS} changes and {} KiB", MAX_BYTES >> 10);
        return Err(Error::new(Code::TooLarge, message));
    }
    let before = bus.ask(config::MOUNT, WRITTEN, ()).await?;
    let (mut after, mut keys) = (before.clone(), Vec::new());
    for Edit { key, value } in edits {
        let key = key.trim().to_lowercase();
        let whole = whole_of(&key)?;
        if !fits(&key, &value, MAX_LEVELS) {
            let message = format_args!(
                "in `{key:.100}`, a name is longer than {MAX_NAME_BYTES} bytes, or a key has more than {MAX_LEVELS} parts"
            );
            return Err(Error::new(Code::TooLarge, message));
        }
        *place(&mut after, &key) = value;
        if !keys.contains(&whole) {
            keys.push(whole);
        }
    }
    let change = |key: String| {
        let [old, new] = [&before, &after].map(|settings| tidied(&key, table_at(settings, &key)));
        let diff = diff(&as_toml(&old)?, &as_toml(&new)?);
        Ok(PlannedChange {
            before: table_at(&old, &key).clone(),
            after: table_at(&new, &key).clone(),
            diff,
            key,
        })
    };
    let mut changes = keys.into_iter().map(change).collect::<Result<Vec<_>>>()?;
    changes.retain(|change| change.before != change.after);
    if changes.is_empty() {
        return Err(Error::new(
            Code::BadPayload,
            "that would change nothing; a new table needs at least one setting",
        ));
    }
    bus.ask(config::MOUNT, CHECK_REWRITE, changes.clone()).await?;
    Ok(changes)
}

/// The agent, team or task that a key is in.
fn whole_of(key: &str) -> Result<String> {
    match key.split('.').collect::<Vec<_>>()[..] {
        ["grants", ref rest @ ..] if rest.len() <= 2 => Ok("grants".into()),
        [table, name, ref rest @ ..] if TABLES.contains(&table) && rest.len() <= 2 => {
            Ok(format!("{table}.{name}"))
        }
        _ => Err(Error::new(
            Code::Forbidden,
            format_args!(
                "`{key:.100}` is not agents.NAME, teams.NAME, tasks.NAME or grants, nor a setting in one"
            ),
        )),
    }
}

fn fits(name: &str, value: &Value, levels: usize) -> bool {
    let Some(left) = levels.checked_sub(name.split('.').count()) else { return false };
    name.len() <= MAX_NAME_BYTES
        && value.as_object().into_iter().flatten().all(|(name, value)| fits(name, value, left))
}

fn place<'a>(settings: &'a mut Value, key: &str) -> &'a mut Value {
    key.split('.').fold(settings, |table, name| {
        if !table.is_object() {
            *table = json!({});
        }
        &mut table[name]
    })
}

/// Settings that hold only this table, in the order and the letter case in which they are read.
fn tidied(key: &str, table: &Value) -> Value {
    let mut settings = json!({});
    leaves(key, table).into_iter().for_each(|(leaf, value)| *place(&mut settings, &leaf) = value.clone());
    settings
}

fn as_toml(settings: &Value) -> Result<String> {
    let text = toml_edit::ser::to_string_pretty(settings).map_err(|cause| {
        Error::new(Code::BadPayload, format_args!("that cannot be written as TOML: {cause}"))
    })?;
    let shown = |c: char| {
        if c.is_ascii() || c.escape_debug().len() == 1 { c.into() } else { c.escape_unicode().to_string() }
    };
    Ok(text.chars().map(shown).collect())
}

fn diff(before: &str, after: &str) -> String {
    let diff = TextDiff::configure().timeout(std::time::Duration::from_millis(50)).diff_lines(before, after);
    diff.iter_all_changes().map(|line| format!("{}{line}", line.tag())).collect()
}
