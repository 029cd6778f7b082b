//! mountbus from the outside, a module for each topic. They are one program, because linking takes longer than
//! most of them do.

mod access;
mod attachments;
mod bad_input;
mod browsers;
mod cancel;
mod cli;
mod compaction;
mod config;
mod conversation;
mod crashes;
mod embedding;
mod ephemeral;
mod exports;
mod faults;
mod history;
mod host;
mod local;
mod mcp;
mod ollama;
mod picker;
mod programs;
mod prompt;
mod provider_failures;
mod provider_streams;
mod resume;
mod rights;
mod runtime;
mod search;
mod sessions;
mod shop;
mod spend;
mod store;
mod terminal;
mod tools;
mod wire;
