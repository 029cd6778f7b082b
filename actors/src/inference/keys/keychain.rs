//! Keys in the operating system's keychain.

use std::{path::Path, thread, time::Duration};

use keyring::Entry;
use tokio::{sync::oneshot, time::timeout};

use super::Stored;

/// Long enough to type the password that unlocks it, and within the deadline of a prompt.
const PATIENCE: Duration = Duration::from_secs(25);

pub async fn get(home: &Path, name: &str) -> Result<Option<Stored>, String> {
    let text = with_entry(home, name, Entry::get_password).await?;
    Ok(text.and_then(|text| serde_json::from_str(&text).ok()))
}

pub async fn set(home: &Path, name: &str, stored: &Stored) -> Result<(), String> {
    let text = serde_json::to_string(stored).expect("it holds only strings");
    with_entry(home, name, move |entry| entry.set_password(&text))
        .await?
        .ok_or_else(|| "it has no place for keys".into())
}

pub async fn delete(home: &Path, name: &str) -> Result<(), String> {
    with_entry(home, name, Entry::delete_credential).await.map(drop)
}

/// `None` means that there is no such entry.
async fn with_entry<T: Send + 'static>(
    home: &Path,
    name: &str,
    act: impl FnOnce(&Entry) -> keyring::Result<T> + Send + 'static,
) -> Result<Option<T>, String> {
    // Two homes may have different keys for one provider.
    let account = format!("{name} in {}", home.canonicalize().as_deref().unwrap_or(home).display());
    let (sender, outcome) = oneshot::channel();
    // Not the runtime's pool, whose end would wait for a keychain that never answers.
    let work = move || _ = sender.send(Entry::new("mountbus", &account).and_then(|entry| act(&entry)));
    thread::Builder::new().name("mountbus-keychain".into()).spawn(work).map_err(|cause| cause.to_string())?;
    match timeout(PATIENCE, outcome).await {
        Ok(Ok(Ok(value))) => Ok(Some(value)),
        Ok(Ok(Err(keyring::Error::NoEntry))) => Ok(None),
        Ok(Ok(Err(keyring::Error::NoDefaultStore))) => Err("no keychain is running in this login".into()),
        Ok(Ok(Err(cause))) => Err(cause.to_string()),
        _ => Err("the keychain did not answer, and may be locked".into()),
    }
}
