mod cli;
#[cfg(feature = "terminal")]
mod terminal;

use std::process::ExitCode;

use clap::Parser;
use tracing::level_filters::LevelFilter;
use tracing_subscriber::{filter::Targets, prelude::*};

fn main() -> ExitCode {
    cli::completions::answer_shell();
    let arguments = cli::Arguments::parse();
    let level =
        std::env::var("MOUNTBUS_LOG").ok().and_then(|level| level.parse().ok()).unwrap_or(LevelFilter::WARN);
    // The MCP library logs whole messages and addresses, keys and all. Its failures reach the log through their mounts.
    let targets = Targets::new().with_default(level).with_target("rmcp", LevelFilter::OFF);
    tracing_subscriber::fmt()
        .with_max_level(level)
        .with_writer(std::io::stderr)
        .finish()
        .with(targets)
        .init();
    // A stream takes two sockets, and the usual limit is 1,024.
    _ = rlimit::increase_nofile_limit(65_536);

    let executor =
        tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(mountbus::Error::failed);
    executor
        .and_then(|executor| executor.block_on(cli::run(arguments)))
        .unwrap_or_else(|error| cli::fail(&error))
}
