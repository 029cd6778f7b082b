mod clients;
mod completion;
mod endpoint;
#[cfg(feature = "local")]
pub mod local;
mod probe;
mod refusal;
mod request;
mod route;
mod silence;
mod standing;
mod wire;

use std::{sync::Arc, time::Duration};

use futures::{StreamExt, future::join_all, stream};
use mountbus_protocol::{
    Activity,
    config::MOUNT as CONFIG,
    inference::{CheckModel, Chosen, Completion, MOUNT, ModelStatus, Models},
};
use mountbus_runtime::{Bus, Call, Code, Error, Result, Streamed, actor};
use serde_json::{Value, json};

use self::{clients::Clients, endpoint::Endpoint, route::Route, standing::Standings};
use crate::config::{IN_FORCE, ModelName, Provider, Settings};

#[derive(Default)]
struct Inference {
    shared: Arc<Shared>,
}

/// What replies in flight share with the actor.
#[derive(Default)]
struct Shared {
    clients: Clients,
    standings: Standings,
}

pub async fn mount(bus: &Bus) -> Result<()> {
    // A check may rightly wait a long time on its provider.
    bus.mount(MOUNT, Inference::default).system().stuck_after(Duration::from_secs(30)).await
}

/// The models, and the providers that serve them.
#[actor]
impl Inference {
    /// Streams a model's reply to a list of messages. Nothing is stored.
    #[op(write)]
    async fn complete(&self, completion: Completion, call: &Call) -> Result<Streamed<Chosen, Activity>> {
        let in_force = call.bus().ask(CONFIG, IN_FORCE, ()).await?;
        let note = |model: &ModelName, variable: String| {
            format!(
                "No provider is set up, so {model} answers, with the key in {variable}. Set `default_model` to choose another."
            )
        };
        let by_default = completion.model.is_none();
        let (route, model) =
            match (self.choose(&in_force.settings, completion.model.clone()), &in_force.problem) {
                (Err(_), Some(problem)) => return Err(problem.clone()),
                (chosen, _) => chosen?,
            };
        let chosen = Chosen {
            model: model.to_string(),
            host: route.host_elsewhere(),
            note: in_force.detected.filter(|_| by_default).map(|variable| note(&model, variable)),
        };
        let stale = in_force
            .problem
            .map(|problem| Ok(Activity::notice(format!("The last good settings are in use. {problem}"))));

        Ok(Streamed::new(chosen, stream::iter(stale).chain(route.reply(call.bus(), model, completion))))
    }

    /// Asks the provider, now, whether it can serve the model.
    #[op(read, name = "status.get")]
    async fn status(&self, CheckModel { model }: CheckModel, call: &Call) -> Result<ModelStatus> {
        let settings = call.bus().ask(CONFIG, IN_FORCE, ()).await?.settings;
        let named = model.clone().or_else(|| settings.default_model.as_ref().map(ModelName::to_string));
        let checked = match self.choose(&settings, model) {
            Ok((route, model)) => route.check(call.bus(), model).await,
            Err(error) => Err(error),
        };
        Ok(ModelStatus { ok: checked.is_ok(), model: named, error: checked.err() })
    }

    /// The models that every provider offers.
    #[op(read, name = "models.list")]
    async fn models(&self, call: &Call) -> Result<Models> {
        let settings = call.bus().ask(CONFIG, IN_FORCE, ()).await?.settings;
        let offers = settings.providers.iter().map(async |(name, provider)| {
            let models = probe::models(&Endpoint::new(name, provider, &self.shared)?).await?;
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

    #[snapshot]
    async fn providers(&self, call: &Call) -> Result<Value> {
        let settings = call.bus().ask(CONFIG, IN_FORCE, ()).await?.settings;
        let describe = |(name, provider): (&String, &Arc<Provider>)| {
            let accepted = self.shared.standings.with(name, provider, |standing| standing.accepted);
            json!({"name": name, "baseUrl": provider.base_url, "acceptedLastRequest": accepted})
        };
        Ok(
            json!({"defaultModel": settings.default_model, "providers": settings.providers.iter().map(describe).collect::<Vec<_>>()}),
        )
    }

    fn choose(&self, settings: &Settings, named: Option<String>) -> Result<(Route, ModelName)> {
        let no_model = |message: String| Error::new(Code::NoModel, message);
        let known = || settings.providers.keys().map(String::as_str).collect::<Vec<_>>().join(", ");
        let model = match (named, &settings.default_model) {
            (Some(named), _) => ModelName::try_from(named).map_err(no_model)?,
            (None, Some(default)) => default.clone(),
            (None, None) if settings.providers.is_empty() => return Err(no_model(NOTHING_SET_UP.into())),
            (None, None) => {
                return Err(no_model(format!(
                    "no model is chosen; set `default_model` to provider/model (providers: {})",
                    known()
                )));
            }
        };
        if let Some(route) = Route::to_mount(settings, &model.provider) {
            return Ok((route, model));
        }
        let Some(provider) = settings.providers.get(&model.provider) else {
            let (name, known) = (&model.provider, known());
            return Err(no_model(format!(
                "there is no provider `{name:.100}`; set `providers.{name:.100}.base_url`, or use one of [{known}]"
            )));
        };
        Ok((Route::Endpoint(Endpoint::new(&model.provider, provider, &self.shared)?), model))
    }
}

const NOTHING_SET_UP: &str = "no model is set up. `mountbus model pull` downloads one that runs here. \
    Or name a Chat Completions server and one of its models in config.toml, \
    as with `mountbus config set providers.ollama.base_url http://127.0.0.1:11434/v1` and then \
    `mountbus config set default_model ollama/MODEL`. The mountbus command also uses a key such as OPENAI_API_KEY from its environment";
