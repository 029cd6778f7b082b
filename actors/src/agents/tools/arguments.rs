//! A tool's arguments are always an object. An op's payload may be any JSON, and then goes in the field `value`.

use mountbus_protocol::builtin::OpDescription;
use mountbus_runtime::{Code, Error, Result};
use serde_json::{Map, Value, json};

const MAX_COMPLAINTS: usize = 5;

fn takes_object(op: &OpDescription) -> bool {
    let schema = &op.input_schema;
    let narrows =
        ["enum", "const", "oneOf", "anyOf", "$ref"].iter().any(|keyword| schema.get(*keyword).is_some());
    schema.get("type").map_or(!narrows, |kind| kind == "object")
}

pub fn parameters(op: &OpDescription) -> Value {
    let mut schema = op.input_schema.as_object().cloned().unwrap_or_default();
    schema.retain(|keyword, _| !matches!(&**keyword, "$schema" | "title"));
    if !takes_object(op) {
        let definitions: Vec<_> = ["$defs", "definitions"]
            .iter()
            .filter_map(|keyword| schema.shift_remove_entry(*keyword))
            .collect();
        let field = [("properties".into(), json!({"value": schema})), ("required".into(), json!(["value"]))];
        schema = field.into_iter().chain(definitions).collect();
    }
    schema.insert("type".into(), "object".into());
    schema.entry("properties").or_insert_with(|| Map::new().into());
    schema.into()
}

pub fn payload(op: &OpDescription, arguments: &Value) -> Result<Value> {
    let payload = if takes_object(op) { arguments } else { arguments.get("value").unwrap_or(arguments) };
    check(op, payload).map(|()| payload.clone())
}

/// A schema that is itself faulty checks nothing, and leaves it to the op.
pub fn check(op: &OpDescription, payload: &Value) -> Result<()> {
    let Ok(schema) = jsonschema::validator_for(op.input_schema.as_value()) else { return Ok(()) };
    let complaints = schema.iter_errors(payload).take(MAX_COMPLAINTS).map(|error| {
        let (place, complaint) = (error.instance_path().to_string(), error.to_string());
        if place.is_empty() {
            format!("{complaint:.300}")
        } else {
            format!("at {place:.100}, {complaint:.300}")
        }
    });
    match complaints.collect::<Vec<_>>().join("; ") {
        complaints if complaints.is_empty() => Ok(()),
        complaints => Err(Error::new(
            Code::BadPayload,
            format_args!("the arguments do not fit `{}`, so it was not run: {complaints}", op.name),
        )),
    }
}
