//! A field that is left out when it is empty is never null, but its derived schema says that it may be.

use serde_json::Value;

/// Takes null out of each field of `read` that `written`, the same schema as it is serialised, does not require.
pub fn drop_nulls(read: &mut Value, written: &Value) {
    match read {
        Value::Array(items) => {
            items.iter_mut().enumerate().for_each(|(index, item)| drop_nulls(item, &written[index]));
        }
        Value::Object(schema) => {
            let is_always_written =
                |name: &str| written["required"].as_array().is_some_and(|all| all.contains(&name.into()));
            for (name, field) in
                schema.get_mut("properties").and_then(Value::as_object_mut).into_iter().flatten()
            {
                if !is_always_written(name) && written["properties"].get(name).is_some() {
                    drop_null(field);
                }
            }
            schema.iter_mut().for_each(|(key, part)| drop_nulls(part, &written[key]));
        }
        _ => {}
    }
}

fn drop_null(field: &mut Value) {
    let Some(field) = field.as_object_mut() else { return };
    if let Some([kind, null]) = field.get("type").and_then(Value::as_array).map(Vec::as_slice)
        && null == "null"
    {
        let kind = kind.clone();
        field.insert("type".into(), kind);
    } else if let Some([Value::Object(some), null]) =
        field.get("anyOf").and_then(Value::as_array).map(Vec::as_slice)
        && null["type"] == "null"
    {
        let some = some.clone();
        field.shift_remove("anyOf");
        field.extend(some);
    }
}
