mod cli;
#[cfg(feature = "terminal")]
mod terminal;

use std::process::ExitCode;

use clap::Parser;

fn main() -> ExitCode {
    cli::completions::answer_shell();
    let arguments = cli::Arguments::parse();
    if let Err(error) = cli::logging::start() {
        return cli::fail(&error);
    }
    // A stream takes two sockets, and the usual limit is 1,024.
    _ = rlimit::increase_nofile_limit(65_536);

    let executor =
        tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(mountbus::Error::failed);
    executor
        .and_then(|executor| executor.block_on(cli::run(arguments)))
        .unwrap_or_else(|error| cli::fail(&error))
}
