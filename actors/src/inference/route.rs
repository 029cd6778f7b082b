//! Where a provider's models are: behind an address, or at a mount that has `system.inference`'s own three ops.

use std::sync::Arc;

use async_stream::try_stream;
use futures::{Stream, StreamExt};
use mountbus_protocol::{
    Activity,
    inference::{COMPLETE, CheckModel, Completion, MODELS, Models, PROGRAMS, STATUS},
};
use mountbus_runtime::{Bus, Result};

use super::{Endpoint, completion, probe, spend::Spend};
use crate::config::{ModelName, Settings};

pub enum Route {
    Endpoint(Endpoint),
    Mount(String),
}

pub async fn mounted_models(settings: &Settings, bus: &Bus) -> Models {
    let mut all = Models::default();
    for (_, mount) in settings.mounted_providers() {
        let models = bus.ask(&mount, MODELS, ()).await;
        let Models { models, errors } =
            models.unwrap_or_else(|error| Models { models: Vec::new(), errors: vec![error] });
        all.models.extend(models);
        all.errors.extend(errors);
    }
    all
}

impl Route {
    pub fn to_mount(settings: &Settings, provider: &str) -> Option<Self> {
        settings.mounted_providers().find(|(name, _)| name == provider).map(|(_, mount)| Self::Mount(mount))
    }

    pub fn host_elsewhere(&self, model: &ModelName) -> Option<String> {
        match self {
            Self::Endpoint(endpoint) => endpoint.host_elsewhere(),
            Self::Mount(mount) if mount == mountbus_protocol::cluster::INFERENCE => {
                Some("another node".into())
            }
            Self::Mount(mount) => {
                (mount == PROGRAMS).then(|| format!("the program `{}` and whoever it calls", model.provider))
            }
        }
    }

    /// Nothing is sent until the stream is polled.
    pub fn reply(
        self,
        bus: &Bus,
        model: ModelName,
        completion: Completion,
    ) -> impl Stream<Item = Result<Activity>> + use<> {
        match self {
            Self::Endpoint(endpoint) => {
                let retries = endpoint.provider.max_retries;
                completion::stream(endpoint, model.model, completion, retries).left_stream()
            }
            Self::Mount(mount) => {
                let (bus, completion) =
                    (bus.clone(), Completion { model: Some(model.to_string()), ..completion });
                let forwarded = try_stream! {
                    for await activity in bus.stream(&mount, COMPLETE, completion).await? {
                        yield activity?;
                    }
                };
                forwarded.right_stream()
            }
        }
    }

    pub async fn check(
        self,
        bus: &Bus,
        spend: &Arc<Spend>,
        settings: &Settings,
        model: ModelName,
    ) -> Result<()> {
        match self {
            Self::Endpoint(endpoint) => {
                let greet = |endpoint, greeting| {
                    let name = model.model.clone();
                    spend.meter(settings, bus.caller(), &model, greeting, move |greeting| {
                        completion::stream(endpoint, name, greeting, 0)
                    })
                };
                probe::check(endpoint, &model.model, greet).await
            }
            Self::Mount(mount) => bus
                .ask(&mount, STATUS, CheckModel { model: Some(model.to_string()) })
                .await?
                .error
                .map_or(Ok(()), Err),
        }
    }
}
