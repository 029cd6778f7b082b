//! Starting processes, and reading what they spend.

use std::{
    ffi::OsStr,
    fs,
    path::{Path, PathBuf},
    process::Stdio,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, bail, ensure};
use nix::{
    sys::{
        resource::{UsageWho, getrusage},
        signal::{Signal, kill},
        time::TimeValLike,
    },
    time::clock_getcpuclockid,
    unistd::Pid,
};
use tempfile::TempDir;
use tokio::process::{Child, Command};

const START_PATIENCE: Duration = Duration::from_secs(60);

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("the crate is in the workspace")
}

pub fn mountbus_binary() -> Result<PathBuf> {
    let binary = std::env::current_exe()?.with_file_name("mountbus");
    ensure!(binary.exists(), "{} is not built; use benches/run", binary.display());
    Ok(binary)
}

/// Beside the build, because the system's temporary folder may be in memory, where a sync is free.
pub fn scratch_folder() -> Result<TempDir> {
    Ok(tempfile::Builder::new().prefix("bench-").tempdir_in(std::env::current_exe()?.with_file_name(""))?)
}

/// With an empty environment, so that no key, proxy or tracing setting changes what is measured.
pub fn isolated(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    command.env_clear().stdin(Stdio::null()).stdout(Stdio::null()).kill_on_drop(true);
    command
}

/// Runs a command to its end, and returns its standard output.
pub async fn output_of(command: &mut Command) -> Result<String> {
    let child = command.stdout(Stdio::piped()).kill_on_drop(true).spawn();
    let program = command.as_std().get_program().display();
    let output = child.with_context(|| format!("cannot start {program}"))?.wait_with_output().await?;
    ensure!(output.status.success(), "{program} ended with {}", output.status);
    Ok(String::from_utf8(output.stdout)?)
}

/// A server that is killed when this is dropped.
pub struct Daemon {
    child: Child,
    pub meter: Meter,
    /// From the start of the process to its first answer.
    pub ready_ms: f64,
}

impl Daemon {
    /// Starts it, and calls `probe` until that succeeds.
    pub async fn start<T>(command: &mut Command, probe: impl AsyncFn() -> Result<T>) -> Result<(Self, T)> {
        let began = Instant::now();
        let mut child = command.spawn().context("cannot start the server")?;
        let meter = Meter::of(&child)?;
        loop {
            match (probe().await, child.try_wait()?) {
                (_, Some(status)) => bail!("the server ended with {status}"),
                (Ok(found), _) => {
                    return Ok((Self { child, meter, ready_ms: crate::sample::ms_since(began) }, found));
                }
                (Err(error), _) if began.elapsed() > START_PATIENCE => {
                    return Err(error.context("never ready"));
                }
                _ => tokio::time::sleep(Duration::from_millis(1)).await,
            }
        }
    }

    pub async fn stop(mut self, signal: Signal) -> Result<()> {
        kill(self.meter.0, signal)?;
        let status = self.child.wait().await?;
        ensure!(status.success() || signal == Signal::SIGKILL, "the server ended with {status}");
        Ok(())
    }
}

/// Reads one process's CPU clock and memory.
#[derive(Clone, Copy)]
pub struct Meter(Pid);

impl Meter {
    pub fn own() -> Self {
        Self(Pid::this())
    }

    pub fn of(child: &Child) -> Result<Self> {
        Ok(Self(Pid::from_raw(child.id().context("the process is gone")?.try_into()?)))
    }

    /// User and system time of all its threads, past and present.
    pub fn cpu_us(self) -> Result<f64> {
        Ok(Duration::from(clock_getcpuclockid(self.0)?.now()?).as_secs_f64() * 1e6)
    }

    pub fn resident_mb(self) -> Result<f64> {
        self.megabytes("VmRSS:")
    }

    pub fn peak_mb(self) -> Result<f64> {
        self.megabytes("VmHWM:")
    }

    fn megabytes(self, field: &str) -> Result<f64> {
        let status = fs::read_to_string(format!("/proc/{}/status", self.0))?;
        let value =
            status.lines().find_map(|line| line.strip_prefix(field)).context("the process is gone")?;
        Ok(value.trim_end_matches("kB").trim().parse::<f64>()? * 1024.0 / 1e6)
    }
}

/// The CPU time of every child that has been waited for.
pub fn ended_children_cpu_us() -> Result<f64> {
    let usage = getrusage(UsageWho::RUSAGE_CHILDREN)?;
    Ok((usage.user_time() + usage.system_time()).num_microseconds() as f64)
}
