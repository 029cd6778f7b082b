use super::*;

async fn fitted(chat: &Chat, schema: Value) -> Value {
    let mut completion = after_hi(&[]);
    completion["tools"][0]["parameters"] = schema;
    accepted(chat, completion).await["tools"][0]["function"]["parameters"].take()
}

#[tokio::test]
async fn a_schema_keeps_its_meaning_in_keywords_that_every_provider_knows() {
    let chat = Chat::start().await;
    let text = json!({"type": "string"});
    let node = json!({"type": "object", "properties": {"next": {"$ref": "#/$defs/node"}}});
    for (given, expected) in [
        (
            json!({"$ref": "#/$defs/text", "description": "Whose."}),
            json!({"type": "string", "description": "Whose."}),
        ),
        (json!({"allOf": [{"$ref": "#/$defs/text"}]}), text.clone()),
        (
            json!({"$ref": "#/$defs/node"}),
            json!({"type": "object", "properties": {"next": {"type": "object"}}}),
        ),
        (json!({"$ref": "#/nowhere"}), json!({})),
        (json!({"type": ["array", "null"]}), json!({"type": ["array", "null"], "items": {}})),
        (json!({"type": "array", "items": [text]}), json!({"type": "array", "items": {"anyOf": [text]}})),
        (json!(true), json!({})),
        (json!({"oneOf": [{"const": 1}, true]}), json!({"anyOf": [{"enum": [1]}, {}]})),
        (
            json!({"type": "integer", "format": "uint64", "minimum": 0, "required": true}),
            json!({"type": "integer", "minimum": 0}),
        ),
    ] {
        let schema =
            json!({"$defs": {"text": text, "node": node}, "properties": {"type": given, "never": false}});
        assert_eq!(fitted(&chat, schema).await, json!({"type": "object", "properties": {"type": expected}}));
    }
}

#[tokio::test]
async fn alternatives_at_the_top_become_one_object() {
    let chat = Chat::start().await;
    let variant =
        |kind: &str| json!({"properties": {"kind": {"const": kind}, kind: {}}, "required": ["kind", kind]});
    assert_eq!(
        fitted(&chat, json!({"oneOf": [variant("a"), variant("b")]})).await,
        json!({"type": "object", "properties": {"kind": {"enum": ["a", "b"]}, "a": {}, "b": {}}, "required": ["kind"]})
    );
    for nothing in [json!(null), json!(true), json!({"type": "null"})] {
        assert_eq!(fitted(&chat, nothing).await, json!({"type": "object", "properties": {}}));
    }
}

#[tokio::test]
async fn references_that_double_at_each_level_stay_small() {
    let level = |depth: u32| {
        let next = json!({"$ref": format!("#/$defs/{}", depth + 1)});
        (depth.to_string(), json!({"type": "object", "properties": {"a": next, "b": next}}))
    };
    let schema = json!({"$ref": "#/$defs/0", "$defs": (0..60).map(level).collect::<Value>()});
    assert!(fitted(&Chat::start().await, schema).await.to_string().len() < 20_000);
}
