//! A server's settings come from its own environment. An attached command must not send its prompt to another
//! model than its own environment names.

use mountbus::{Client, Code, Error, Result, protocol::config};

/// The model that this command's environment names, if the home's owner would choose another.
pub async fn own_model(client: &Client) -> Result<Option<String>> {
    let variables = std::env::vars_os()
        .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)));
    let decides = |name: &str| name == "MOUNTBUS_DEFAULT_MODEL" || name.starts_with("MOUNTBUS_PROVIDERS__");
    let variables: Vec<_> =
        variables.filter(|(name, value)| decides(name) && !value.trim().is_empty()).collect();
    if variables.is_empty() {
        return Ok(None);
    }
    let listing = client.ask(config::MOUNT, config::LIST, ()).await?;
    let mut model = None;
    for (name, value) in variables {
        let theirs = listing.settings.iter().find(|setting| setting.variable.as_ref() == Some(&name));
        if name == "MOUNTBUS_DEFAULT_MODEL" {
            model = theirs.is_none_or(|setting| setting.value != value).then_some(value);
        } else if theirs.is_none() {
            let message = format!(
                "{name} is set here, but not for the process that owns this home; restart that with it, or unset it"
            );
            return Err(listing.problem.unwrap_or_else(|| Error::new(Code::BadConfig, message)));
        }
    }
    Ok(model)
}
