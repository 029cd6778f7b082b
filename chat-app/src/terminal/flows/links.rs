use url::Url;

use crate::terminal::{
    state::State,
    theme::{DANGER, GOOD, WARNING},
};

/// Any other scheme could start any program.
const SCHEMES: [&str; 4] = ["http", "https", "mailto", "file"];

/// What a link into the chat page, such as a run's result, is aimed at.
pub fn mount_of(address: &str) -> Option<String> {
    let mut fields = url::form_urlencoded::parse(address.strip_prefix('?')?.as_bytes());
    fields.find(|(name, _)| name == "mount").map(|(_, mount)| mount.into())
}

pub fn open(state: &mut State, address: &str) {
    let Some(url) = Url::parse(address).ok().filter(|url| SCHEMES.contains(&url.scheme())) else {
        return state.say(format!("Only web, mail and file links open, and not {address}"), WARNING);
    };
    match open::that_detached(url.as_str()) {
        Ok(()) => state.say(format!("Opening {url}"), GOOD),
        Err(cause) => state.say(format!("Nothing here can open {url}: {cause}"), DANGER),
    }
}
