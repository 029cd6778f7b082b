//! A server that is a child process.

use std::{sync::Arc, time::Duration};

use mountbus_runtime::Bus;
use rmcp::{
    service::{ClientLifecycleMode, ClientServiceExt},
    transport::async_rw::AsyncRwTransport,
};
use tokio::{task::spawn_local, time::timeout};
use tokio_util::{io::InspectReader, task::AbortOnDropHandle};

use super::{MESSAGE_BYTES, handler::Handler, session::Client, trouble::Trouble};
use crate::{
    child::{self, Child, exit_code},
    config::{
        mcp::{Server, expand},
        without_tilde,
    },
    excerpt::Excerpt,
};

/// How long a process that has closed its output gets to exit, and then its last words to arrive.
const LAST_WORDS: Duration = Duration::from_millis(200);

pub struct Process {
    pub child: Child,
    reading_stderr: AbortOnDropHandle<()>,
}

impl Process {
    /// Kills what is left of it. If it had exited by itself, that is the real trouble.
    pub async fn bury(mut self, trouble: Trouble) -> Trouble {
        let exited = timeout(LAST_WORDS, self.child.process.wait()).await;
        drop(self.child);
        _ = timeout(LAST_WORDS, self.reading_stderr).await;
        match (exited, trouble) {
            (Ok(Ok(status)), Trouble::Closed) => {
                Trouble::Other(format!("it exited with code {}", exit_code(status)))
            }
            (_, trouble) => trouble,
        }
    }
}

/// The process is left in `process` even if the handshake fails.
pub async fn connect(
    bus: &Bus,
    settings: &Server,
    opening: ClientLifecycleMode,
    printed: &Arc<Excerpt>,
    process: &mut Option<Process>,
) -> Result<Client, Trouble> {
    *process = None;
    let program = without_tilde(&expand(settings.command.as_deref().unwrap_or_default())?);
    let mut command = child::command(bus, &program).await?;
    for argument in &settings.args {
        command.arg(expand(argument)?);
    }
    for (name, value) in &settings.env {
        command.env(name, expand(value.expose())?);
    }
    let folder = settings.folder()?;
    if let Some(folder) = &folder {
        command.current_dir(folder);
    }

    let (child, stdin, stdout, stderr) = Child::spawn_piped(command).map_err(|cause| {
        let place = folder.map(|folder| format!(" in {}", folder.display())).unwrap_or_default();
        Trouble::Other(format!("cannot run `{}`{place}: {cause}", program.display()))
    })?;
    let kept = printed.clone();
    let reading_stderr = AbortOnDropHandle::new(spawn_local(async move { kept.fill_from(stderr).await }));
    *process = Some(Process { child, reading_stderr });
    let stdout = InspectReader::new(stdout, keep_stray_lines(printed.clone()));
    let transport = AsyncRwTransport::new_client(stdout, stdin).with_max_line_length(MESSAGE_BYTES);
    Ok(Handler::new(settings.accept_defaults).serve_with_lifecycle(transport, opening).await?)
}

/// The transport skips a line that is no message. It is kept with the server's stderr, where it belonged.
fn keep_stray_lines(printed: Arc<Excerpt>) -> impl FnMut(&[u8]) {
    let mut is_stray = None;
    move |bytes| {
        for piece in bytes.split_inclusive(|&byte| byte == b'\n') {
            if *is_stray.get_or_insert(!piece.starts_with(b"{")) {
                printed.push(piece);
            }
            is_stray = is_stray.filter(|_| !piece.ends_with(b"\n"));
        }
    }
}
