//! Keeps a server connected: starts it, checks on it when in doubt, and starts it again.

mod report;

use std::{
    cell::RefCell,
    future::pending,
    path::PathBuf,
    rc::Rc,
    sync::Arc,
    time::{Duration, Instant},
};

use mountbus_protocol::builtin::{Pong, Status};
use mountbus_runtime::{Error, Result, Scope};
use tokio::{
    sync::watch,
    time::{sleep, timeout},
};
use tokio_util::sync::CancellationToken;

use super::{
    http,
    oauth::OAuth,
    offers::Offers,
    session::Session,
    stdio::{self, Process},
    trouble::Trouble,
};
use crate::{config::mcp::Server, excerpt::Excerpt};

const FIRST_BACKOFF: Duration = Duration::from_secs(1);
const MAX_BACKOFF: Duration = Duration::from_secs(60);
/// After this long, turns and calls no longer wait for a server that is still starting.
const SLOW_START: Duration = Duration::from_secs(10);
/// A server that keeps announcing changes is read no more often than this.
const RELIST_PAUSE: Duration = Duration::from_millis(250);
const STDERR_BYTES: usize = 4 << 10;

pub struct Supervisor {
    scope: Scope,
    settings: Arc<Server>,
    /// Every HTTP server has one, used or not.
    pub oauth: Option<OAuth>,
    pub stopping: CancellationToken,
    state: watch::Sender<State>,
    /// By the latest process.
    printed: RefCell<Arc<Excerpt>>,
    problem: RefCell<Option<Error>>,
    /// The process runs one short command, which has no use for warnings about servers.
    brief: bool,
}

#[derive(Clone)]
enum State {
    /// The supervisor is connecting, or checking on the connection. Calls wait.
    Wanted,
    Up(Rc<Session>),
    /// There is no connection, and a call ends the pause before the next attempt.
    Idle,
    /// The same, after an attempt that failed.
    Failed(Error),
}

impl Supervisor {
    pub fn new(scope: Scope, settings: Arc<Server>, tokens: Option<PathBuf>, brief: bool) -> Self {
        let address = settings.address().and_then(Result::ok);
        Self {
            oauth: address.map(|url| OAuth::new(scope.bus(), settings.clone(), url, tokens)),
            stopping: CancellationToken::new(),
            state: watch::Sender::new(if brief { State::Idle } else { State::Wanted }),
            printed: RefCell::new(Arc::new(Excerpt::new(STDERR_BYTES))),
            problem: RefCell::default(),
            scope,
            settings,
            brief,
        }
    }

    pub async fn run(self: Rc<Self>) {
        let (mut process, mut session) = (None, None);
        self.stopping.run_until_cancelled(self.keep_connected(&mut process, &mut session)).await;
        self.state.send_replace(State::Idle);
        if let Some(session) = session {
            session.close().await;
        }
        if let Some(process) = process {
            process.child.stop().await;
        }
    }

    async fn keep_connected(&self, process: &mut Option<Process>, kept: &mut Option<Rc<Session>>) {
        let mut backoff = FIRST_BACKOFF;
        loop {
            _ = timeout(backoff, self.until_wanted()).await;
            self.state.send_replace(State::Wanted);
            let began = Instant::now();
            let mut trouble = match self.start(process).await {
                Ok(session) => self.serve(kept.insert(session), process).await,
                Err(trouble) => trouble,
            };
            if let Some(process) = process.take() {
                trouble = process.bury(trouble).await;
            }
            let (error, was_up) = (self.error(&trouble).retryable(), kept.is_some());
            if let Some(session) = kept.take() {
                _ = session.ended.set(trouble);
            }
            if self.problem.replace(Some(error.clone())).as_ref() != Some(&error) && !self.brief {
                tracing::warn!("{error}");
            }
            let status = if was_up { Status::Restarting } else { Status::Failed };
            self.scope.report(Some(Pong { status, detail: Some(error.message.clone()) }));
            self.state.send_replace(if was_up { State::Idle } else { State::Failed(error) });
            backoff = if was_up && began.elapsed() > MAX_BACKOFF {
                FIRST_BACKOFF
            } else {
                (backoff * 2).min(MAX_BACKOFF)
            };
        }
    }

    async fn start(&self, process: &mut Option<Process>) -> Result<Rc<Session>, Trouble> {
        let printed = Arc::new(Excerpt::new(STDERR_BYTES));
        self.printed.replace(printed.clone());
        let connect = async |opening| match &self.oauth {
            Some(oauth) => http::connect(&self.settings, oauth, opening).await,
            None => stdio::connect(self.scope.bus(), &self.settings, opening, &printed, process).await,
        };
        let starting = async {
            self.settings.address().transpose()?;
            let session = Session::open(connect).await?;
            self.relist(&session).await.map(|()| session)
        };
        let tardy = async {
            sleep(SLOW_START).await;
            if self.problem.borrow().is_none() {
                let detail = Some(format!("{} is still starting; try again shortly", self.scope.mount()));
                self.scope.report(Some(Pong { status: Status::Starting, detail }));
            }
            pending().await
        };
        tokio::select! { started = self.in_time("start", starting) => started, never = tardy => never }
    }

    /// Returns why the session is over.
    async fn serve(&self, session: &Rc<Session>, process: &mut Option<Process>) -> Trouble {
        self.problem.take();
        self.scope.report(None);
        self.state.send_replace(State::Up(session.clone()));
        let stale = &session.client.service().stale;
        let checking = async {
            loop {
                self.until_wanted().await;
                let checked = match self.oauth {
                    None => session.ping().await,
                    // The server may have been restarted, with other tools.
                    Some(_) => {
                        stale.send_replace(true);
                        self.relist(session).await
                    }
                };
                match checked {
                    Ok(()) => _ = self.state.send_replace(State::Up(session.clone())),
                    Err(trouble) => return trouble,
                }
            }
        };
        let relisting = async {
            loop {
                _ = stale.subscribe().wait_for(|&stale| stale).await;
                if self.relist(session).await.is_err() {
                    self.doubt(session);
                }
                sleep(RELIST_PAUSE).await;
            }
        };
        let exiting = async {
            match process {
                Some(process) => _ = process.child.process.wait().await,
                None => pending().await,
            }
        };
        let trouble = tokio::select! {
            biased;
            trouble = session.ended.wait() => trouble.clone(),
            () = exiting => Trouble::Closed,
            trouble = checking => trouble,
            trouble = session.listen() => trouble,
            never = relisting => never,
        };
        self.doubt(session);
        trouble
    }

    /// Declares the server's offers anew, if they have changed.
    pub async fn relist(&self, session: &Session) -> Result<(), Trouble> {
        let _alone = session.listing.lock().await;
        let stale = &session.client.service().stale;
        if stale.send_replace(false) {
            let unread = scopeguard::guard((), |()| _ = stale.send_replace(true));
            let offers = self.in_time("list its tools", Offers::read(&session.client)).await;
            scopeguard::ScopeGuard::into_inner(unread);
            let offers = offers?;
            let deadline = Duration::from_secs(self.settings.timeout_secs.get().into());
            self.scope.declare(offers.ops(&session.client), deadline);
            session.offers.replace(offers);
        }
        Ok(())
    }

    async fn in_time<T>(
        &self,
        what: &str,
        work: impl Future<Output = Result<T, Trouble>>,
    ) -> Result<T, Trouble> {
        let limit = Duration::from_secs(self.settings.startup_timeout_secs.get().into());
        let late =
            |_| Trouble::Other(format!("it did not {what} within {limit:?}; see `startup_timeout_secs`"));
        timeout(limit, work).await.map_err(late)?
    }

    async fn until_wanted(&self) {
        _ = self.state.subscribe().wait_for(|state| matches!(state, State::Wanted)).await;
    }

    /// The connection, after at most one attempt to make it.
    pub async fn session(&self) -> Result<Rc<Session>> {
        let (mut states, mut has_waited) = (self.state.subscribe(), false);
        loop {
            let state = states.borrow_and_update().clone();
            match state {
                State::Up(session) => return Ok(session),
                State::Failed(error) if has_waited => return Err(error),
                State::Failed(_) | State::Idle => _ = self.state.send_replace(State::Wanted),
                State::Wanted => has_waited = states.changed().await.is_ok(),
            }
        }
    }

    /// Holds further calls back until the server has been checked.
    pub fn doubt(&self, session: &Rc<Session>) {
        if matches!(&*self.state.borrow(), State::Up(current) if Rc::ptr_eq(current, session)) {
            self.state.send_replace(State::Wanted);
        }
    }

    pub fn reconnect(&self) {
        if let State::Up(session) = self.state.send_replace(State::Wanted) {
            _ = session.ended.set(Trouble::other("it is being connected anew"));
        }
    }
}
