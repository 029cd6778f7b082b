use url::Url;

use crate::terminal::{
    state::State,
    theme::{DANGER, GOOD, WARNING},
};

/// Any other scheme could start any program.
const SCHEMES: [&str; 4] = ["http", "https", "mailto", "file"];

pub fn open(state: &mut State, address: &str) {
    let Some(url) = Url::parse(address).ok().filter(|url| SCHEMES.contains(&url.scheme())) else {
        return state.say(format!("Only web, mail and file links open, and not {address}"), WARNING);
    };
    match open::that_detached(url.as_str()) {
        Ok(()) => state.say(format!("Opening {url}"), GOOD),
        Err(cause) => state.say(format!("Nothing here can open {url}: {cause}"), DANGER),
    }
}
