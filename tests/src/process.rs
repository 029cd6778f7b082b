use std::{ffi::OsStr, process::Stdio, time::Duration};

use serde_json::Value;
use tokio::{
    io::{AsyncRead, AsyncReadExt, AsyncWriteExt},
    process::{Child, ChildStdin, Command},
    sync::watch,
    time::timeout,
};

use crate::soon;

/// A running program, which is killed when this is dropped. Its input is a pipe that stays open until it is fed.
pub struct Process {
    child: Child,
    stdin: Option<ChildStdin>,
    stdout: Printed,
    stderr: Printed,
}

#[derive(Debug)]
pub struct Output {
    /// `None` if a signal ended it.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

struct Printed(watch::Receiver<Vec<u8>>);

impl Process {
    /// It sees no variable but those given, so it cannot find a real key or a real home.
    pub fn spawn(program: impl AsRef<OsStr>, arguments: &[&str], variables: &[(String, String)]) -> Self {
        let mut command = Command::new(program);
        command.args(arguments).env_clear().envs(variables.iter().cloned()).kill_on_drop(true);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().unwrap_or_else(|cause| panic!("cannot run {command:?}: {cause}"));
        Self {
            stdin: child.stdin.take(),
            stdout: Printed::from(child.stdout.take().expect("piped")),
            stderr: Printed::from(child.stderr.take().expect("piped")),
            child,
        }
    }

    pub fn pid(&self) -> u32 {
        self.child.id().expect("it has not been waited for")
    }

    /// Writes all of its input, and closes the pipe.
    pub async fn feed(mut self, input: impl AsRef<[u8]>) -> Self {
        self.stdin.take().expect("fed once").write_all(input.as_ref()).await.expect("it reads its input");
        self
    }

    /// Writes a line, and leaves the pipe open.
    pub async fn say(&mut self, line: impl std::fmt::Display) {
        let stdin = self.stdin.as_mut().expect("it has not been fed");
        stdin.write_all(format!("{line}\n").as_bytes()).await.expect("it reads its input");
    }

    /// Returns all that it has printed by then.
    pub async fn until_stdout(&mut self, text: &str) -> String {
        let printed = self.stdout.until(text).await;
        printed.unwrap_or_else(|| panic!("it ended without printing {text:?}:\n{}", self.stderr.so_far()))
    }

    pub async fn until_stderr(&mut self, text: &str) -> String {
        let printed = self.stderr.until(text).await;
        printed.unwrap_or_else(|| panic!("it ended without saying {text:?}:\n{}", self.stderr.so_far()))
    }

    #[track_caller]
    pub fn assert_running(&mut self) {
        let status = self.child.try_wait().expect("it is our child");
        assert!(status.is_none(), "it has ended with {status:?}:\n{}", self.stderr.so_far());
    }

    /// `INT` is Ctrl-C.
    pub async fn signal(&self, name: &str) {
        let kill = format!("kill -s {name} {}", self.pid());
        assert!(Command::new("sh").args(["-c", &kill]).status().await.expect("a shell").success());
    }

    /// `kill -9`.
    pub async fn kill(mut self) {
        self.child.kill().await.expect("it is our child");
    }

    /// For a program that may rightly take longer than [`soon`] allows.
    pub async fn slow_output(mut self) -> Output {
        _ = timeout(Duration::from_secs(600), self.child.wait()).await;
        self.output().await
    }

    pub async fn output(mut self) -> Output {
        let code = soon("the program to exit", self.child.wait()).await.expect("it is our child").code();
        Output { code, stdout: self.stdout.all().await, stderr: self.stderr.all().await }
    }
}

impl Output {
    /// The standard output of a command that must have succeeded.
    #[track_caller]
    pub fn success(&self) -> &str {
        assert_eq!(self.code, Some(0), "{self:#?}");
        &self.stdout
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(self.success()).unwrap_or_else(|cause| panic!("{cause}: {self:#?}"))
    }

    /// The session that `send` says it used.
    #[track_caller]
    pub fn session(&self) -> &str {
        let named = self.stderr.lines().find_map(|line| line.strip_prefix("session "));
        named.unwrap_or_else(|| panic!("no session is named: {self:#?}"))
    }
}

impl Printed {
    fn from(mut pipe: impl AsyncRead + Send + Unpin + 'static) -> Self {
        let (sender, receiver) = watch::channel(Vec::new());
        tokio::spawn(async move {
            let mut buffer = vec![0; 64 << 10];
            while let Ok(count @ 1..) = pipe.read(&mut buffer).await {
                sender.send_modify(|printed| printed.extend(&buffer[..count]));
            }
        });
        Self(receiver)
    }

    fn so_far(&self) -> String {
        String::from_utf8_lossy(&self.0.borrow()).into()
    }

    async fn until(&mut self, text: &str) -> Option<String> {
        let printed = self.0.wait_for(|printed| String::from_utf8_lossy(printed).contains(text));
        soon(&format!("the program to print {text:?}"), printed).await.ok()?;
        Some(self.so_far())
    }

    async fn all(mut self) -> String {
        _ = soon("the program's output to end", self.0.wait_for(|_| false)).await;
        self.so_far()
    }
}
