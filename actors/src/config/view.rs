//! The settings as they are shown to a caller who may not read them all.

use mountbus_runtime::{Caller, Code, Error, Result};
use serde_json::{Value, json};

use super::{Settings, layers};

/// What a page or a terminal needs in order to draw a chat.
const FOR_ALL: [&str; 5] = ["default_model", "chat", "features", "export", "terminal"];

/// Every other setting shows its default.
pub fn limited(settings: &Settings, key: &str, caller: &Caller) -> Result<Value> {
    let key = layers::canonical(key);
    if !key.is_empty() && !FOR_ALL.iter().any(|table| layers::is_within(&key, table)) {
        return Err(Error::new(Code::Forbidden, format_args!("you may read only {}", FOR_ALL.join(", "))));
    }
    let (all, mut shown) = (json!(settings), json!(Settings::default()));
    FOR_ALL.iter().for_each(|&table| shown[table] = all[table].clone());
    let chat = &settings.chat;
    shown["chat"]["pinned"] =
        json!(chat.pinned.iter().filter(|mount| caller.reaches(mount)).collect::<Vec<_>>());
    if !caller.reaches(&chat.target) {
        shown["chat"]["target"] = json!(Settings::default().chat.target);
    }
    layers::pick(&shown, &key)
}
