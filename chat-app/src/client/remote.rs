//! A client that stays connected, and may mount actors of its own.

use std::{sync::Arc, time::Duration};

use futures::{SinkExt, StreamExt, future::ready};
use mountbus_protocol::{Op, StreamOp, agents::PROMPT, builtin::SUBSCRIBE};
use mountbus_runtime::{Bus, Code, Error, Mount, Result, Streamed, remote::Uplink};
use serde::{Serialize, de::DeserializeOwned};
use tokio::{sync::watch, time::sleep};
use tokio_tungstenite::tungstenite::Message;
use tokio_util::task::AbortOnDropHandle;

use super::socket;
use crate::Home;

const FIRST_PAUSE: Duration = Duration::from_millis(50);
const LONGEST_PAUSE: Duration = Duration::from_secs(2);

/// A cheap handle on a server's mounts, with the calls of a [`Bus`]. It needs a tokio runtime.
///
/// When the link is lost, open calls and streams fail, and it connects again. The link closes with the last clone.
///
/// ```no_run
/// # use mountbus::{Remote, Runtime, actor};
/// # #[derive(Default)] struct Till;
/// # #[actor] impl Till {}
/// # async fn run(token: &str) -> mountbus::Result<()> {
/// let runtime = Runtime::start()?;
/// runtime.bus().mount("till", Till::default).await?;
///
/// let server = Remote::connect("http://127.0.0.1:8080", token).await?;
/// server.offer(&runtime.bus(), "till").await?;
/// let backlog: serde_json::Value = server.ask("shop.orders", "backlog", ()).await?;
/// # Ok(()) }
/// ```
#[derive(Clone)]
pub struct Remote {
    /// While there is no link, it says why.
    uplink: watch::Receiver<Result<Uplink>>,
    _keeper: Arc<AbortOnDropHandle<()>>,
}

impl Remote {
    /// Fails if the first attempt does.
    pub async fn connect(url: &str, token: &str) -> Result<Self> {
        let server = (url.to_owned(), token.to_owned());
        Self::keep(move || Ok(server.clone())).await
    }

    /// Connects as the owner to the server of a home, wherever that listens at the time.
    pub async fn attach(home: Home) -> Result<Self> {
        Self::keep(move || {
            let absent = format_args!(
                "no server is running in {}; start one with `mountbus serve`",
                home.path().display()
            );
            let server =
                home.running_server().ok_or_else(|| Error::new(Code::Unavailable, absent).retryable())?;
            Ok((server.url, server.token))
        })
        .await
    }

    async fn keep(find: impl Fn() -> Result<(String, String)> + Send + Sync + 'static) -> Result<Self> {
        let (first, mut carrying) = open(find()).await?;
        let (current, uplink) = watch::channel(Ok(first));
        let keeper = tokio::spawn(async move {
            loop {
                carrying.await;
                _ = current.send_replace(Err(Error::new(Code::Unavailable, "the link was lost").retryable()));
                let mut pause = FIRST_PAUSE;
                carrying = loop {
                    sleep(pause).await;
                    pause = LONGEST_PAUSE.min(pause * 2);
                    match open(find()).await {
                        Ok((uplink, carrying)) => {
                            _ = current.send_replace(Ok(uplink));
                            break carrying;
                        }
                        Err(error) => _ = current.send_replace(Err(error)),
                    }
                };
            }
        });
        Ok(Self { uplink, _keeper: Arc::new(AbortOnDropHandle::new(keeper)) })
    }

    /// Completes once there is a link. Without one, a call fails at once, and is safe to send again.
    pub async fn connected(&self) {
        _ = self.uplink.clone().wait_for(Result::is_ok).await;
    }

    /// Calls an op. The call is sent at once, in order; dropping the future cancels it.
    pub fn ask<'a, I: Serialize, O: DeserializeOwned + 'static, N: Into<Op<'a, I, O>>>(
        &self,
        to: &str,
        op: N,
        input: I,
    ) -> impl Future<Output = Result<O>> + Send + use<I, O, N> {
        let sent = self.uplink.borrow().clone().map(|uplink| uplink.ask(to, op.into().name, input));
        async move { sent?.await }
    }

    /// Calls an op that answers with a stream. Dropping the stream cancels it, but never a turn.
    pub fn stream<'a, I, A, T, N>(
        &self,
        to: &str,
        op: N,
        input: I,
    ) -> impl Future<Output = Result<Streamed<A, T>>> + Send + use<I, A, T, N>
    where
        N: Into<StreamOp<'a, I, A, T>>,
        I: Serialize,
        A: DeserializeOwned + 'static,
        T: DeserializeOwned + Send + 'static,
    {
        let sent = self.uplink.borrow().clone().map(|uplink| uplink.stream(to, op.into().name, input));
        async move { sent?.await }
    }

    /// The mount's events. They end with an error when the link does, so that no gap goes unnoticed.
    pub async fn subscribe<T: DeserializeOwned + Send + 'static>(&self, to: &str) -> Result<Streamed<(), T>> {
        self.stream(to, SUBSCRIBE, ()).await
    }

    /// Mounts on the server, under the same addresses, whatever `bus` has at and beneath `root`: now, as it comes and
    /// goes, and again on each new link. Fails if the server refuses what is there now.
    pub async fn offer(&self, bus: &Bus, root: &str) -> Result<()> {
        let (bus, root, mut uplinks) = (bus.clone(), Mount::parse(root)?, self.uplink.clone());
        let first = uplinks.borrow_and_update().clone()?;
        let following = first.offer(&bus, &root).await?;
        tokio::spawn(async move {
            following.await;
            while let Ok(Ok(uplink)) = uplinks.wait_for(Result::is_ok).await.map(|uplink| uplink.clone())
                && uplinks.has_changed().is_ok()
            {
                match uplink.offer(&bus, &root).await {
                    Ok(following) => following.await,
                    Err(error) => {
                        tracing::warn!(%root, %error, "it is not mounted on the server; trying again");
                        sleep(LONGEST_PAUSE).await;
                    }
                }
                // With nothing to offer, a link that is lost refuses nothing.
                sleep(FIRST_PAUSE).await;
            }
        });
        Ok(())
    }
}

/// The future carries the link's frames, and completes when it is lost.
async fn open(server: Result<(String, String)>) -> Result<(Uplink, impl Future<Output = ()> + Send)> {
    let (url, token) = server?;
    let (mut sink, messages) = socket::open(&url, &token).await?.split();
    // A turn belongs to its session, so a reader that leaves must not cancel it.
    let (uplink, outbox, receive) = Uplink::new(&url, PROMPT.name);
    let watched = uplink.clone();
    let carrying = async move {
        let mut frames = outbox.map(|frame| Ok(Message::text(frame)));
        let reading = messages.take_while(|message| ready(message.is_ok())).for_each(|message| {
            if let Ok(Message::Text(frame)) = message {
                receive(frame.as_bytes());
            }
            ready(())
        });
        tokio::select! {
            () = reading => {}
            _ = sink.send_all(&mut frames) => {}
            () = watched.until_silent() => {}
        }
    };
    Ok((uplink, carrying))
}
