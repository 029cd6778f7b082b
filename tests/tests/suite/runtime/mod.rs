//! The runtime as an actor's author and a host program see it.

mod declared;
mod in_process;
mod introspection;
mod isolation;
mod links;
mod mounting;
mod neighbours;
mod on_demand;
mod own_cancel;
pub mod probe;
mod snapshots;
mod starting;
mod supervision;
