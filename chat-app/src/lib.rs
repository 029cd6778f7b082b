#![doc = include_str!("../README.md")]

mod app;
mod browsers;
mod client;
pub mod conversation;
#[cfg(feature = "gateways")]
pub mod gateways;
mod health;
mod home;
mod logs;
mod scripted;
mod server;
mod tokens;

pub use app::{App, Builder};
pub use client::{Client, Exchange, Remote, new_id};
pub use home::{Announcement, Home};
pub use http;
pub use logs::RecentLogs;
pub use mountbus_actors::{backup::Manifest, deliver};
/// Makes a type an actor. See [`mountbus_runtime::actor`].
pub use mountbus_macros::mountbus_actor as actor;
#[doc(hidden)]
pub use mountbus_runtime::expansion;
pub use mountbus_runtime::{
    Actor, Answers, Bus, Call, Caller, Code, Error, Exposing, Mount, Mounting, OnDemand, OpSummary, Result,
    Runtime, Scope, Streamed, protocol,
};
pub use scripted::ScriptedModel;
pub use server::{Site, Visitor};
