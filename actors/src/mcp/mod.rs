//! An MCP server as a mount. Its tools are declared as ops, and a supervisor keeps it connected.

mod handler;
mod http;
mod oauth;
mod offers;
mod requests;
mod session;
mod stdio;
mod supervisor;
mod trouble;

use std::{
    fs,
    future::ready,
    io,
    path::{Path, PathBuf},
    rc::Rc,
    sync::Arc,
    time::Duration,
};

use mountbus_protocol::mcp::{BeginLogin, FinishLogin, LoginPage, Overview};
use mountbus_runtime::{Bus, Call, Code, Error, Mount, Result, Scope, actor};
use serde_json::{Map, Value};
use tokio::{task::spawn_local, time::timeout};
use tokio_util::task::AbortOnDropHandle;

use self::{oauth::OAuth, supervisor::Supervisor, trouble::Trouble};
use crate::config::mcp::Server;

/// A larger message is dropped as it arrives, and its call fails.
const MESSAGE_BYTES: usize = 8 << 20;
/// How long a reply waits for the lists that its call has changed. After that they are read in the background.
const RELIST_PATIENCE: Duration = Duration::from_secs(1);

struct McpServer {
    supervisor: Rc<Supervisor>,
    supervising: AbortOnDropHandle<()>,
    tokens: Option<PathBuf>,
}

/// Returns without waiting for the server. In a `brief` process it is started only once it is needed, or later.
pub async fn mount(
    bus: &Bus,
    mount: &Mount,
    settings: &Arc<Server>,
    home: Option<&Path>,
    brief: bool,
) -> Result<()> {
    let tokens = home.map(|home| home.join("mcp-tokens").join(format!("{mount}.json")));
    let (settings, patience) = (settings.clone(), Duration::from_secs(settings.timeout_secs.get().into()));
    let factory = move |scope| ready(Ok(McpServer::start(scope, settings.clone(), tokens.clone(), brief)));
    bus.mount_with(mount, factory).external().stuck_after(patience).replace().await
}

/// An MCP server. Its tools are its ops.
#[actor]
impl McpServer {
    fn start(scope: Scope, settings: Arc<Server>, tokens: Option<PathBuf>, brief: bool) -> Self {
        let supervisor = Rc::new(Supervisor::new(scope, settings, tokens.clone(), brief));
        Self {
            supervising: AbortOnDropHandle::new(spawn_local(supervisor.clone().run())),
            supervisor,
            tokens,
        }
    }

    #[declared_ops]
    async fn forward(&self, arguments: Map<String, Value>, call: &Call) -> Result<Value> {
        let cancelled =
            |outcome: &str| Error::new(Code::Cancelled, format_args!("the call was cancelled{outcome}"));
        let session = tokio::select! {
            session = self.supervisor.session() => session?,
            () = call.cancelled() => return Err(cancelled(", and never ran")),
        };
        // However this call ends without an answer, even by being dropped, the server must then show that it lives.
        let doubt = scopeguard::guard((), |()| self.supervisor.doubt(&session));
        let request = async {
            let send = async || requests::send(&session, call.op(), arguments.clone()).await;
            match (send().await, &self.supervisor.oauth) {
                (Err(trouble), Some(oauth)) if oauth.renews_after(&trouble).await? => send().await,
                (outcome, _) => outcome,
            }
        };
        let trouble = tokio::select! {
            biased;
            outcome = request => match outcome {
                Ok(reply) => {
                    scopeguard::ScopeGuard::into_inner(doubt);
                    // The caller's next step must see the tools that this call has brought.
                    tokio::task::yield_now().await;
                    _ = timeout(RELIST_PATIENCE, self.supervisor.relist(&session)).await;
                    return reply.map_err(|error| Error::new(error.code, self.supervisor.redacted(&error.message)));
                }
                Err(trouble) => trouble,
            },
            _ = session.ended.wait() => Trouble::Closed,
            () = call.cancelled() => return Err(cancelled("; the server was told, and the outcome is unknown")),
        };
        match trouble {
            // Over HTTP, this is also how some servers say that they have forgotten the session.
            Trouble::Refused(_) if self.supervisor.oauth.is_none() => {
                scopeguard::ScopeGuard::into_inner(doubt)
            }
            _ => drop(doubt),
        }
        Err(self.supervisor.call_failed(&session, trouble).await)
    }

    /// Connects now, unless it is connected already, and says how things stand.
    #[op(read, people_only, name = "server.connect", deadline_secs = 600)]
    async fn connect(&self) -> Overview {
        _ = self.supervisor.session().await;
        self.supervisor.overview()
    }

    /// Starts signing in, and returns the page where a person gives consent.
    #[op(write, admin, people_only, name = "oauth.begin", deadline_secs = 120)]
    async fn begin_login(&self, BeginLogin { redirect_uri }: BeginLogin) -> Result<LoginPage> {
        let oauth = self.oauth()?;
        // The server's refusal says where to sign in.
        _ = self.supervisor.session().await;
        oauth
            .begin(&redirect_uri)
            .await
            .map(|url| LoginPage { url })
            .map_err(|trouble| self.supervisor.error(&trouble))
    }

    /// Finishes signing in, and connects anew.
    #[op(write, admin, people_only, name = "oauth.finish")]
    async fn finish_login(&self, FinishLogin { callback_url }: FinishLogin) -> Result<()> {
        self.oauth()?.finish(&callback_url).await.map_err(|trouble| self.supervisor.error(&trouble))?;
        self.supervisor.reconnect();
        Ok(())
    }

    /// Forgets the server's tokens.
    #[op(write, admin, people_only, name = "oauth.logout")]
    fn log_out(&self) -> Result<()> {
        self.supervisor.oauth.iter().for_each(|oauth| oauth.tokens.forget());
        // The file may be from a time when the server had a valid `url`.
        match self.tokens.as_ref().map(fs::remove_file) {
            Some(Err(cause)) if cause.kind() != io::ErrorKind::NotFound => {
                Err(Error::new(Code::Storage, cause))
            }
            _ => Ok(()),
        }
    }

    fn oauth(&self) -> Result<&OAuth> {
        let refusal = || Error::new(Code::BadConfig, "only a server with a valid `url` has a login");
        self.supervisor.oauth.as_ref().ok_or_else(refusal)
    }

    #[snapshot]
    fn overview(&self) -> Overview {
        self.supervisor.overview()
    }

    #[on_stop]
    async fn stop(&mut self) {
        self.supervisor.stopping.cancel();
        _ = (&mut self.supervising).await;
    }
}
