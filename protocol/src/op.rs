use std::marker::PhantomData;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::display::display_as_serialised;

/// What an op may do to the world.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Effect {
    Read,
    Write,
    Dangerous,
}

display_as_serialised!(Effect);

/// The name of an op, with the types of its payload and its reply. A plain `&str` converts into one.
pub struct Op<'a, Input, Reply> {
    pub name: &'a str,
    types: PhantomData<fn(Input) -> Reply>,
}

/// An op that answers with an `Ack` and then a stream of `Item`s.
pub type StreamOp<'a, Input, Ack, Item> = Op<'a, Input, fn(Ack) -> Item>;

impl<'a, Input, Reply> Op<'a, Input, Reply> {
    pub const fn new(name: &'a str) -> Self {
        Self { name, types: PhantomData }
    }
}

impl<'a, Input, Reply> From<&'a str> for Op<'a, Input, Reply> {
    fn from(name: &'a str) -> Self {
        Self::new(name)
    }
}
