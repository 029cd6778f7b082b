//! The runtime as an actor's author and a host program see it.

mod calls;
mod cancellation;
mod declared;
mod introspection;
mod isolation;
mod links;
mod mounting;
mod neighbours;
mod on_demand;
mod own_cancel;
mod probe;
mod snapshots;
mod starting;
mod streams;
mod supervision;
