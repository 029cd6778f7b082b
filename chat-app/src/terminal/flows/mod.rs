//! What commands and keys set going. Each reads top to bottom, awaiting the server and the person in turn.

pub mod agents;
pub mod chats;
pub mod files;
pub mod help;
pub mod identity;
pub mod inspect;
pub mod links;
pub mod memory;
pub mod models;
pub mod permissions;
pub mod plans;
pub mod projects;
pub mod runs;
pub mod sessions;
pub mod settings;
pub mod setup;
pub mod start;
pub mod topics;
pub mod turns;
