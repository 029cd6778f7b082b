mod choice;
mod clients;
mod completion;
mod context_sizes;
mod endpoint;
mod keys;
#[cfg(feature = "local")]
pub mod local;
mod picker;
mod probe;
#[cfg(feature = "programs")]
pub mod programs;
mod refusal;
mod request;
mod route;
mod silence;
mod spend;
mod standing;
mod wire;

use std::{path::Path, sync::Arc, time::Duration};

use futures::{StreamExt, future::join_all, stream};
use mountbus_protocol::{
    Activity, Effect, Mount, Pattern,
    config::MOUNT as CONFIG,
    health,
    inference::{CheckModel, Chosen, Completion, MOUNT, ModelRole, ModelStatus, Models},
    picker::{Connect, Connected, Disconnect, Offers},
    sessions,
    usage::{Query, Report},
};
use mountbus_runtime::{Bus, Call, Caller, Code, Error, Result, Streamed, actor};
use serde_json::{Value, json};

use self::{
    choice::choose, clients::Clients, context_sizes::ContextSizes, endpoint::Endpoint, keys::Keys,
    route::Route, spend::Spend, standing::Standings,
};
#[cfg(feature = "mcp")]
pub use self::{clients::is_loopback, refusal::read_up_to};
pub use self::{context_sizes::LEARN_CONTEXT, spend::estimated_tokens};
use crate::{
    config::{IN_FORCE, ModelName, Provider, settings_in_force},
    session_state::ops::TARGET,
};

struct Inference {
    shared: Arc<Shared>,
    spend: Arc<Spend>,
}

/// What replies in flight share with the actor.
struct Shared {
    keys: Keys,
    clients: Clients,
    standings: Standings,
    context_sizes: ContextSizes,
}

/// It uses the keys of `keys_home`, and keeps what it counts and learns in `home`.
pub async fn mount(bus: &Bus, keys_home: Option<&Path>, home: Option<&Path>) -> Result<()> {
    let spend = Arc::new(Spend::new(home));
    let shared = Arc::new(Shared {
        keys: Keys::new(bus, keys_home),
        clients: Clients::default(),
        standings: Standings::default(),
        context_sizes: ContextSizes::open(home).await?,
    });
    let factory = move || Inference { shared: shared.clone(), spend: spend.clone() };
    // A check may rightly wait a long time on its provider.
    bus.mount(MOUNT, factory).system().stuck_after(Duration::from_secs(30)).await
}

/// A token for scraping metrics lies in a monitor's settings, where many can read it.
fn check_may_spend(caller: &Caller) -> Result<()> {
    let is_of_health = |pattern: &Pattern| pattern.root().as_deref() == Some(health::MOUNT);
    if caller.rights.as_ref().is_some_and(|rights| rights.mounts.iter().all(is_of_health)) {
        let message = "a token that reaches no mount, or only system.health, cannot use a model";
        return Err(Error::new(Code::Forbidden, message));
    }
    Ok(())
}

/// The models, and the providers that serve them.
#[actor]
impl Inference {
    /// Streams a model's reply to a list of messages. Nothing is stored.
    #[op(write, open)]
    async fn complete(&self, completion: Completion, call: &Call) -> Result<Streamed<Chosen, Activity>> {
        check_may_spend(call.caller())?;
        let in_force = call.bus().ask(CONFIG, IN_FORCE, ()).await?;
        let note = |model: &ModelName, variable: String| {
            format!(
                "No provider is set up, so {model} answers, with the key in {variable}. Set `default_model` to choose another."
            )
        };
        let by_default = completion.model.is_none();
        let (route, model) = match (
            choose(&self.shared, &in_force.settings, completion.model.clone(), completion.role).await,
            &in_force.problem,
        ) {
            (Err(_), Some(problem)) => return Err(problem.clone()),
            (chosen, _) => chosen?,
        };
        let chosen = Chosen {
            model: model.to_string(),
            host: route.host_elsewhere(&model),
            context_tokens: self.shared.context_sizes.of(&in_force.settings, &model),
            note: in_force.detected.filter(|_| by_default).map(|variable| note(&model, variable)),
        };
        let stale = in_force
            .problem
            .map(|problem| Ok(Activity::notice(format!("The last good settings are in use. {problem}"))));
        let (bus, name) = (call.bus().clone(), model.clone());
        let reply = move |completion| route.reply(&bus, name, completion);
        let reply = self.spend.meter(&in_force.settings, call.caller(), &model, completion, reply);
        Ok(Streamed::new(chosen, stream::iter(stale).chain(reply)))
    }

    /// The tokens and the cost of the caller's calls, and how much of each cap is spent today.
    #[op(read, personal, name = "usage.get")]
    async fn usage(&self, query: Query, call: &Call) -> Result<Report> {
        let settings = settings_in_force(call.bus()).await?;
        if call.caller().may(&Mount::parse(MOUNT)?, call.op(), Effect::Read) {
            return self.spend.report(settings, call.caller(), query).await;
        }
        // The rest would name agents and sessions that are out of its reach.
        let refusal =
            || Error::new(Code::Forbidden, "you may read the usage of one session only; give `sessionId`");
        call.bus().ask(sessions::MOUNT, TARGET, query.session_id.clone().ok_or_else(refusal)?).await?;
        Ok(Report { caps: Vec::new(), ..self.spend.report(settings, call.caller(), query).await? })
    }

    /// Asks the provider, now, whether it can serve the model.
    #[op(read, open, name = "status.get")]
    async fn status(&self, CheckModel { model }: CheckModel, call: &Call) -> Result<ModelStatus> {
        let settings = settings_in_force(call.bus()).await?;
        let named = model.clone().or_else(|| settings.default_model.as_ref().map(ModelName::to_string));
        let chosen = choose(&self.shared, &settings, model, ModelRole::Chat).await;
        let checked = match check_may_spend(call.caller()).and(chosen) {
            Ok((route, model)) => route.check(call.bus(), &self.spend, &settings, model).await,
            Err(error) => Err(error),
        };
        Ok(ModelStatus { ok: checked.is_ok(), model: named, error: checked.err() })
    }

    /// The models that every provider offers.
    #[op(read, open, name = "models.list")]
    async fn models(&self, call: &Call) -> Result<Models> {
        let settings = settings_in_force(call.bus()).await?;
        let offers = settings.providers.iter().map(async |(name, provider)| {
            let models = probe::models(&Endpoint::open(name, provider, &self.shared).await?).await?;
            Ok(models.into_iter().map(move |model| format!("{name}/{model}")))
        });
        let mut all = route::mounted_models(&settings, call.bus()).await;
        for offer in join_all(offers).await {
            match offer {
                Ok(models) => all.models.extend(models),
                Err(error) => all.errors.push(error),
            }
        }
        Ok(all)
    }

    /// The model that would answer. It asks no provider.
    #[op(read, open, name = "model.get")]
    async fn model(&self, CheckModel { model }: CheckModel, call: &Call) -> Result<Chosen> {
        let in_force = call.bus().ask(CONFIG, IN_FORCE, ()).await?;
        let chosen = choose(&self.shared, &in_force.settings, model, ModelRole::Chat).await;
        let (route, model) = chosen.map_err(|error| in_force.problem.unwrap_or(error))?;
        // It may not have been downloaded.
        if matches!(&route, Route::Mount(mount) if mount == mountbus_protocol::local::MOUNT) {
            route.check(call.bus(), &self.spend, &in_force.settings, model.clone()).await?;
        }
        Ok(Chosen { model: model.to_string(), ..Chosen::default() })
    }

    /// What can be set up: built-in models, a running Ollama, and presets.
    #[op(read, admin, people_only, name = "offers.list")]
    async fn offers(&self, call: &Call) -> Result<Offers> {
        let settings = settings_in_force(call.bus()).await?;
        Ok(picker::offers(&settings, &self.shared, call.bus()).await)
    }

    /// Tries a provider with one short request, and only then stores it, with its key.
    #[op(write, admin, people_only, name = "provider.connect", deadline_secs = 120)]
    async fn connect(&self, request: Connect, call: &Call) -> Result<Connected> {
        picker::connect(request, &self.shared, call.bus()).await
    }

    /// Removes a provider, and its stored key.
    #[op(dangerous, admin, people_only, name = "provider.disconnect")]
    async fn disconnect(&self, Disconnect { provider }: Disconnect, call: &Call) -> Result<()> {
        picker::disconnect(&provider, &self.shared, call.bus()).await
    }

    #[op(write, internal)]
    async fn learn_context(&self, (model, tokens): (ModelName, u64), call: &Call) -> Result<()> {
        let settings = settings_in_force(call.bus()).await?;
        self.shared.context_sizes.learn(&settings, &model, tokens).await
    }

    #[snapshot]
    async fn providers(&self, call: &Call) -> Result<Value> {
        let settings = settings_in_force(call.bus()).await?;
        let describe = |(name, provider): (&String, &Arc<Provider>)| {
            let accepted = self.shared.standings.with(name, provider, |standing| standing.accepted);
            json!({"name": name, "baseUrl": provider.base_url, "acceptedLastRequest": accepted})
        };
        Ok(
            json!({"defaultModel": settings.default_model, "providers": settings.providers.iter().map(describe).collect::<Vec<_>>()}),
        )
    }
}
