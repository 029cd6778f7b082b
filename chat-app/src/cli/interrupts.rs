use mountbus::{Code, Error, Result};
use tokio::signal::unix::{Signal, SignalKind, signal};

/// Ctrl-C and SIGTERM, which from now on no longer end the process by themselves.
pub struct Interrupts([Signal; 2]);

impl Interrupts {
    pub fn listen() -> Result<Self> {
        let listen = |kind| signal(kind).map_err(Error::failed);
        Ok(Self([listen(SignalKind::interrupt())?, listen(SignalKind::terminate())?]))
    }

    pub async fn next(&mut self) {
        let [interrupt, terminate] = &mut self.0;
        tokio::select! { _ = interrupt.recv() => {}, _ = terminate.recv() => {} }
    }

    /// Fails with `cancelled` if an interrupt comes first.
    pub async fn unless<T>(&mut self, work: impl Future<Output = Result<T>>) -> Result<T> {
        tokio::select! {
            biased;
            () = self.next() => Err(Error::new(Code::Cancelled, "interrupted")),
            result = work => result,
        }
    }
}
