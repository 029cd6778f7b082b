//! An actor runtime in which every actor has an address, its *mount*.
//!
//! ```
//! use mountbus_runtime::{Runtime, actor};
//!
//! #[derive(Default)]
//! struct Counter(u64);
//!
//! /// Counts things.
//! #[actor]
//! impl Counter {
//!     /// Adds to the count, and returns it.
//!     #[op(write)]
//!     fn add(&mut self, amount: u64) -> u64 {
//!         self.0 += amount;
//!         self.0
//!     }
//! }
//!
//! let runtime = Runtime::start()?;
//! let bus = runtime.bus();
//! let count: u64 = runtime.block_on(async {
//!     bus.mount("app.counter", Counter::default).await?;
//!     bus.ask("app.counter", "add", 2u64).await
//! })?;
//! assert_eq!(count, 2);
//! # Ok::<(), mountbus_runtime::Error>(())
//! ```

// So that `#[actor]` works in this crate too.
extern crate self as mountbus_runtime;

mod abridge;
mod access;
mod alarms;
mod bus;
mod call;
mod catalog;
mod cell;
mod class;
mod declared;
mod events;
mod expose;
mod host;
mod lanes;
mod link;
mod mailbox;
mod mounting;
#[cfg(feature = "nats")]
pub mod nats;

mod on_demand;
mod packet;
mod registry;
pub mod remote;
mod restarts;
mod returned;
mod router;
mod runtime;
mod scope;
mod snapshot;
mod streamed;
mod totals;
mod tree;
mod unmount;

pub use access::{Caller, Origin};
pub use bus::Bus;
pub use call::Call;
pub use catalog::OpSummary;
pub use class::Actor;
pub use expose::Exposing;
pub use link::Answers;
/// Makes a type an actor, from one `impl` block. The block's doc comment describes the actor.
///
/// - `#[op(read)]`, `#[op(write)]` or `#[op(dangerous)]` marks an op. It takes `&self` or `&mut self`, at most
///   one payload by value, and optionally a `&`[`Call`]. It may be `async`, and returns a value or a
///   [`Streamed`], in a `Result` or not. Options: `name = "…"`, `deadline_secs = N` (30 by default),
///   `people_only` (no agent may call it), and `internal` (for typed calls in this process only). A token needs
///   a pattern and the effect, unless the op is `open` (to all), `personal` (to all who have the effect, or
///   `write`) or `admin` (to the owner alone).
/// - `#[declared_ops]` marks the method that answers every op given to [`Scope::declare`]. It is written like an op,
///   and [`Call::op`] tells it which was called.
/// - `#[snapshot]` marks the method whose value a model or a person is shown. Nothing else is.
/// - `#[on_stop]` marks a method that runs once the mailbox has drained.
///
/// An op that takes `&mut self` runs alone. `async` ops that take `&self` run side by side.
pub use mountbus_macros::actor;
pub use mountbus_protocol as protocol;
pub use mountbus_protocol::{Code, Error, Mount, Result};
pub use mounting::Mounting;
pub use on_demand::OnDemand;
pub use runtime::Runtime;
pub use scope::Scope;
pub use streamed::Streamed;
pub use totals::{ClassTotals, Totals};

/// What the code written by [`actor`] refers to.
#[doc(hidden)]
pub mod expansion {
    pub use mountbus_protocol::Effect;

    pub use crate::{
        access::Access,
        call::Call,
        class::{Actor, Class, Handler, NoPayload, OpSpec, Reply, StopHook, schemas},
        returned::{Plain, Returned},
        snapshot::snapshot,
    };
}
