//! `host.shell` runs commands.

use std::{io, num::NonZeroU32, path::PathBuf, process::Stdio, time::Duration};

use mountbus_runtime::{Bus, Call, Code, Error, Mount, Result, actor};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tokio::{
    net::unix::pipe,
    process::Command,
    time::{sleep, timeout},
};

use crate::{
    child::{self, Child, exit_code},
    config::{host, without_tilde},
    excerpt::Excerpt,
};

const OUTPUT_BYTES: usize = 1 << 20;
const OUTPUT_BYTES_IN_ERROR: usize = 4 << 10;
/// The op's deadline lies a little beyond it.
const LONGEST: Duration = Duration::from_secs(3600);
/// A process that has left the group may hold the pipe open for ever.
const LAST_OUTPUT: Duration = Duration::from_millis(200);

struct Shell(host::Shell);

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Run {
    command: String,
    /// The folder to run it in.
    cwd: Option<String>,
    /// A shorter time limit than the usual one.
    timeout_secs: Option<NonZeroU32>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Ran {
    exit_code: i32,
    /// Standard output and standard error, in the order that they were written.
    output: String,
}

pub async fn mount(bus: &Bus, mount: &Mount, settings: &host::Shell) -> Result<()> {
    let settings = settings.clone();
    bus.mount(mount, move || Shell(settings.clone())).stuck_after(LONGEST).replace().await
}

/// Runs commands on this machine.
#[actor]
impl Shell {
    /// Runs a command line in a new shell, with no input, and returns its exit code and output. Its background
    /// jobs are killed when the shell exits, unless they have left its process group.
    #[op(dangerous, deadline_secs = 3610)]
    async fn run(&self, Run { command: line, cwd, timeout_secs }: Run, call: &Call) -> Result<Ran> {
        let limit = timeout_secs.into_iter().fold(self.0.timeout_secs, Ord::min);
        let limit = Duration::from_secs(limit.get().into()).min(LONGEST);
        let folder = self.folder().join(without_tilde(cwd.as_deref().unwrap_or_default()));
        let mut command = child::command(call.bus(), &self.0.program).await?;
        command.args(["-c", "--", &line]).current_dir(&folder);
        let (mut child, mut printed) = start(command).map_err(|cause| {
            Error::failed(format_args!("cannot run {} in {}: {cause}", self.0.program, folder.display()))
        })?;

        let output = Excerpt::new(OUTPUT_BYTES);
        let reading = async {
            output.fill_from(&mut printed).await;
            std::future::pending().await
        };
        let ending = tokio::select! {
            status = child.process.wait() => status.map_err(Error::failed),
            () = sleep(limit) => Err(Error::new(Code::Timeout, format_args!("the command was killed after {limit:?}"))),
            () = call.cancelled() => Err(Error::new(Code::Cancelled, "the command was cancelled, and killed")),
            never = reading => never,
        };
        drop(child);
        _ = timeout(LAST_OUTPUT, output.fill_from(printed)).await;
        match ending {
            Ok(status) => Ok(Ran { exit_code: exit_code(status), output: output.to_string() }),
            Err(error) => {
                let brief = Excerpt::new(OUTPUT_BYTES_IN_ERROR);
                brief.push(output.to_string().as_bytes());
                Err(Error::new(error.code, format_args!("{error}; its output by then:\n{brief}")))
            }
        }
    }

    fn folder(&self) -> PathBuf {
        self.0.cwd.clone().or_else(|| std::env::current_dir().ok()).unwrap_or_default()
    }

    #[snapshot]
    fn settings(&self) -> host::Shell {
        host::Shell { cwd: Some(self.folder()), ..self.0.clone() }
    }
}

fn start(mut command: Command) -> io::Result<(Child, pipe::Receiver)> {
    let (reader, writer) = io::pipe()?;
    command.stdin(Stdio::null()).stdout(writer.try_clone()?).stderr(writer);
    Ok((Child::spawn(command)?, pipe::Receiver::from_owned_fd(reader.into())?))
}
