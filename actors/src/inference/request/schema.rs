//! Rewrites a tool's JSON Schema within the part of the language that providers share. The result may allow more
//! than the original, against which the arguments are checked anyway.

use serde_json::{Map, Value, json};

type Object = Map<String, Value>;

/// References can nest so that a small schema stands for an enormous one.
const MAX_REFERENCES: usize = 256;
const MAX_DEPTH: usize = 32;
const TYPES: [&str; 7] = ["object", "array", "string", "number", "integer", "boolean", "null"];
const BOUNDS: [&str; 9] = [
    "minimum",
    "maximum",
    "exclusiveMinimum",
    "exclusiveMaximum",
    "multipleOf",
    "minLength",
    "maxLength",
    "minItems",
    "maxItems",
];

/// The schema of an object, with no references, no boolean schemas, and no alternatives at the top.
pub fn fit(schema: &Value) -> Value {
    let mut fitted = Fitting { root: schema, open: vec!["#"], references: 0 }.fit(schema, 0);
    flatten_alternatives(&mut fitted);
    fitted.retain(|keyword, _| {
        ["description", "properties", "required", "additionalProperties"].contains(&&**keyword)
    });
    fitted.insert("type".into(), "object".into());
    fitted.entry("properties").or_insert_with(|| json!({}));
    fitted.into()
}

/// Leaves of a fitted schema only one type for each value, with its description and its choices of text.
pub fn strip(schema: &mut Value) {
    let Value::Object(object) = schema else { return };
    flatten_alternatives(object);
    let kind = match object.get("type") {
        Some(Value::Array(kinds)) => kinds.iter().find(|kind| *kind != "null").cloned(),
        kind => kind.cloned(),
    };
    object.insert("type".into(), kind.unwrap_or_else(|| "string".into()));
    object.retain(|keyword, value| match &**keyword {
        "enum" => list(value).iter().all(Value::is_string),
        keyword => ["type", "description", "properties", "required", "items"].contains(&keyword),
    });
    object.get_mut("items").into_iter().for_each(strip);
    object
        .get_mut("properties")
        .and_then(Value::as_object_mut)
        .into_iter()
        .flat_map(Map::values_mut)
        .for_each(strip);
}

struct Fitting<'a> {
    root: &'a Value,
    /// The references that are being written out. One that is met again is recursive.
    open: Vec<&'a str>,
    references: usize,
}

impl<'a> Fitting<'a> {
    fn fit(&mut self, schema: &'a Value, depth: usize) -> Object {
        let mut fitted = Object::new();
        let Some(keywords) = schema.as_object().filter(|_| depth < MAX_DEPTH) else { return fitted };
        let mut inner = |schema: &'a Value| Value::from(self.fit(schema, depth + 1));
        for (keyword, value) in keywords {
            let (keyword, value) = match (&**keyword, value) {
                ("properties", Value::Object(properties)) => {
                    let allowed = properties.iter().filter(|(_, schema)| **schema != false);
                    ("properties", allowed.map(|(name, schema)| (name, inner(schema))).collect())
                }
                ("items" | "prefixItems", Value::Array(tuple)) if !tuple.is_empty() => {
                    ("items", json!({"anyOf": tuple.iter().map(&mut inner).collect::<Value>()}))
                }
                ("items" | "additionalProperties", Value::Object(_)) => (&**keyword, inner(value)),
                ("anyOf" | "oneOf", Value::Array(options)) if !options.is_empty() => {
                    ("anyOf", options.iter().map(&mut inner).collect())
                }
                ("const", _) => ("enum", json!([value])),
                (keyword, _) if is_plain(keyword, value) => (keyword, value.clone()),
                _ => continue,
            };
            fitted.insert(keyword.into(), value);
        }
        for part in list(&schema["allOf"]) {
            merge(&mut fitted, self.fit(part, depth + 1));
        }
        if let Some(reference) = schema["$ref"].as_str() {
            merge(&mut fitted, self.follow(reference, depth));
        }
        if fitted.get("type").is_some_and(|kind| kind == "array" || list(kind).contains(&"array".into())) {
            fitted.entry("items").or_insert_with(|| json!({}));
        }
        fitted
    }

    fn follow(&mut self, reference: &'a str, depth: usize) -> Object {
        let root = self.root;
        let Some(target) = reference.strip_prefix('#').and_then(|pointer| root.pointer(pointer)) else {
            return Object::new();
        };
        self.references += 1;
        if self.open.contains(&reference) || self.references > MAX_REFERENCES {
            return (target["type"] == "object")
                .then(|| ("type".into(), "object".into()))
                .into_iter()
                .collect();
        }
        self.open.push(reference);
        let fitted = self.fit(target, depth + 1);
        self.open.pop();
        fitted
    }
}

/// A well-formed keyword that holds no schema.
fn is_plain(keyword: &str, value: &Value) -> bool {
    let is_type = |kind: &Value| TYPES.iter().any(|known| kind == known);
    let is_list_of =
        |is_item: &dyn Fn(&Value) -> bool| !list(value).is_empty() && list(value).iter().all(is_item);
    match keyword {
        "type" => is_type(value) || is_list_of(&is_type),
        "required" => is_list_of(&Value::is_string),
        "enum" => is_list_of(&|_| true),
        "description" | "pattern" => value.is_string(),
        "format" => {
            ["date-time", "date", "time", "duration", "email", "uuid"].iter().any(|known| value == known)
        }
        "additionalProperties" => value.is_boolean(),
        "default" => !value.is_null(),
        _ => BOUNDS.contains(&keyword) && value.is_number(),
    }
}

/// Adds what `other` says, where `schema` is silent.
fn merge(schema: &mut Object, other: Object) {
    for (keyword, value) in other {
        match (schema.get_mut(&keyword), value) {
            (None, value) => _ = schema.insert(keyword, value),
            (Some(Value::Object(ours)), Value::Object(theirs)) => merge(ours, theirs),
            (Some(Value::Array(ours)), Value::Array(mut theirs)) => {
                theirs.retain(|item| !ours.contains(item));
                ours.extend(theirs);
            }
            _ => {}
        }
    }
}

/// Offers the properties of every alternative, and requires those that all of them do.
fn flatten_alternatives(schema: &mut Object) {
    let Some(Value::Array(mut options)) = schema.shift_remove("anyOf") else { return };
    options.retain(|option| option["type"] != "null");
    let mut required = options.first().map_or(&[][..], |first| list(&first["required"])).to_vec();
    required.retain(|name| options.iter().all(|option| list(&option["required"]).contains(name)));
    for option in options {
        if let Value::Object(mut option) = option {
            flatten_alternatives(&mut option);
            option.shift_remove("required");
            merge(schema, option);
        }
    }
    if !required.is_empty() {
        merge(schema, Object::from_iter([("required".into(), required.into())]));
    }
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}
