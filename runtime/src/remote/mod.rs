//! Mounts that live elsewhere. Each has a *stand-in* here, an actor that passes its calls to a *peer*: the other end
//! of a link that carries frames both ways, as text, in order. Nothing here knows how they travel.

mod claim;
mod exchange;
mod frame;
mod link;
pub(crate) mod offering;
pub(crate) mod peer;
pub(crate) mod serving;
pub(crate) mod stand_in;
mod uplink;
pub(crate) mod watch;

pub(crate) use self::{exchange::Exchange, frame::Frame};
pub use self::{link::Link, peer::Outbox, uplink::Uplink};
