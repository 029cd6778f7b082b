//! `host.files` and `host.shell`.

mod files;
mod shell;
