//! Stands in for the keychain in a build without it.

use std::path::Path;

use super::Stored;

const ABSENT: &str = "this program was built without the feature `keychain`";

pub async fn get(_: &Path, _: &str) -> Result<Option<Stored>, String> {
    Err(ABSENT.into())
}

pub async fn set(_: &Path, _: &str, _: &Stored) -> Result<(), String> {
    Err(ABSENT.into())
}

pub async fn delete(_: &Path, _: &str) -> Result<(), String> {
    Err(ABSENT.into())
}
