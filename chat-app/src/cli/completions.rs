//! Shell completions. The shell calls this program at each Tab, so they know the mounts that are there now.

use std::{env, ffi::OsStr, time::Duration};

use clap::{Args, CommandFactory, builder::PossibleValuesParser};
use clap_complete::{ArgValueCompleter, CompleteEnv, CompletionCandidate, env::Shells};
use mountbus::{
    App, Error, Home, Result,
    protocol::{mounts, sessions},
};

use super::{Arguments, attach::reach, output::print};

const VARIABLE: &str = "MOUNTBUS_COMPLETE";
/// A Tab must not hang on a server that does.
const PATIENCE: Duration = Duration::from_secs(1);

#[derive(Args)]
pub struct Completions {
    /// The shell that will run the script
    #[arg(ignore_case = true, value_parser = PossibleValuesParser::new(Shells::builtins().names()))]
    shell: String,
}

impl Completions {
    pub fn run(self) -> Result<()> {
        let (shells, mut script) = (Shells::builtins(), Vec::new());
        let shell = shells.completer(&self.shell.to_lowercase()).expect("clap has checked the name");
        shell
            .write_registration(VARIABLE, "mountbus", "mountbus", "mountbus", &mut script)
            .map_err(Error::failed)?;
        print(&String::from_utf8_lossy(&script))
    }
}

/// If a shell is asking, answers it and exits.
pub fn answer_shell() {
    CompleteEnv::with_factory(|| with_completers(Arguments::command())).var(VARIABLE).complete();
}

fn with_completers(command: clap::Command) -> clap::Command {
    let command = command.mut_args(|argument| match argument.get_id().as_str() {
        "mount" | "target" => argument.add(ArgValueCompleter::new(|typed: &OsStr| complete(typed, mounts))),
        "session" => argument.add(ArgValueCompleter::new(|typed: &OsStr| complete(typed, sessions))),
        _ => argument,
    });
    command.mut_subcommands(with_completers)
}

/// `find` gives names with their descriptions.
fn complete(
    typed: &OsStr,
    find: impl AsyncFn(Home, String) -> Option<Vec<(String, String)>>,
) -> Vec<CompletionCandidate> {
    let typed = typed.to_string_lossy().to_lowercase();
    let found = || {
        let executor = tokio::runtime::Builder::new_current_thread().enable_all().build().ok()?;
        executor.block_on(async { tokio::time::timeout(PATIENCE, find(home()?, typed.clone())).await.ok()? })
    };
    let matches = found().into_iter().flatten().filter(|(name, _)| name.starts_with(&typed));
    matches
        .map(|(name, about)| {
            CompletionCandidate::new(name).help(Some(about.replace(char::is_control, " ").into()))
        })
        .collect()
}

/// The line is not whole yet, so clap cannot parse it.
fn home() -> Option<Home> {
    let mut words = env::args_os().skip_while(|word| word != "--home").skip(1).filter(|word| word != "=");
    words.next().map(Home::at).or_else(|| Home::usual().ok())
}

/// With no server, those that every mountbus has. A Tab starts nothing that the settings name.
async fn mounts(home: Home, typed: String) -> Option<Vec<(String, String)>> {
    let list = mounts::List { search: Some(typed), limit: Some(usize::MAX), ..<_>::default() };
    let page = match reach(&home).await {
        Some((client, _)) => client.ask(mounts::MOUNT, mounts::LIST, list).await,
        None => {
            App::builder().terminal().start().await.ok()?.bus().ask(mounts::MOUNT, mounts::LIST, list).await
        }
    };
    Some(page.ok()?.mounts.into_iter().map(|entry| (entry.mount.to_string(), entry.description)).collect())
}

async fn sessions(home: Home, _: String) -> Option<Vec<(String, String)>> {
    let page = reach(&home).await?.0.ask(sessions::MOUNT, sessions::LIST, <_>::default()).await.ok()?;
    Some(page.sessions.into_iter().map(|session| (session.session_id.to_string(), session.title)).collect())
}
