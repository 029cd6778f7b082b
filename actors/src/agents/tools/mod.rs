//! A model's tools: which ops it is offered, and how its calls are checked, allowed and made.

pub mod arguments;
mod calls;
mod invoke;
mod names;
mod output;
mod search;
mod standing;
mod toolbox;

pub use calls::Calls;
pub use invoke::invoke;
pub use names::tool_name;
pub use toolbox::Toolbox;
