//! What commands and keys set going. Each reads top to bottom, awaiting the server and the person in turn.

pub mod chats;
pub mod files;
pub mod help;
pub mod inspect;
pub mod links;
pub mod models;
pub mod permissions;
pub mod sessions;
pub mod settings;
pub mod setup;
pub mod start;
pub mod turns;
