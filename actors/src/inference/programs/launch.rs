//! Starting a program, and the words for its failures.

use std::{env, fmt::Display, sync::Arc, time::Duration};

use mountbus_protocol::config::MOUNT as CONFIG;
use mountbus_runtime::{Bus, Code, Error, Result};
use tokio::{
    process::{ChildStdin, ChildStdout},
    task::JoinHandle,
    time::timeout,
};

use crate::{
    child::{self, Child},
    config::{SECRETS, programs::Program},
    excerpt::Excerpt,
    redaction::Redactor,
};

/// For a program whose output has ended, to exit and finish its standard error.
pub const LAST_WORDS: Duration = Duration::from_millis(500);

pub struct Launched {
    pub child: Child,
    name: String,
    bus: Bus,
    stderr: Arc<Excerpt>,
    reading: JoinHandle<()>,
}

pub fn failure(name: &str, what: impl Display) -> Error {
    Error::new(Code::ProviderFailed, format_args!("the program `{name}` {what}"))
}

pub fn silent(name: &str, program: &Program) -> Error {
    let what = format!(
        "was silent for {} s; try again, or raise `programs.{name}.idle_timeout_secs`",
        program.idle_timeout_secs
    );
    Error { code: Code::Timeout, ..failure(name, what) }
}

fn cannot_start(name: &str, cause: impl Display) -> Error {
    let error = failure(name, format_args!("cannot be started: {cause}; check `programs.{name}.command`"));
    Error { code: Code::ProviderUnreachable, ..error }
}

pub fn find(name: &str, program: &Program) -> Result<()> {
    let folder = program.cwd.clone().unwrap_or_else(|| ".".into());
    which::which_in(&program.command, env::var_os("PATH"), folder)
        .map(drop)
        .map_err(|cause| cannot_start(name, cause))
}

pub async fn launch(
    bus: &Bus,
    name: &str,
    program: &Program,
    args: &[String],
) -> Result<(Launched, ChildStdin, ChildStdout)> {
    let mut command = child::command(bus, &program.command).await?;
    command.args(args);
    command.envs(
        program.pass_env.iter().filter_map(|variable| Some((variable.trim(), env::var_os(variable.trim())?))),
    );
    if let Some(folder) = &program.cwd {
        command.current_dir(folder);
    }
    let (child, input, output, errors) =
        Child::spawn_piped(command).map_err(|cause| cannot_start(name, cause))?;
    let stderr = Arc::new(Excerpt::new(2000));
    let kept = stderr.clone();
    let reading = tokio::spawn(async move { kept.fill_from(errors).await });
    Ok((Launched { child, name: name.into(), bus: bus.clone(), stderr, reading }, input, output))
}

impl Launched {
    /// Says how it has ended, with what it wrote to standard error.
    pub async fn obituary(&mut self) -> Error {
        let how = match timeout(LAST_WORDS, self.child.process.wait()).await {
            Ok(Ok(status)) => format!("ended with code {}", child::exit_code(status)),
            _ => "closed its output".into(),
        };
        if !self.reading.is_finished() {
            _ = timeout(LAST_WORDS, &mut self.reading).await;
        }
        self.complaint(&how, None).await
    }

    /// With the program's own words, or else its standard error. Either may hold its key.
    pub async fn complaint(&self, what: &str, words: Option<&str>) -> Error {
        let words = words.map_or_else(|| self.stderr.to_string(), Into::into);
        match Redactor(self.bus.ask(CONFIG, SECRETS, ()).await.unwrap_or_default()).text(words.trim()) {
            words if words.is_empty() => failure(&self.name, what),
            words => failure(&self.name, format_args!("{what}: {words:.2100}")),
        }
    }
}
