//! One connection to a server, from its handshake to its end.

use std::{cell::RefCell, future::pending, rc::Rc, time::Duration};

use rmcp::{
    RoleClient,
    model::{ClientRequest, ProtocolVersion, SubscriptionFilter},
    service::{ClientLifecycleMode, RunningService},
};
use tokio::{
    sync::{Mutex, SetOnce},
    time::{sleep, timeout},
};

use super::{handler::Handler, offers::Offers, trouble::Trouble};

/// How long a process has to show that it lives, after a call to it was cancelled.
const PING_PATIENCE: Duration = Duration::from_secs(1);
const CLOSE_PATIENCE: Duration = Duration::from_millis(500);
const LISTEN_AGAIN_AFTER: Duration = Duration::from_secs(5);

pub type Client = RunningService<RoleClient, Handler>;

pub struct Session {
    pub client: Client,
    pub offers: RefCell<Offers>,
    /// Held while the offers are read.
    pub listing: Mutex<()>,
    pub ended: SetOnce<Trouble>,
}

impl Session {
    /// Opens with `initialize`, because some older servers exit on the newest revision's `server/discover`, or
    /// never answer it. A server that knows only the newest revision refuses `initialize`, and is then asked its way.
    pub async fn open(
        mut connect: impl AsyncFnMut(ClientLifecycleMode) -> Result<Client, Trouble>,
    ) -> Result<Rc<Self>, Trouble> {
        let newest = ClientLifecycleMode::Discover { preferred_versions: vec![ProtocolVersion::LATEST] };
        let client = match connect(ClientLifecycleMode::Initialize).await {
            Err(refusal @ Trouble::Refused(_)) => connect(newest).await.map_err(|second| match second {
                Trouble::Unauthorized(_) => second,
                _ => refusal,
            }),
            connected => connected,
        }?;
        Ok(Rc::new(Self { client, offers: <_>::default(), listing: <_>::default(), ended: SetOnce::new() }))
    }

    /// Any answer will do: the newest revision has no `ping`, and says so.
    pub async fn ping(&self) -> Result<(), Trouble> {
        let answer =
            timeout(PING_PATIENCE, self.client.send_request(ClientRequest::PingRequest(<_>::default())));
        match answer.await.map(|answer| answer.map_err(Trouble::from)) {
            Ok(Ok(_) | Err(Trouble::Refused(_))) => Ok(()),
            Ok(Err(trouble)) => Err(trouble),
            Err(_) => Err(Trouble::other("it stopped answering, and was killed")),
        }
    }

    /// In the newest revision, a server tells of changes only when it is asked to.
    pub async fn listen(&self) -> Trouble {
        if self.client.peer_info().is_some_and(|server| !server.protocol_version.has_initialize()) {
            let mut lists = SubscriptionFilter::default();
            (lists.tools_list_changed, lists.resources_list_changed, lists.prompts_list_changed) =
                (Some(true), Some(true), Some(true));
            let mut changes = self.client.listen(lists.clone()).await;
            while let Ok(listening) = &mut changes {
                if !matches!(listening.next().await, Ok(Some(_))) {
                    sleep(LISTEN_AGAIN_AFTER).await;
                    changes = self.client.listen(lists.clone()).await;
                }
                self.client.service().stale.send_replace(true);
            }
            if let Err(trouble @ (Trouble::Closed | Trouble::Other(_))) = changes.map_err(Trouble::from) {
                return trouble;
            }
        }
        pending().await
    }

    /// Closes a process's input, or tells an HTTP server that the session is over.
    pub async fn close(self: Rc<Self>) {
        if let Some(mut session) = Rc::into_inner(self) {
            _ = session.client.close_with_timeout(CLOSE_PATIENCE).await;
        }
    }
}
