//! Child processes. None inherits a secret, and none outlives its use, or mountbus.

use std::{
    collections::HashSet,
    env,
    ffi::OsStr,
    io,
    os::unix::process::ExitStatusExt,
    process::{ExitStatus, Stdio},
};

use mountbus_protocol::config::MOUNT as CONFIG;
use mountbus_runtime::{Bus, Result};
use rustix::process::{Pid, Signal, getpgid, kill_process, kill_process_group};
use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System};
use tokio::process::{self, Command};

use crate::config::SECRETS;

/// Leads the group, and kills it once its input ends. That happens however mountbus ends, even by `kill -9`.
const WATCHDOG: &str = "trap '' HUP INT TERM TTIN TTOU; read _; kill -KILL 0";
/// No program works without these, even if a secret happens to be part of one.
const ESSENTIAL: [&str; 2] = ["PATH", "HOME"];
/// A process that may not be signalled could go on starting others for ever.
const MAX_SWEEPS: usize = 8;
/// Providers' keys that are not named `…_API_KEY`.
const OTHER_KEYS: [&str; 3] = ["ANTHROPIC_AUTH_TOKEN", "AWS_BEARER_TOKEN_BEDROCK", "HF_TOKEN"];

/// A command that inherits the environment, but for providers' keys, mountbus's settings, and every secret it holds.
pub async fn command(bus: &Bus, program: impl AsRef<OsStr>) -> Result<Command> {
    let secrets = bus.ask(CONFIG, SECRETS, ()).await?;
    let mut command = Command::new(program);
    for (variable, value) in env::vars_os() {
        let (name, value) = (variable.to_string_lossy().to_uppercase(), value.to_string_lossy());
        let is_key =
            name.ends_with("_API_KEY") || name.starts_with("MOUNTBUS_") || OTHER_KEYS.contains(&&*name);
        if is_key || !ESSENTIAL.contains(&&*name) && secrets.iter().any(|secret| secret.is_in(&value)) {
            command.env_remove(variable);
        }
    }
    Ok(command)
}

/// A process in a group of its own. Dropping this kills the whole group, and its descendants in other groups.
pub struct Child {
    pub process: process::Child,
    group: Pid,
    /// It is not reaped before the group is killed, so the group's id cannot have passed to another.
    _watchdog: process::Child,
}

impl Child {
    pub fn spawn(mut command: Command) -> io::Result<Self> {
        let mut watchdog = Command::new("/bin/sh");
        watchdog.args(["-c", WATCHDOG]).env_clear().current_dir("/").process_group(0);
        let watchdog = watchdog.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
        let group =
            watchdog.id().and_then(|id| Pid::from_raw(id.cast_signed())).expect("it has just started");
        let process = command.process_group(group.as_raw_pid()).spawn()?;
        Ok(Self { process, group, _watchdog: watchdog })
    }

    #[cfg(any(feature = "mcp", feature = "programs"))]
    pub fn spawn_piped(
        mut command: Command,
    ) -> io::Result<(Self, process::ChildStdin, process::ChildStdout, process::ChildStderr)> {
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = Self::spawn(command)?;
        let pipes = (child.process.stdin.take(), child.process.stdout.take(), child.process.stderr.take());
        let (Some(stdin), Some(stdout), Some(stderr)) = pipes else { unreachable!("all three are piped") };
        Ok((child, stdin, stdout, stderr))
    }

    /// For a child whose input has been closed: lets it end by itself, then asks it to, and then kills its group.
    #[cfg(any(feature = "mcp", feature = "programs"))]
    pub async fn stop(mut self) {
        use tokio::time::{Duration, timeout};

        /// How long it has to heed each request.
        const GRACE: Duration = Duration::from_millis(500);

        if timeout(GRACE, self.process.wait()).await.is_err() {
            self.signal(&self.strays(), Signal::TERM);
            _ = timeout(GRACE, self.process.wait()).await;
        }
    }

    fn signal(&self, strays: &HashSet<Pid>, signal: Signal) {
        strays.iter().for_each(|&stray| _ = kill_process(stray, signal));
        _ = kill_process_group(self.group, signal);
    }

    /// Those that have left the group, as `timeout` does. They are known by their parents, so only while those live.
    fn strays(&self) -> HashSet<Pid> {
        let pid = |id: u32| Pid::from_raw(id.cast_signed());
        let Some(first) = self.process.id().and_then(pid) else { return HashSet::new() };
        let (mut found, mut parents) = (HashSet::new(), vec![first]);
        let mut others = Vec::new();
        if let Ok(mut system) = System::new() {
            system.refresh_processes_specifics(
                ProcessesToUpdate::All,
                true,
                ProcessRefreshKind::nothing().without_tasks(),
            );
            others.extend(
                system
                    .processes()
                    .iter()
                    .filter_map(|(id, process)| Some((pid(id.as_u32())?, pid(process.parent()?.as_u32())?))),
            );
        }
        while let Some(ours) = parents.pop() {
            found.insert(ours);
            parents.extend(others.extract_if(.., |&mut (_, parent)| parent == ours).map(|(id, _)| id));
        }
        found.retain(|&id| getpgid(Some(id)).is_ok_and(|group| group != self.group));
        found
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        // All are halted first, so that none starts another, or orphans one, between the search and the kill.
        let mut strays = HashSet::new();
        for _ in 0..MAX_SWEEPS {
            self.signal(&strays, Signal::STOP);
            let found = self.strays();
            if found.is_subset(&strays) {
                break;
            }
            strays.extend(found);
        }
        self.signal(&strays, Signal::KILL);
    }
}

/// The code that a shell would report.
pub fn exit_code(status: ExitStatus) -> i32 {
    status.code().unwrap_or_else(|| 128 + status.signal().unwrap_or_default())
}
