//! Which model answers, and where it is.

use std::sync::Arc;

use mountbus_protocol::inference::ModelRole;
use mountbus_runtime::{Code, Error, Result};

use super::{Endpoint, Shared, route::Route};
use crate::config::{ModelName, Preset, Settings};

const NOTHING_SET_UP: &str = "no model is set up; choose one with `mountbus model connect`, or download the built-in \
    one, which needs no account, with `mountbus model pull`";

pub async fn choose(
    shared: &Arc<Shared>,
    settings: &Settings,
    named: Option<String>,
    role: ModelRole,
) -> Result<(Route, ModelName)> {
    let no_model = |message: String| Error::new(Code::NoModel, message);
    let known = || settings.providers.keys().map(String::as_str).collect::<Vec<_>>().join(", ");
    let model = match (named, settings.model_for(role)) {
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
    settings.check_fit(&model, role).map_err(no_model)?;
    if let Some(route) = Route::to_mount(settings, &model.provider) {
        return Ok((route, model));
    }
    let Some(provider) = settings.providers.get(&model.provider) else {
        let (name, known) = (&model.provider, known());
        let step = match Preset::named(name) {
            Some(_) => format!("run `mountbus model connect {name}`"),
            None => format!("set `providers.{name:.100}.base_url`"),
        };
        return Err(no_model(format!("there is no provider `{name:.100}`; {step}, or use one of [{known}]")));
    };
    Ok((Route::Endpoint(Endpoint::open(&model.provider, provider, shared).await?), model))
}
