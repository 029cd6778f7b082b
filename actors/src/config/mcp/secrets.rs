//! Which of a server's settings are secret. Not all are: hiding a path, or `production`, would garble what a model reads.

use std::env;

use super::{OAuth, Server, VARIABLE, expand};
use crate::config::{
    Secret,
    telltales::{self, is_path, is_telling, without_scheme},
};

/// A value that is this long may be a secret under any name.
const OPAQUE_BYTES: usize = 12;

impl Server {
    pub fn secrets(&self) -> Vec<Secret> {
        let OAuth { client_id, client_secret, private_key, identity, .. } = &self.oauth;
        let own =
            client_secret.iter().chain(private_key).chain(identity.iter().map(|identity| &identity.id_token));
        let mut found: Vec<_> = own.filter_map(|value| expand(value.expose()).ok()).collect();
        for (name, value) in self.env.iter().chain(&self.headers) {
            found.extend(expand(value.expose()).ok().filter(|_| is_telling(name)));
            found.extend(
                variables(value.expose()).filter(|(name, _)| is_telling(name)).map(|(_, value)| value),
            );
        }
        let mut before = "";
        for argument in &self.args {
            let is_secret =
                |value: &String| value.len() >= OPAQUE_BYTES || is_telling(argument) || is_telling(before);
            found.extend(variables(argument).map(|(_, value)| value).filter(is_secret));
            before = if argument.starts_with('-') { argument } else { "" };
        }
        found.extend(telltales::in_arguments(&self.args));
        found.extend(self.secrets_in_url());
        if let (Some(id), Some(Ok(secret))) =
            (client_id, client_secret.as_ref().map(|secret| expand(secret.expose())))
        {
            found.push(telltales::basic(id, &secret));
        }
        as_secrets(found)
    }

    /// For its errors, where hiding too much does no harm: also each long value in `env` and `headers`.
    #[cfg(feature = "mcp")]
    pub fn possible_secrets(&self) -> Vec<Secret> {
        let values =
            self.env.values().chain(self.headers.values()).filter_map(|value| expand(value.expose()).ok());
        [self.secrets(), as_secrets(values.filter(|value| value.len() >= OPAQUE_BYTES).collect())].concat()
    }

    fn secrets_in_url(&self) -> Vec<String> {
        let (Some(typed), Some(Ok(url))) = (&self.url, self.address()) else { return Vec::new() };
        let origin = url.origin().ascii_serialization() + "/";
        let filled = variables(typed).map(|(_, value)| value).filter(|value| !origin.contains(value));
        filled.chain(telltales::in_url(&url)).chain(telltales::in_path(&url).map(String::from)).collect()
    }
}

fn as_secrets(values: Vec<String>) -> Vec<Secret> {
    values.iter().filter(|value| !is_path(value)).map(|value| Secret::new(without_scheme(value))).collect()
}

/// Those that `text` names and that are set, with their values.
fn variables(text: &str) -> impl Iterator<Item = (String, String)> {
    VARIABLE.captures_iter(text).filter_map(|found| Some((found[1].to_owned(), env::var(&found[1]).ok()?)))
}
