//! An author's actor without its type, so that one [`Host`](super::Host) serves them all.

use std::rc::Rc;

use futures::future::{LocalBoxFuture, ready};
use mountbus_protocol::Result;

use crate::{
    Actor, Call,
    class::Handler,
    packet::{Output, Packet},
};

type Running<'a> = LocalBoxFuture<'a, Result<Output>>;

/// The op's spec says which of the four methods runs it.
pub(crate) trait Hosted {
    fn call(&self, op: u16, input: Packet, call: Option<Call>) -> Result<Output>;
    fn call_mut(&mut self, op: u16, input: Packet, call: Option<Call>) -> Result<Output>;
    fn begin(&self, op: u16, input: Packet, call: Option<Call>) -> Running<'_>;
    fn begin_mut(&mut self, op: u16, input: Packet, call: Option<Call>) -> Running<'_>;
    fn on_stop(&mut self) -> LocalBoxFuture<'_, ()>;
}

impl<A: Actor> Hosted for A {
    fn call(&self, op: u16, input: Packet, call: Option<Call>) -> Result<Output> {
        let Handler::Ref(handle) = A::HANDLERS[usize::from(op)] else { unreachable!() };
        handle(self, input, call)
    }

    fn call_mut(&mut self, op: u16, input: Packet, call: Option<Call>) -> Result<Output> {
        let Handler::Mut(handle) = A::HANDLERS[usize::from(op)] else { unreachable!() };
        handle(self, input, call)
    }

    fn begin(&self, op: u16, input: Packet, call: Option<Call>) -> Running<'_> {
        let Handler::AsyncRef(handle) = A::HANDLERS[usize::from(op)] else { unreachable!() };
        handle(self, input, call)
    }

    fn begin_mut(&mut self, op: u16, input: Packet, call: Option<Call>) -> Running<'_> {
        let Handler::AsyncMut(handle) = A::HANDLERS[usize::from(op)] else { unreachable!() };
        handle(self, input, call)
    }

    fn on_stop(&mut self) -> LocalBoxFuture<'_, ()> {
        A::ON_STOP.map_or_else(|| Box::pin(ready(())) as _, |hook| hook(self))
    }
}

pub(super) fn alone(actor: &mut Rc<dyn Hosted>) -> &mut dyn Hosted {
    Rc::get_mut(actor).expect("an exclusive op is admitted only when no other holds the actor")
}
