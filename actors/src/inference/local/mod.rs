mod download;
mod embedding;
mod failure;
mod fetch;
mod hub;
mod name;
mod offers;
mod part;
mod reading;
mod reply;
mod selection;
mod shelf;

use std::{
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use mountbus_engine::{Engine, Summary};
use mountbus_protocol::{
    Activity,
    config::{MOUNT as CONFIG, SET, Set},
    inference::{CheckModel, Chosen, Completion, ModelStatus, Models},
    local::{
        Add, Catalogue, Change, EMBEDDING_MODEL, Embed, Installed, MOUNT, Plan, Progress, Pull, Remove,
        Removed, Wanted,
    },
};
use mountbus_runtime::{Bus, Call, Code, Error, Result, Scope, Streamed, actor};
use serde_json::{Value, json};

use self::{download::Download, embedding::Embedder, hub::Hub, name::Name, shelf::Shelf};
use super::clients::Clients;
use crate::{config::settings_in_force, off_thread};

struct Local {
    scope: Scope,
    shelf: Arc<Shelf>,
    engine: Arc<Engine>,
    embedder: Embedder,
    clients: Arc<Clients>,
}

pub async fn mount(bus: &Bus, home: Option<&Path>) -> Result<()> {
    let shelf = Arc::new(Shelf::new(home.map(|home| home.join("models"))));
    let factory = move |scope| {
        std::future::ready(Ok(Local {
            scope,
            shelf: shelf.clone(),
            engine: Arc::default(),
            embedder: Embedder::default(),
            clients: Arc::default(),
        }))
    };
    // A plan may rightly wait a long time on the hub.
    bus.mount_with(MOUNT, factory).system().stateless().stuck_after(Duration::from_secs(30)).await
}

/// The built-in models, which run in this process.
#[actor]
impl Local {
    /// Streams a model's reply to a list of messages. Nothing is stored.
    #[op(write, open)]
    async fn complete(&self, completion: Completion, call: &Call) -> Result<Streamed<Chosen, Activity>> {
        let settings = settings_in_force(call.bus()).await?;
        let installed = self.find(completion.model.as_deref()).await?;
        let chosen = Chosen { model: installed.model.clone(), ..Chosen::default() };
        Ok(Streamed::new(chosen, reply::stream(self.engine.clone(), installed, completion, &settings.local)))
    }

    #[op(read, internal, deadline_secs = 600)]
    async fn embed(&self, wanted: Embed, call: &Call) -> Result<Vec<Vec<f32>>> {
        let idle_secs = settings_in_force(call.bus()).await?.local.idle_secs;
        self.embedder.embed(self.shelf.clone(), wanted, Duration::from_secs(idle_secs.into())).await
    }

    /// Checks that a model is installed, and that its files can be read.
    #[op(read, open, name = "status.get")]
    async fn status(&self, CheckModel { model }: CheckModel) -> ModelStatus {
        let checked = async { inspect(self.find(model.as_deref()).await?).await }.await;
        ModelStatus { ok: checked.is_ok(), model, error: checked.err() }
    }

    /// The names of the installed models.
    #[op(read, open, name = "models.list")]
    async fn models(&self) -> Result<Models> {
        let installed = self.on_shelf(Shelf::list).await?;
        Ok(Models {
            models: installed.into_iter().map(|installed| installed.model).collect(),
            ..Models::default()
        })
    }

    /// The models that are suggested, and those that are installed.
    #[op(read)]
    async fn catalogue(&self) -> Result<Catalogue> {
        let installed = self.on_shelf(Shelf::list).await?;
        Ok(Catalogue { offered: offers::all(&installed), installed })
    }

    /// Says what a pull would download, from where and to where.
    #[op(read, admin, people_only)]
    async fn plan(&self, Wanted { model }: Wanted, call: &Call) -> Result<Plan> {
        Ok(self.prepare(model.as_deref().unwrap_or(offers::RECOMMENDED), call).await?.plan)
    }

    /// Downloads a model, once a person has agreed to the terms of its plan.
    #[op(write, admin, people_only)]
    async fn pull(&self, Pull { model, consent }: Pull, call: &Call) -> Result<Streamed<Plan, Progress>> {
        let download = self.prepare(&model, call).await?;
        let plan = download.plan.clone();
        if consent.as_ref() != Some(&plan.terms) {
            let message = format!(
                "nothing was downloaded: `consent` must be the `terms` of the plan, {}",
                json!(plan.terms)
            );
            return Err(Error::new(Code::Denied, message));
        }
        let (scope, bus, engine, shelf) =
            (self.scope.clone(), call.bus().clone(), self.engine.clone(), self.shelf.clone());
        let (hold, name) = (self.shelf.hold(&download.name)?, download.name.clone());
        let progress = async_stream::try_stream! {
            let _hold = hold;
            for await progress in download.run(shelf.clone()) {
                yield progress?;
            }
            let installed = off_thread(move || shelf.find(&name)).await?;
            engine.release(installed.path.as_ref());
            welcome(&scope, &bus, installed.model).await;
        };
        Ok(Streamed::new(plan, progress))
    }

    /// Names a GGUF file, or a folder of safetensors, that is on this machine already.
    #[op(write, admin, people_only)]
    async fn add(&self, Add { path, name }: Add, call: &Call) -> Result<Installed> {
        let path = PathBuf::from(path);
        let name = name.map_or_else(|| Name::of_path(&path), |name| Name::parse(&name))?;
        let _hold = self.shelf.hold(&name)?;
        let mut installed = off_thread({
            let name = name.clone();
            move || selection::on_disk(&name, &path)
        })
        .await?;
        installed.licence = inspect(installed.clone()).await?.licence;
        let installed = self.on_shelf(move |shelf| shelf.add(&name, installed)).await?;
        self.engine.release(installed.path.as_ref());
        welcome(&self.scope, call.bus(), installed.model.clone()).await;
        Ok(installed)
    }

    /// Deletes a model that was pulled, or forgets one that was added.
    #[op(dangerous, admin, people_only)]
    async fn remove(&self, Remove { model }: Remove, call: &Call) -> Result<Removed> {
        let name = Name::parse(&model)?;
        let _hold = self.shelf.hold(&name)?;
        if let Ok(installed) = self.find(Some(&model)).await {
            self.engine.release(installed.path.as_ref());
        }
        let (model, is_embedding_model) = (name.to_string(), name.is_embedding_model());
        let freed_bytes = self.on_shelf(move |shelf| shelf.remove(&name)).await?;
        if is_embedding_model {
            self.embedder.release().await;
        }
        replace_default(call.bus(), Some(&model), None).await;
        self.scope.publish(Change::Removed { model: model.clone() });
        Ok(Removed { model, freed_bytes })
    }

    #[snapshot]
    async fn overview(&self) -> Result<Value> {
        let (status, installed) = (self.engine.status(), self.on_shelf(Shelf::list).await?);
        let loaded =
            installed.iter().find(|installed| status.loaded.as_deref() == Some(installed.path.as_ref()));
        Ok(json!({
            "inMemory": loaded.map(|installed| &installed.model),
            "running": status.running,
            "waiting": status.waiting,
            "installed": installed.iter().map(|installed| &installed.model).collect::<Vec<_>>(),
        }))
    }

    async fn on_shelf<T: Send + 'static>(&self, work: impl FnOnce(&Shelf) -> T + Send + 'static) -> T {
        let shelf = self.shelf.clone();
        off_thread(move || work(&shelf)).await
    }

    async fn find(&self, model: Option<&str>) -> Result<Installed> {
        let name = Name::parse(model.unwrap_or(offers::RECOMMENDED))?;
        self.on_shelf(move |shelf| shelf.find(&name)).await
    }

    async fn prepare(&self, model: &str, call: &Call) -> Result<Download> {
        let (name, settings) = (Name::parse(model)?, settings_in_force(call.bus()).await?);
        let folder = self.shelf.folder(&name)?;
        Download::prepare(Hub::new(&settings.local, self.clients.clone()), name, folder).await
    }
}

async fn inspect(Installed { model, path, .. }: Installed) -> Result<Summary> {
    let name = Name::parse(&model)?;
    off_thread(move || examine(&name, path.as_ref()).map_err(|cause| failure::explain(&model, &cause))).await
}

fn examine(name: &Name, path: &Path) -> mountbus_engine::Result<Summary> {
    match name.is_embedding_model() {
        true => embedding::load(path).map(|_| Summary { licence: None }),
        false => mountbus_engine::inspect(path),
    }
}

async fn welcome(scope: &Scope, bus: &Bus, model: String) {
    if !model.eq_ignore_ascii_case(EMBEDDING_MODEL) {
        replace_default(bus, None, Some(&model)).await;
    }
    scope.publish(Change::Installed { model });
}

/// If the settings cannot be written, the model is still there to be named, and the next prompt says what is wrong.
async fn replace_default(bus: &Bus, old: Option<&str>, new: Option<&str>) {
    let Ok(settings) = settings_in_force(bus).await else { return };
    let default = settings.default_model.as_ref().map(|model| model.to_string().to_lowercase());
    if default == old.map(str::to_lowercase) {
        _ = bus.ask(CONFIG, SET, Set { key: "default_model".into(), value: new.into() }).await;
    }
}
