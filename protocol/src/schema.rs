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
    ops::define(&mut generator);
    define!(Activity, Error);
    define!(access::NewToken, access::CreatedToken, access::Tokens, access::RevokeToken);
    define!(builtin::Pong, builtin::Introspection, builtin::Snapshot, builtin::Select, builtin::Cancelled);
    define!(agents::Prompt, agents::Ack, agents::Resume);
    define!(config::Get, config::Set, config::Changed, config::Listing);
    define!(
        inference::Completion,
        inference::Chosen,
        inference::CheckModel,
        inference::ModelStatus,
        inference::Models
    );
    define!(local::Catalogue, local::Wanted, local::Plan, local::Pull, local::Progress);
    define!(local::Add, local::Remove, local::Removed, local::Change);
    define!(mcp::Overview, mcp::BeginLogin, mcp::LoginPage, mcp::FinishLogin);
    define!(memory::Save, memory::Named, memory::Get, memory::List, memory::Notes, memory::Export);
    define!(memory::Recall, memory::Recollection, memory::Propose, memory::Proposal);
    define!(memory::Depth, memory::Status, memory::Change);
    define!(mounts::List, mounts::Page, mounts::Change);
    define!(sessions::Read, sessions::Transcript, sessions::List, sessions::Page, sessions::Change);
    define!(
        sessions::Rename,
        sessions::Fork,
        sessions::Named,
        sessions::Deleted,
        sessions::Export,
        sessions::Exported
    );
    define!(
        sessions::Branches,
        sessions::Close,
        sessions::Unread,
        sessions::Search,
        sessions::Hits,
        sessions::Import
    );
    define!(crate::roster::Profile);
    define!(mounts::Children, mounts::Level, mounts::Frames, mounts::RecentFrames);
    define!(picker::Offers, picker::Connect, picker::Connected, picker::Disconnect);
    define!(remote::Offer);
    define!(cluster::Status, cluster::Forget);
    define!(usage::Query, usage::Report);
    define!(terminal::Pane, terminal::Look, terminal::Typing, terminal::View);
    define!(browsers::Invitation, browsers::SignedOut);
    define!(approvals::Waiting, approvals::Grants, approvals::Revoke, approvals::Change);
    define!(approvals::ReadAudit, approvals::Audit);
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
