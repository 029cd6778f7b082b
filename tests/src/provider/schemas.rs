//! What one hosted provider or another refuses in a tool's schema.

use serde_json::Value;

use super::rules::list;

pub fn check(schema: &Value) -> Result<(), String> {
    if schema["type"] != "object" || !schema["properties"].is_object() {
        return Err("the top must be an object, with properties".into());
    }
    match ["anyOf", "oneOf", "allOf", "enum", "not"].iter().find(|keyword| schema.get(keyword).is_some()) {
        Some(keyword) => Err(format!("{keyword} is not allowed at the top")),
        None => check_part(schema),
    }
}

fn check_part(schema: &Value) -> Result<(), String> {
    let keywords = schema.as_object().ok_or_else(|| format!("{schema} is not an object"))?;
    if let Some(keyword) = keywords.keys().find(|keyword| keyword.starts_with('$')) {
        return Err(format!("{keyword} is not known"));
    }
    if (schema["type"] == "array" || list(&schema["type"]).contains(&"array".into()))
        && !keywords.contains_key("items")
    {
        return Err("an array is missing items".into());
    }
    let properties = schema["properties"].as_object().into_iter().flat_map(|properties| properties.values());
    let options = ["anyOf", "oneOf", "allOf"].into_iter().flat_map(|keyword| list(&schema[keyword]));
    properties.chain(options).chain(schema.get("items")).try_for_each(check_part)
}
