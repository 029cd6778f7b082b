//! Reads and edits TOML text. Keys match in any letter case; comments, order and line ends are kept.

use std::ops::Range;

use mountbus_runtime::Error;
use serde::{Deserialize, Serialize, de::IntoDeserializer};
use serde_json::Value;
use toml_edit::{Document, Item, Table, TableLike, ser::ValueSerializer};

use super::{
    Sources, bad_config,
    layers::{Layer, Leaf, Origin, canonical, flatten},
};

const BYTE_ORDER_MARK: &str = "\u{feff}";

/// What is wrong with the text. It never quotes the line, which may hold a key.
pub struct Problem {
    pub line: usize,
    message: String,
}

impl Problem {
    pub fn at(&self, origin: &Origin, sources: &Sources) -> Error {
        bad_config(format_args!("{}: {}", origin.describe(sources), self.message))
    }

    pub fn in_file(&self, sources: &Sources) -> Error {
        match self.line {
            0 => bad_config(&self.message),
            line => self.at(&Origin::File { line }, sources),
        }
    }

    fn in_change(message: impl ToString) -> Self {
        Self { line: 0, message: message.to_string() }
    }
}

fn line_of(text: &str, span: Option<Range<usize>>) -> usize {
    1 + text.bytes().take(span.map_or(0, |span| span.start)).filter(|&byte| byte == b'\n').count()
}

fn parse(text: &str) -> Result<Document<&str>, Problem> {
    Document::parse(text).map_err(|cause| {
        let line = line_of(text, cause.span());
        let pasted = text.split('\n').nth(line - 1).and_then(paste_mark).unwrap_or_default();
        Problem { line, message: format!("{}{pasted}", cause.message().trim()) }
    })
}

/// What copying from a page or a document leaves in a line, and is hard to see there.
fn paste_mark(line: &str) -> Option<&'static str> {
    if line.trim_start_matches(BYTE_ORDER_MARK).starts_with("```") {
        Some("; remove the lines of ``` around the settings")
    } else if line.contains(|c: char| !c.is_ascii() && c.is_whitespace() || c == '\u{200b}') {
        Some("; the line has a no-break or invisible space, so type it again")
    } else {
        line.contains(['“', '”', '‘', '’'])
            .then_some("; the line has curly quotes, and TOML takes straight ones")
    }
}

pub fn read(text: &str, origin: fn(usize) -> Origin) -> Result<Layer, Problem> {
    // A text of several lines is the same whatever the file's line ends.
    let text = &text.replace("\r\n", "\n");
    let document = parse(text)?;
    let mut layer = Layer::new();
    let mut tables: Vec<(String, &dyn TableLike)> = vec![(String::new(), document.as_table())];
    while let Some((prefix, table)) = tables.pop() {
        for (name, item) in table.iter() {
            let line = line_of(text, table.key(name).and_then(toml_edit::Key::span));
            let key = canonical(&format!("{prefix}{name}"));
            let refuse = |why: &str| Problem { line, message: format!("`{key}` {why}") };
            if name.is_empty() || name.contains(['.', '/']) {
                return Err(refuse("cannot be a name: a name is not empty, and holds no dot or slash"));
            }
            if let Some(table) = item.as_table_like() {
                // An agent needs no setting but its name.
                if table.is_empty() && prefix == "agents." {
                    layer.insert(key.clone(), Leaf { value: serde_json::json!({}), origin: origin(line) });
                }
                tables.push((format!("{key}."), table));
                continue;
            }
            let value = item
                .clone()
                .into_value()
                .ok()
                .and_then(|value| Value::deserialize(value.into_deserializer()).ok());
            let value = value.ok_or_else(|| refuse("must be a table, a list or a plain value"))?;
            if layer.insert(key.clone(), Leaf { value, origin: origin(line) }).is_some() {
                return Err(refuse("is set twice, in different letter cases"));
            }
        }
    }
    Ok(layer)
}

/// A table is merged into the one that is there. Null removes the key.
pub fn set(text: &str, key: &str, value: &Value) -> Result<String, Problem> {
    let mut document = parse(text)?.into_mut();
    // Comments in a file that has no keys yet would otherwise end up below the first one.
    let heading = if document.is_empty() {
        document.trailing().as_str().unwrap_or_default().to_owned()
    } else {
        String::new()
    };
    if !heading.is_empty() {
        document.set_trailing("");
    }
    for (key, value) in flatten(key, value) {
        let segments: Vec<_> = key.split('.').collect();
        if segments.len() > 8 || segments.contains(&"") {
            return Err(Problem::in_change("a key is a dotted name, such as `providers.work.base_url`"));
        }
        set_in(document.as_table_mut(), "", &segments, value)?;
    }
    let gap = if heading.is_empty() || heading.ends_with('\n') { "" } else { "\n" };
    let edited = format!("{heading}{gap}{document}");
    let edited =
        if text.contains("\r\n") { edited.replace("\r\n", "\n").replace('\n', "\r\n") } else { edited };
    let mark = if text.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK } else { "" };
    Ok(format!("{mark}{}", edited.trim_start_matches(BYTE_ORDER_MARK)))
}

fn set_in(table: &mut dyn TableLike, path: &str, segments: &[&str], value: &Value) -> Result<(), Problem> {
    let [wanted, rest @ ..] = segments else { return Ok(()) };
    let key = |name: &str| canonical(&format!("{path}.{name}"));
    let name =
        table.iter().map(|(name, _)| name).find(|name| key(name) == key(wanted)).unwrap_or(wanted).to_owned();
    if value.is_null() && (rest.is_empty() || !table.contains_key(&name)) {
        table.remove(&name);
        return Ok(());
    }
    let item = table.entry(&name).or_insert_with(|| {
        let mut table = Table::new();
        table.set_implicit(true);
        Item::Table(table)
    });
    if rest.is_empty() {
        let mut value = value.serialize(ValueSerializer::new()).map_err(Problem::in_change)?;
        if let Some(old) = item.as_value() {
            *value.decor_mut() = old.decor().clone();
        }
        *item = Item::Value(value);
        return Ok(());
    }
    let inner = item
        .as_table_like_mut()
        .ok_or_else(|| Problem::in_change(format_args!("`{name}` is a value, not a table")))?;
    set_in(inner, &key(wanted), rest, value)
}
