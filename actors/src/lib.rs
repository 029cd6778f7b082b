//! The system actors, a folder each, and the store. They use only the runtime's public API, and reach each other
//! by mount.

mod agents;
mod approvals;
mod attachments;
pub mod backup;
mod briefing;
mod child;
#[cfg(feature = "cluster")]
mod cluster;
mod config;
mod durable;
mod evidence;
mod excerpt;
mod host;
mod identity;
mod inbox;
mod inference;
mod ledger;
mod line;
mod lock;
#[cfg(feature = "mcp")]
mod mcp;
mod memory;
mod mounts;
mod plans;
mod projects;
mod redaction;
mod relevance;
mod reply;
mod roster;
mod runs;
mod session_state;
mod steps;
mod store;
mod table;
mod tool_sources;
mod topics;
mod unprompted;

use std::{any::Any, path::Path};

pub use agents::tools::{arguments as tool_arguments, tool_name};
pub use agents::{
    Census,
    ops::{AT_REST, CENSUS, DRAIN},
};
pub use approvals::never_allowed;
pub use attachments::fenced;
pub use config::{HOLD, Sources};
pub use durable::{create_durably, read_or_set_aside, remove_drafts, sync_name, write_durably};
pub use host::terminal::mount as mount_terminal;
#[cfg(feature = "mcp")]
pub use inference::is_loopback;
pub use lock::Lock;
use mountbus_runtime::{Bus, Result};
pub use runs::{AT_REST as RUNS_AT_REST, STOP_ALL_OF};
pub use session_state::ops::{CONDITION, Condition};
pub use store::now;
pub use table::Table;
pub use unprompted::deliver;

/// Mounts the system actors. They keep their files in the folder `home`, and without one they write nothing.
pub async fn mount_system(bus: &Bus, settings: Sources, home: Option<&Path>) -> Result<()> {
    let brief = settings.brief;
    #[cfg(feature = "cluster")]
    let tolerant = settings.tolerant;
    // They stop in the reverse order, so turns end while they can still be stored.
    mounts::mount(bus).await?;
    config::mount(bus, settings).await?;
    session_state::mount(bus, home.map(|home| home.join("store"))).await?;
    inference::mount(bus, home, home).await?;
    tool_sources::mount(bus, home, brief).await?;
    #[cfg(feature = "local")]
    inference::local::mount(bus, home).await?;
    #[cfg(feature = "programs")]
    inference::programs::mount(bus).await?;
    memory::mount(bus, home).await?;
    topics::mount(bus).await?;
    plans::mount(bus, home).await?;
    approvals::mount(bus, home).await?;
    projects::mount(bus, home).await?;
    identity::mount(bus, home).await?;
    roster::mount(bus).await?;
    agents::mount(bus).await?;
    inbox::mount(bus, home).await?;
    runs::mount(bus, home, brief).await?;
    // Last, since other nodes may call at once.
    #[cfg(feature = "cluster")]
    cluster::mount(bus, home, tolerant).await?;
    Ok(())
}

/// Mounts only what reads the settings and tries out what they name. None of it writes to `home`.
pub async fn mount_rehearsal(bus: &Bus, settings: Sources, home: Option<&Path>) -> Result<()> {
    config::mount(bus, Sources { tolerant: true, ..settings }).await?;
    inference::mount(bus, home, None).await?;
    // With no stored login: one that was renewed here would leave its file with a token that is spent.
    tool_sources::mount(bus, None, true).await?;
    #[cfg(feature = "local")]
    inference::local::mount(bus, home).await?;
    #[cfg(feature = "programs")]
    inference::programs::mount(bus).await?;
    #[cfg(feature = "cluster")]
    cluster::trial::mount(bus).await?;
    Ok(())
}

/// Runs work that may block, away from the system actors' thread.
async fn off_thread<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    // Boxed, so that tokio's task is compiled once, and not for each caller.
    let work: Box<dyn FnOnce() -> Box<dyn Any + Send> + Send> = Box::new(|| Box::new(work()));
    match tokio::task::spawn_blocking(work).await {
        Ok(result) => *result.downcast().expect("it is what `work` returned"),
        Err(failure) => std::panic::resume_unwind(failure.into_panic()),
    }
}
