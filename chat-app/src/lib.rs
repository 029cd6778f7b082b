#![doc = include_str!("../README.md")]

mod app;
mod browsers;
mod client;
pub mod conversation;
mod home;
mod server;
mod tokens;

pub use app::{App, Builder};
pub use client::{Client, Exchange, SharedClient, new_id};
pub use home::{Announcement, Home};
/// Makes a type an actor. See [`mountbus_runtime::actor`].
pub use mountbus_macros::mountbus_actor as actor;
#[doc(hidden)]
pub use mountbus_runtime::expansion;
pub use mountbus_runtime::{
    Actor, Answers, Bus, Call, Caller, Code, Error, Mount, Mounting, OpSummary, Result, Runtime, Scope,
    Streamed, protocol,
};
