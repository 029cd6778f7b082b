//! What the runtime knows of an actor's type. `#[actor]` fills these in.

use std::time::Duration;

use futures::future::LocalBoxFuture;
use mountbus_protocol::{Effect, Result, builtin::OpDescription};
use schemars::{JsonSchema, Schema, generate::SchemaSettings};
use serde::Serialize;

use crate::{
    Call, Streamed,
    access::Access,
    declared::Resolved,
    packet::{Output, Packet},
};

/// A type that can be mounted. [`actor`](crate::actor) implements it.
pub trait Actor: Sized + 'static {
    #[doc(hidden)]
    const CLASS: &'static Class;
    /// One for each of the class's ops, in the same order.
    #[doc(hidden)]
    const HANDLERS: &'static [Handler<Self>];
    #[doc(hidden)]
    const ON_STOP: Option<StopHook<Self>>;
}

pub struct Class {
    pub name: &'static str,
    pub description: &'static str,
    pub ops: &'static [OpSpec],
}

pub struct OpSpec {
    pub name: &'static str,
    pub description: &'static str,
    pub effect: Effect,
    pub people_only: bool,
    pub access: Access,
    pub deadline: Duration,
    pub exclusive: bool,
    pub awaits: bool,
    pub takes_call: bool,
    /// An internal op has none.
    pub schemas: Option<fn() -> Schemas>,
}

pub struct Schemas {
    input: Schema,
    output: Schema,
    item: Option<Schema>,
}

pub enum Handler<A> {
    Ref(fn(&A, Packet, Option<Call>) -> Result<Output>),
    Mut(fn(&mut A, Packet, Option<Call>) -> Result<Output>),
    AsyncRef(fn(&A, Packet, Option<Call>) -> LocalBoxFuture<'_, Result<Output>>),
    AsyncMut(fn(&mut A, Packet, Option<Call>) -> LocalBoxFuture<'_, Result<Output>>),
}

pub type StopHook<A> = fn(&mut A) -> LocalBoxFuture<'_, ()>;

impl Class {
    pub(crate) fn op(&self, name: &str) -> Option<Resolved> {
        self.own_ops().find(|op| op.spec.name == name)
    }

    pub(crate) fn own_ops(&self) -> impl Iterator<Item = Resolved> + use<> {
        self.ops.iter().zip(0..).map(|(spec, index)| Resolved { index, spec, declared: None })
    }
}

impl OpSpec {
    pub(crate) fn describe(&self) -> Option<OpDescription> {
        let Schemas { input, output, item } = self.schemas?();
        Some(OpDescription {
            name: self.name.into(),
            description: self.description.into(),
            effect: self.effect,
            people_only: self.people_only,
            input_schema: input,
            output_schema: output,
            item_schema: item,
        })
    }

    pub(crate) fn is_internal(&self) -> bool {
        self.schemas.is_none()
    }
}

#[derive(JsonSchema)]
pub struct NoPayload {}

/// What an op may return.
#[diagnostic::on_unimplemented(note = "an op's reply must be `Serialize + Send + 'static`, or a `Streamed`")]
pub trait Reply {
    fn into_output(self) -> Output;
}

impl<T: Serialize + Send + 'static> Reply for T {
    fn into_output(self) -> Output {
        Output::Value(Packet::new(self))
    }
}

impl<A: Serialize + Send + 'static, T: Serialize + Send + 'static> Reply for Streamed<A, T> {
    fn into_output(self) -> Output {
        Output::Stream(Box::new(self))
    }
}

#[diagnostic::on_unimplemented(note = "derive `schemars::JsonSchema` for an op's reply")]
pub trait Described {
    fn output_and_item() -> (Schema, Option<Schema>);
}

impl<T: JsonSchema> Described for T {
    fn output_and_item() -> (Schema, Option<Schema>) {
        (written::<T>(), None)
    }
}

impl<A: JsonSchema, T: JsonSchema> Described for Streamed<A, T> {
    fn output_and_item() -> (Schema, Option<Schema>) {
        (written::<A>(), Some(written::<T>()))
    }
}

pub(crate) fn written<T: JsonSchema>() -> Schema {
    SchemaSettings::default().for_serialize().into_generator().into_root_schema_for::<T>()
}

pub fn schemas<A, I: JsonSchema, O: Described>(
    _: impl AsyncFnOnce(&mut A, I, Option<Call>) -> Result<O>,
) -> Schemas {
    let (output, item) = O::output_and_item();
    Schemas { input: schemars::schema_for!(I), output, item }
}
