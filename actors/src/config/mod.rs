mod cluster;
mod edit;
mod environment;
mod file;
mod follow;
mod forms;
pub mod host;
mod layers;
pub mod local;
pub mod mcp;
mod presets;
pub mod programs;
pub mod rewrite;
pub mod roster;
mod server;
mod settings;
mod spend;
pub mod tasks;
pub mod telltales;
mod terminal;
mod tools;
mod topics;
mod view;
mod without_secrets;

use std::{path::PathBuf, sync::Arc};

pub use follow::follow;
pub use forms::without_tilde;
use mountbus_protocol::{
    Effect, Op,
    config::{Changed, Get, Listing, MOUNT, Set},
    plans::PlannedChange,
};
use mountbus_runtime::{Bus, Call, Code, Error, Result, Scope, actor};
use parking_lot::Mutex;
pub use presets::{PRESETS, Preset};
use serde::{Deserialize, Serialize};
use serde_json::Value;
pub use settings::{Kind, ModelName, Provider, Secret, Settings, Thinking};
pub use spend::{Amount, PriceRule, Spend};
pub use tools::Policy;
pub use without_secrets::without_secrets;

use self::{
    file::{File, Stamp},
    layers::Resolved,
};
use crate::off_thread;

/// The settings in force, keys included. No link can call it.
pub const IN_FORCE: Op<(), InForce> = Op::new("in_force");
/// The settings that a `set` would put in force. Nothing is written.
pub const PREVIEW: Op<Set, Arc<Settings>> = Op::new("preview");
/// Adds a secret that is not in the settings, such as a token, to those that no model is shown.
pub const HOLD: Op<String, ()> = Op::new("hold");
pub const SECRETS: Op<(), Vec<Secret>> = Op::new("secrets");

pub async fn settings_in_force(bus: &Bus) -> Result<Arc<Settings>> {
    Ok(bus.ask(MOUNT, IN_FORCE, ()).await?.settings)
}

/// All that an agent may set. The rest is policy, providers, secrets, or a way to them.
const AGENTS_MAY_SET: [&str; 3] = ["default_model", "chat.pinned", "export"];

#[derive(Serialize, Deserialize)]
pub struct InForce {
    pub settings: Arc<Settings>,
    /// The variable whose key stands in for a configured provider.
    pub detected: Option<String>,
    /// Why the file as it is now is not in force.
    pub problem: Option<Error>,
}

/// Where settings come from. Each overrides those before it.
#[derive(Clone, Default)]
pub struct Sources {
    /// The host's own, as TOML.
    pub host: String,
    /// Without a file, changes last until the runtime stops.
    pub file: Option<PathBuf>,
    /// The variables to read `MOUNTBUS_…` settings from, and to find a provider's key in if none is named.
    pub environment: Vec<(String, String)>,
    /// Starts even if the file is faulty, with no settings and so no model, so that the file can be repaired.
    pub tolerant: bool,
    /// The process will most likely end without calling a tool, so MCP servers are started only if it lasts.
    pub brief: bool,
}

/// It outlives the actor's restarts.
type Held = Arc<Mutex<Vec<Secret>>>;

struct Config {
    scope: Scope,
    sources: Arc<Sources>,
    file: File,
    held: Held,
    /// The file's text when it was last read.
    text: Result<String>,
    stamp: Option<Stamp>,
    in_force: Resolved,
    problem: Option<Error>,
    has_been_good: bool,
    _watcher: Option<notify::RecommendedWatcher>,
}

pub async fn mount(bus: &Bus, sources: Sources) -> Result<()> {
    let file = sources.file.clone().map_or_else(|| File::Memory(Arc::new(Mutex::default())), File::Disk);
    let (sources, held) = (Arc::new(sources), Held::default());
    let factory = move |scope: Scope| {
        std::future::ready(Config::load(scope, sources.clone(), file.clone(), held.clone()))
    };
    bus.mount_with(MOUNT, factory).system().await
}

/// The settings, from `config.toml` and the environment. Keys and other secrets are hidden.
#[actor]
impl Config {
    fn load(scope: Scope, sources: Arc<Sources>, file: File, held: Held) -> Result<Self> {
        let bus = scope.bus().clone();
        let watcher = file.watch(move || _ = bus.tell(MOUNT, "reread", ()));
        let (stamp, text) = (file.stamp(), file.read());
        let (in_force, problem) = match text.clone().and_then(|text| Resolved::new(&sources, &text)) {
            Ok(in_force) => (in_force, None),
            Err(problem) if sources.tolerant => (Resolved::new(&Sources::default(), "")?, Some(problem)),
            Err(problem) => return Err(problem),
        };
        Ok(Self {
            scope,
            sources,
            file,
            held,
            text,
            stamp,
            in_force,
            has_been_good: problem.is_none(),
            problem,
            _watcher: watcher,
        })
    }

    /// One setting or one table, by its dotted key.
    #[op(read, open)]
    fn get(&mut self, Get { key }: Get, call: &Call) -> Result<Value> {
        self.refresh();
        let (key, caller) = (key.unwrap_or_default(), call.caller());
        match &self.problem {
            _ if !caller.may(self.scope.mount(), call.op(), Effect::Read) => {
                view::limited(&self.in_force.settings, &key, call.bus())
            }
            Some(problem) if !self.has_been_good => Err(problem.clone()),
            _ => self.in_force.get(&key),
        }
    }

    /// Every setting, and where its value came from.
    #[op(read)]
    fn list(&mut self) -> Listing {
        self.refresh();
        let file = self.sources.file.as_ref().map(|path| path.display().to_string());
        Listing { file, settings: self.in_force.list(), problem: self.problem.clone() }
    }

    /// Writes one setting or one table to the file, keeping its comments. It applies from the next turn.
    #[op(write, admin)]
    async fn set(&mut self, Set { key, value }: Set, call: &Call) -> Result<Changed> {
        self.reread();
        let key = layers::canonical(&key);
        if call.caller().agent.is_some() && !AGENTS_MAY_SET.iter().any(|table| layers::is_within(&key, table))
        {
            let allowed = AGENTS_MAY_SET.join(", ");
            let message = format!("only a person may change `{key:.100}`; an agent may set {allowed}");
            return Err(Error::new(Code::Forbidden, message));
        }
        let (text, edited) = self.edited(&key, &value)?;
        if call.caller().in_browser {
            self.in_force.settings.check_page_may_change_to(&edited.settings)?;
        }
        if value.is_null() && self.problem.is_none() && self.text.as_ref() == Ok(&text) {
            self.in_force.get(&key)?;
        }
        self.write(text, edited).await
    }

    #[op(read, internal, admin)]
    fn written(&mut self) -> Value {
        self.refresh();
        self.in_force.written()
    }

    #[op(read, internal, admin)]
    fn check_rewrite(&mut self, changes: Vec<PlannedChange>) -> Result<()> {
        self.refresh();
        self.rewritten(&changes).map(drop)
    }

    #[op(write, internal, admin, people_only)]
    async fn rewrite(&mut self, changes: Vec<PlannedChange>) -> Result<Changed> {
        self.reread();
        let (text, edited) = self.rewritten(&changes)?;
        self.write(text, edited).await
    }

    async fn write(&mut self, text: String, edited: Resolved) -> Result<Changed> {
        let (file, written) = (self.file.clone(), text.clone());
        off_thread(move || file.write(&written)).await?;
        self.text = Ok(text);
        Ok(self.apply(edited))
    }

    #[op(read, internal)]
    fn preview(&mut self, Set { key, value }: Set) -> Result<Arc<Settings>> {
        self.refresh();
        Ok(self.edited(&key, &value)?.1.settings)
    }

    /// At the start a host's mounts are not there yet, so only later settings are checked against them.
    fn resolve(&self, sources: &Sources, text: &str) -> Result<Resolved> {
        let edited = Resolved::new(sources, text)?;
        crate::runs::check::saved(self.scope.bus(), &self.in_force.settings, &edited.settings)
            .map_err(|fault| edited.placed(sources, fault))?;
        Ok(edited)
    }

    /// A refused change is in no file, so its error names a line only if the file was faulty already.
    fn resolve_change(&self, text: &str) -> Result<Resolved> {
        let file = self.sources.file.clone().filter(|_| self.problem.is_some());
        self.resolve(&Sources { file, ..Sources::clone(&self.sources) }, text)
    }

    fn edited(&self, key: &str, value: &Value) -> Result<(String, Resolved)> {
        let text =
            edit::set(&self.text.clone()?, key, value).map_err(|problem| problem.in_file(&self.sources))?;
        let edited = self.resolve_change(&text)?;
        for (key, _) in layers::flatten(key, value).iter().filter(|(_, value)| !value.is_null()) {
            edited.check_applies(key)?;
        }
        Ok((text, edited))
    }

    #[op(read, internal)]
    fn in_force(&mut self) -> InForce {
        self.refresh();
        InForce {
            settings: self.in_force.settings.clone(),
            detected: self.in_force.detected(),
            problem: self.problem.clone(),
        }
    }

    #[op(write, internal)]
    fn hold(&self, secret: String) {
        let mut held = self.held.lock();
        if !held.iter().any(|known| known.expose() == secret.trim()) {
            held.push(Secret::new(&secret));
        }
    }

    #[op(read, internal)]
    fn secrets(&mut self) -> Vec<Secret> {
        self.refresh();
        [self.in_force.settings.secrets(), self.held.lock().clone()].concat()
    }

    /// Every op looks at the file first, so that none acts on settings that have just been edited.
    fn refresh(&mut self) {
        if self.file.stamp() != self.stamp {
            self.reread();
        }
    }

    #[op(read, internal)]
    fn reread(&mut self) {
        self.stamp = self.file.stamp();
        let text = self.file.read();
        if text == self.text {
            return;
        }
        self.text = text;
        match self.text.clone().and_then(|text| self.resolve(&self.sources, &text)) {
            Ok(edited) => _ = self.apply(edited),
            Err(problem) => {
                tracing::warn!(%problem, "the last good settings stay in force");
                self.problem = Some(problem);
            }
        }
    }

    fn apply(&mut self, edited: Resolved) -> Changed {
        let changed = Changed { keys: edited.differences(&self.in_force) };
        (self.in_force, self.problem, self.has_been_good) = (edited, None, true);
        if !changed.keys.is_empty() {
            self.scope.publish(changed.clone());
        }
        changed
    }

    #[snapshot]
    fn settings(&mut self) -> Listing {
        self.list()
    }
}

fn bad_config(message: impl std::fmt::Display) -> Error {
    Error::new(Code::BadConfig, message)
}
