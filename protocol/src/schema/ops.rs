//! Which payload goes with which op of the system mounts. The clients' typed calls are generated from this.

use schemars::{JsonSchema, SchemaGenerator};
use serde_json::{Map, Value, json};

use crate::*;

/// Adds `BuiltinOps`, by op, and `SystemOps`, by mount and then by op.
pub fn define(generator: &mut SchemaGenerator) {
    let mut system = Map::new();
    macro_rules! table {
        ($($mount:expr => [$($call:expr),*] $(streams [$($stream:expr),*])? $(events $event:ty)?;)*) => {$(
            let ops = [
                $(call(generator, $call),)*
                $($(stream(generator, $stream),)*)?
                $(stream::<(), (), $event>(generator, Op::new(builtin::SUBSCRIBE)),)?
            ];
            system.insert($mount.into(), record(ops));
        )*};
    }
    table! {
        access::MOUNT => [access::CREATE, access::LIST, access::REVOKE];
        agents::MOUNT => [access::CANCEL_TURNS];
        approvals::MOUNT => [approvals::ANSWER, approvals::WAITING, approvals::GRANTS, approvals::REVOKE, approvals::AUDIT]
            events approvals::Change;
        browsers::MOUNT => [browsers::INVITE, browsers::SIGN_OUT];
        cluster::MOUNT => [cluster::STATUS, cluster::FORGET];
        config::MOUNT => [config::GET, config::SET, config::LIST] events config::Changed;
        health::MOUNT => [health::STATUS, health::METRICS];
        identity::MOUNT => [identity::GET, identity::PRESETS, identity::SET, identity::SKIP, identity::RESET, identity::GREET]
            events identity::Standing;
        inbox::MOUNT => [inbox::RAISE, inbox::LIST, inbox::ACKNOWLEDGE, inbox::POST] events inbox::Change;
        inference::MOUNT => [
            inference::STATUS, inference::MODELS, picker::CHOOSE, picker::OFFERS, picker::CONNECT, picker::DISCONNECT,
            usage::USAGE
        ] streams [inference::COMPLETE];
        local::MOUNT => [local::CATALOGUE, local::PLAN, local::ADD, local::REMOVE] streams [local::PULL]
            events local::Change;
        memory::MOUNT => [
            memory::SAVE, memory::DELETE, memory::GET, memory::LIST, memory::RECALL, memory::PROPOSE, memory::EXPORT,
            memory::STATUS, memory::SET_DEPTH
        ] events memory::Change;
        mounts::MOUNT => [mounts::LIST, mounts::CHILDREN, mounts::FRAMES] events mounts::Change;
        projects::MOUNT => [
            projects::LIST, projects::GET, projects::CREATE, projects::INSTRUCT, projects::SWITCH, projects::ARCHIVE,
            projects::PAUSE, projects::BIND
        ] events projects::Change;
        roster::MOUNT => [roster::LIST];
        runs::MOUNT => [
            runs::TASKS, runs::START, runs::PROGRESS, runs::LIST, runs::CONTROL, runs::GATES, runs::NOTE, runs::DECIDE
        ] events runs::Change;
        plans::MOUNT => [
            plans::DEFINITIONS, plans::CHANGE, plans::PROPOSE, plans::GET, plans::LIST, plans::EDIT, plans::APPROVE,
            plans::REJECT
        ]
            events plans::NamedPlan;
        sessions::MOUNT => [
            sessions::TRANSCRIPT, sessions::LIST, sessions::RENAME, sessions::FORK, sessions::BRANCHES, sessions::CLOSE,
            sessions::DELETE, sessions::MARK_READ, sessions::UNREAD, sessions::SEARCH, sessions::IMPORT, sessions::EXPORT
        ] events sessions::Change;
        topics::MOUNT => [topics::LIST, topics::MOVE, topics::SEARCH, topics::FETCH];
        mcp::SOURCES => [mcp::REFRESH];
        terminal::MOUNT => [terminal::WATCH, terminal::READ, terminal::TYPE];
    }
    let builtin = [
        call(generator, builtin::PING),
        call(generator, builtin::INTROSPECT),
        call(generator, builtin::SNAPSHOT),
        call(generator, builtin::CANCEL),
    ];
    generator.definitions_mut().insert("BuiltinOps".into(), record(builtin));
    generator.definitions_mut().insert("SystemOps".into(), record(system));
}

fn call<Input: JsonSchema, Reply: JsonSchema>(
    generator: &mut SchemaGenerator,
    op: Op<Input, Reply>,
) -> (String, Value) {
    (op.name.into(), record([part::<Input>(generator, "input"), part::<Reply>(generator, "output")]))
}

fn stream<Input: JsonSchema, Ack: JsonSchema, Item: JsonSchema>(
    generator: &mut SchemaGenerator,
    op: StreamOp<Input, Ack, Item>,
) -> (String, Value) {
    let parts =
        [part::<Input>(generator, "input"), part::<Ack>(generator, "ack"), part::<Item>(generator, "item")];
    (op.name.into(), record(parts))
}

fn part<T: JsonSchema>(generator: &mut SchemaGenerator, name: &str) -> (String, Value) {
    (name.into(), generator.subschema_for::<T>().into())
}

/// The schema of an object that has all of these fields.
fn record(fields: impl IntoIterator<Item = (String, Value)>) -> Value {
    let fields = Map::from_iter(fields);
    json!({"type": "object", "required": fields.keys().collect::<Vec<_>>(), "properties": fields})
}
