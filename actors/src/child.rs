//! Child processes. None inherits a secret, and none outlives its use, or mountbus.

use std::{
    env,
    ffi::OsStr,
    io,
    os::unix::process::ExitStatusExt,
    process::{ExitStatus, Stdio},
    time::Duration,
};

use mountbus_protocol::config::MOUNT as CONFIG;
use mountbus_runtime::{Bus, Result};
use rustix::process::{Pid, Signal, kill_process_group};
use tokio::{
    process::{self, Command},
    time::timeout,
};

use crate::config::SECRETS;

/// Leads the group, and kills it once its input ends. That happens however mountbus ends, even by `kill -9`.
const WATCHDOG: &str = "trap '' HUP INT TERM TTIN TTOU; read _; kill -KILL 0";
/// How long a child has to heed each request to stop.
const GRACE: Duration = Duration::from_millis(500);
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
        if is_key || secrets.iter().any(|secret| secret.is_in(&value)) {
            command.env_remove(variable);
        }
    }
    Ok(command)
}

/// A process in a group of its own. Dropping this kills the whole group.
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

    /// For a child whose input has been closed: lets it end by itself, then asks it to, and then kills its group.
    pub async fn stop(mut self) {
        if timeout(GRACE, self.process.wait()).await.is_err() {
            _ = kill_process_group(self.group, Signal::TERM);
            _ = timeout(GRACE, self.process.wait()).await;
        }
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        _ = kill_process_group(self.group, Signal::KILL);
    }
}

/// The code that a shell would report.
pub fn exit_code(status: ExitStatus) -> i32 {
    status.code().unwrap_or_else(|| 128 + status.signal().unwrap_or_default())
}
