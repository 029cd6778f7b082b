use std::{process, thread, time::Duration};

use mountbus::{Code, Error, Result};
use tokio::{
    runtime,
    signal::unix::{SignalKind, signal},
    sync::mpsc,
    time::timeout,
};

use super::INTERRUPTED;

/// A command that has not taken an interrupt by then is stuck, as on a pipe that nobody reads.
const PATIENCE: Duration = Duration::from_secs(3);

/// Ctrl-C and SIGTERM, which from now on end the process only if it does not respond to them.
pub struct Interrupts(mpsc::Receiver<SignalKind>);

impl Interrupts {
    pub fn listen() -> Result<Self> {
        let (sender, receiver) = mpsc::channel(1);
        let start = || {
            let executor = runtime::Builder::new_current_thread().enable_all().build()?;
            let (mut interrupt, mut terminate) = {
                let _inside = executor.enter();
                (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?)
            };
            let pass_on = async move {
                loop {
                    _ = sender.try_send(tokio::select! {
                        _ = interrupt.recv() => SignalKind::interrupt(),
                        _ = terminate.recv() => SignalKind::terminate(),
                    });
                    if timeout(PATIENCE, sender.reserve()).await.is_err() {
                        process::exit(INTERRUPTED.into());
                    }
                }
            };
            thread::Builder::new().name("mountbus-signals".into()).spawn(move || executor.block_on(pass_on))
        };
        start().map(|_| Self(receiver)).map_err(Error::failed)
    }

    pub async fn next(&mut self) {
        self.0.recv().await;
    }

    /// As [`next`](Self::next), and says whether it was SIGTERM.
    pub async fn next_is_terminate(&mut self) -> bool {
        self.0.recv().await == Some(SignalKind::terminate())
    }

    /// Fails with `cancelled` if an interrupt comes first.
    pub async fn unless<T>(&mut self, work: impl Future<Output = Result<T>>) -> Result<T> {
        tokio::select! {
            biased;
            () = self.next() => Err(interrupted()),
            result = work => result,
        }
    }
}

pub fn interrupted() -> Error {
    Error::new(Code::Cancelled, "interrupted")
}
