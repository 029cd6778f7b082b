//! The kit of the end-to-end suites: a scripted provider, a client that speaks frames, and mountbus itself, either
//! in this process ([`Chat`]) or as the real binary ([`Folder`]).
//!
//! Nothing here reaches beyond loopback. Whatever goes wrong is a panic that says what was awaited.

mod binary;
mod chat;
mod folder;
mod hub;
mod link;
mod mcp;
mod nats;
mod nats_operator;
mod nest;
pub mod outside;
mod process;
mod provider;
mod tether;
mod tiny;
mod tmux;
mod vitals;
mod wait;
mod wording;

pub use binary::binary;
pub use chat::Chat;
pub use folder::{Folder, Server};
pub use hub::{Hub, HubFault};
pub use link::{Exchange, Link, Outcome, column, http_client};
pub use mcp::{mcp_post, mcp_request, through_mcp};
pub use nats::{Nats, Tap};
pub use nats_operator::Operator;
pub use nest::Nest;
pub use process::{Output, Process};
pub use provider::{End, Format, Provider, Received, Reply, Script, event, however_split, token};
pub use tether::Tether;
pub use tiny::TinyModel;
pub use tmux::Tmux;
pub use vitals::disk_use;
pub use wait::{Gate, eventually, soon};
pub use wording::{assert_error, assert_mentions};

pub const AGENTS: &str = "system.agents";
pub const CONFIG: &str = "system.config";
pub const INFERENCE: &str = "system.inference";
pub const LOCAL: &str = "system.inference.local";
pub const MOUNTS: &str = "system.mounts";
pub const SESSIONS: &str = "system.session_state";
