//! A runtime with the system actors, and optionally a server.

use std::{sync::Arc, time::Duration};

use futures::FutureExt;
use http::request::Parts;
use mountbus_actors::{AT_REST, DRAIN, HOLD, Sources, mount_rehearsal, mount_system};
use mountbus_protocol::{agents, config};
use mountbus_runtime::{Bus, Code, Error, Result, Runtime};

use crate::{
    Announcement, Home, ScriptedModel,
    browsers::{self, SignIns, new_secret},
    home::Ownership,
    server::{Server, Settings, SignIn, Site, Visitor},
    tokens,
};

const MIN_TOKEN_BYTES: usize = 16;

/// A running mountbus. Dropping it does what [`shutdown`](Self::shutdown) does, and blocks meanwhile.
pub struct App {
    // In the order that they stop: turns end while their watchers can still be told.
    runtime: Runtime,
    site: Closing,
    server: Option<Server>,
    ownership: Option<Ownership>,
    sign_ins: Arc<SignIns>,
    standalone: bool,
    on_demand: bool,
}

/// Ends the site's links, wherever it is nested.
struct Closing(Site);

impl Drop for Closing {
    fn drop(&mut self) {
        self.0.stop();
    }
}

#[derive(Clone, Default)]
#[must_use]
pub struct Builder {
    home: Option<Home>,
    sources: Sources,
    token: Option<String>,
    sign_in: Option<SignIn>,
    scripted: Option<ScriptedModel>,
    standalone: bool,
    on_demand: bool,
    terminal: bool,
}

impl Builder {
    /// Keeps sessions in this home, and reads its `config.toml`. Without one, nothing is written to disk.
    pub fn home(mut self, home: Home) -> Self {
        self.sources.file = Some(home.config_file());
        self.home = Some(home);
        self
    }

    /// Settings in the form of `config.toml`, which overrides them.
    ///
    /// ```no_run
    /// # use mountbus::{App, Home};
    /// # async fn host() -> mountbus::Result<()> {
    /// let settings = r#"
    ///     default_model = "ollama/qwen3"
    ///     providers.ollama.base_url = "http://127.0.0.1:11434/v1"
    ///     server.public_url = "https://shop.example.com/chat/"
    ///     server.allowed_origins = ["https://admin.example.com"]
    /// "#;
    /// let mut app = App::builder().home(Home::at("chat-data")).settings(settings).start().await?;
    /// app.serve("127.0.0.1:7717")?;
    /// # Ok(()) }
    /// ```
    pub fn settings(mut self, toml: impl Into<String>) -> Self {
        self.sources.host = toml.into();
        self
    }

    /// The owner's token, of at least 16 characters. Without it, each start makes a new one.
    ///
    /// ```no_run
    /// # async fn host() -> Result<(), Box<dyn std::error::Error>> {
    /// let app = mountbus::App::builder().token(std::env::var("CHAT_TOKEN")?).start().await?;
    /// # Ok(()) }
    /// ```
    pub fn token(mut self, token: impl Into<String>) -> Self {
        self.token = Some(token.into().trim().into());
        self
    }

    /// The host's own sign-in. It is asked about each request that has no token or cookie of mountbus's own, and
    /// `None` refuses that request. See [`Visitor`].
    pub fn sign_in<F>(mut self, recognise: impl Fn(Parts) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Option<Visitor>> + Send + 'static,
    {
        self.sign_in = Some(Arc::new(move |request| recognise(request).boxed()));
        self
    }

    /// Makes this the default model, whatever the settings say.
    pub fn scripted_model(mut self, model: &ScriptedModel) -> Self {
        self.scripted = Some(model.clone());
        self
    }

    /// Reads `MOUNTBUS_…` settings from the environment and, if no provider is named, uses a key that it finds
    /// there. It is off unless asked for, so that a host never sends its state to a provider that it did not choose.
    pub fn environment(mut self) -> Self {
        let text = |(name, value): (std::ffi::OsString, std::ffi::OsString)| {
            Some((name.into_string().ok()?, value.into_string().ok()?))
        };
        self.sources.environment = std::env::vars_os().filter_map(text).collect();
        self
    }

    /// Tells others that this process owns the home only for the length of one command. That command runs even
    /// if `config.toml` is faulty, though with no model.
    pub fn standalone(mut self) -> Self {
        (self.standalone, self.sources.tolerant) = (true, true);
        self
    }

    /// Starts no MCP server in its first second unless asked to, for a command that will be over by then.
    pub fn brief(mut self, brief: bool) -> Self {
        self.sources.brief = brief;
        self
    }

    /// Tells others that this process owns the home only while it is in use.
    pub fn on_demand(mut self) -> Self {
        self.on_demand = true;
        self
    }

    /// Mounts `host.terminal`, through which whoever may chat can read and type into this account's tmux panes.
    pub fn terminal(mut self) -> Self {
        self.terminal = true;
        self
    }

    /// Starts only the settings, the models, the MCP servers and a trial of the cluster, to see whether they work. It
    /// neither owns nor changes the home, and starts even if that is broken.
    pub async fn rehearse(self) -> Result<Runtime> {
        let runtime = Runtime::start()?;
        mount_rehearsal(&runtime.bus(), self.sources, self.home.as_ref().map(Home::path)).await?;
        Ok(runtime)
    }

    /// Fails with `busy` if another process owns the home.
    pub async fn start(mut self) -> Result<App> {
        let token = self.token.unwrap_or_else(new_secret);
        if token.len() < MIN_TOKEN_BYTES || !token.bytes().all(|byte| byte.is_ascii_graphic()) {
            let message =
                format_args!("a token is {MIN_TOKEN_BYTES} or more ASCII characters, with no space");
            return Err(Error::new(Code::BadConfig, message));
        }
        let ownership = self.home.as_ref().map(Home::own).transpose()?;
        let runtime = Runtime::start()?;
        let in_home = |name| self.home.as_ref().map(|home| home.path().join(name));
        let sign_ins = Arc::new(SignIns::load(in_home("browsers.json")));
        browsers::mount(&runtime.bus(), sign_ins.clone()).await?;
        tokens::mount(&runtime.bus(), sign_ins.tokens.clone(), in_home("tokens")).await?;
        if let Some(model) = &self.scripted {
            model.install(&runtime.bus(), &mut self.sources).await?;
        }
        mount_system(&runtime.bus(), self.sources, self.home.as_ref().map(Home::path)).await?;
        if self.terminal {
            mountbus_actors::mount_terminal(&runtime.bus()).await?;
        }
        runtime.bus().tell(config::MOUNT, HOLD.name, token.clone())?;
        let site = Site::new(runtime.bus(), token, sign_ins.clone(), self.sign_in);
        site.mount_health().await?;
        Ok(App {
            site: Closing(site),
            runtime,
            server: None,
            ownership,
            sign_ins,
            standalone: self.standalone,
            on_demand: self.on_demand,
        })
    }
}

impl App {
    pub fn builder() -> Builder {
        Builder::default()
    }

    /// The bus, acting as the owner. The system actors are mounts like any other, so a host can replace one:
    ///
    /// ```
    /// use mountbus::{App, Streamed, actor, protocol::{Activity, inference::{self, Chosen, Completion}}};
    ///
    /// struct Echo;
    ///
    /// #[actor]
    /// impl Echo {
    ///     #[op(write, open)]
    ///     fn complete(&self, asked: Completion) -> Streamed<Chosen, Activity> {
    ///         let last = asked.messages.last().map(|last| Ok(Activity::Token { text: last.text.to_string() }));
    ///         Streamed::new(Chosen { model: "host/echo".into(), ..Chosen::default() }, futures::stream::iter(last))
    ///     }
    /// }
    ///
    /// # #[tokio::main(flavor = "current_thread")]
    /// # async fn main() -> mountbus::Result<()> {
    /// let app = App::builder().start().await?;
    /// app.bus().mount(inference::MOUNT, || Echo).system().replace().await?;
    /// # Ok(()) }
    /// ```
    pub fn bus(&self) -> Bus {
        self.runtime.bus()
    }

    /// The chat page, the links and the gateways, to nest in the host's own server.
    pub fn site(&self) -> Site {
        self.site.0.clone()
    }

    /// Serves the [`site`](Self::site) at `address`, such as `127.0.0.1:0`, and announces that in the home.
    pub fn serve(&mut self, address: &str) -> Result<Announcement> {
        if self.server.is_some() {
            return Err(Error::new(Code::Busy, "this app is being served already"));
        }
        let server = self.server.insert(Server::start(self.site.0.clone(), address)?);
        let announcement = Announcement {
            url: server.url(),
            token: self.site.0.token().into(),
            pid: std::process::id(),
            on_demand: self.on_demand,
            standalone: self.standalone,
        };

        if let Some(ownership) = &self.ownership {
            ownership.announce(&announcement)?;
        }
        Ok(announcement)
    }

    /// The address of the chat page, with a code that signs one browser in within fifteen minutes. Add `&mount=…`
    /// to aim the chat.
    pub fn chat_link(&self) -> Result<String> {
        let server =
            self.server.as_ref().ok_or_else(|| Error::new(Code::Unavailable, "call `serve` first"))?;
        Ok(format!("{}/?code={}", server.url(), self.sign_ins.invite()))
    }

    /// Like [`unattended`](Self::unattended), but a client that is back within `grace` keeps it in use.
    pub async fn unused_for(&self, grace: Duration) {
        loop {
            let arrivals = self.site.0.vacant().await;
            tokio::time::sleep(grace).await;
            self.at_rest().await;
            if self.site.0.vacant().now_or_never() == Some(arrivals) {
                break;
            }
        }
        self.unattended().await;
    }

    async fn at_rest(&self) {
        _ = self.bus().within(Duration::MAX).ask(agents::MOUNT, AT_REST, ()).await;
        _ = self
            .bus()
            .within(Duration::MAX)
            .ask(mountbus_protocol::runs::MOUNT, mountbus_actors::RUNS_AT_REST, ())
            .await;
    }

    /// Completes once no turn is at work and no client is attached. From then on, new ones are turned away.
    pub async fn unattended(&self) {
        self.at_rest().await;
        self.site.0.unattended().await;
    }

    /// Refuses new prompts, fails `/readyz`, and waits up to `server.drain_secs` until no turn is at work. It returns
    /// whether none is. Call [`shutdown`](Self::shutdown) next, while the host's own server is still up.
    ///
    /// ```no_run
    /// # async fn host(app: mountbus::App) -> std::io::Result<()> {
    /// use tokio::signal::unix::{SignalKind, signal};
    ///
    /// signal(SignalKind::terminate())?.recv().await;
    /// app.drain().await;
    /// app.shutdown().await;
    /// # Ok(()) }
    /// ```
    pub async fn drain(&self) -> bool {
        let patience = Duration::from_secs(Settings::read(&self.bus()).await.drain_secs);
        // Posted first, so that no prompt is taken once `/readyz` has failed.
        let drained = self.bus().within(patience).ask(agents::MOUNT, DRAIN, ());
        self.site.0.report_draining();
        drained.await.is_ok()
    }

    /// Drains every actor, stores running turns as `interrupted`, and lets go of the home.
    pub async fn shutdown(self) {
        let Self { runtime, site, server, ownership, .. } = self;
        site.0.turn_away();
        ownership.iter().for_each(Ownership::withdraw);
        runtime.shutdown().await;
        drop((site, server));
    }
}
