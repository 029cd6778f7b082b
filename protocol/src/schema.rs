//! JSON Schemas of the protocol, generated from its types. An op's own are in its mount's `$introspect`.

mod absent;
mod ops;

use schemars::{Schema, SchemaGenerator, generate::SchemaSettings, json_schema};

use crate::*;

/// One document that accepts any frame, and whose `$defs` hold every payload.
pub fn document() -> Schema {
    let mut read = describe(SchemaGenerator::default()).to_value();
    absent::drop_nulls(&mut read, describe(SchemaSettings::default().for_serialize().into()).as_value());
    read.try_into().expect("it is still an object")
}

fn describe(mut generator: SchemaGenerator) -> Schema {
    let frames =
        [generator.subschema_for::<Request>(), generator.subschema_for::<AnswerFrame<serde_json::Value>>()];
    macro_rules! define {
        ($($payload:ty),*) => { $(generator.subschema_for::<$payload>();)* };
    }
    define!(Activity, Error);
    ops::define(&mut generator);
    // The payloads of ops that are in no table.
    define!(agents::Prompt, agents::Ack, agents::Resume, roster::Profile);
    define!(mcp::Overview, mcp::BeginLogin, mcp::LoginPage, mcp::FinishLogin);
    define!(remote::Offer);
    json_schema!({
        "$schema": generator.settings().meta_schema,
        "title": "mountbus frame",
        "anyOf": frames,
        "$defs": generator.take_definitions(true),
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_published_schema_is_current() {
        let generated = format!("{:#}\n", super::document().as_value());
        assert!(include_str!("../schema.json") == generated, "run scripts/generate");
    }
}
