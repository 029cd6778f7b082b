//! The settings as they are shown to a caller who may not read them all.

use mountbus_protocol::mounts::List;
use mountbus_runtime::{Bus, Code, Error, Result};
use serde_json::{Value, json};

use super::{Settings, layers};

/// What a page or a terminal needs in order to draw a chat.
const FOR_ALL: [&str; 5] = ["default_model", "chat", "features", "export", "terminal"];

/// Every other setting shows its default.
pub fn limited(settings: &Settings, key: &str, bus: &Bus) -> Result<Value> {
    let (key, caller) = (layers::canonical(key), bus.caller());
    if !key.is_empty() && !FOR_ALL.iter().any(|table| layers::is_within(&key, table)) {
        return Err(Error::new(Code::Forbidden, format_args!("you may read only {}", FOR_ALL.join(", "))));
    }
    let (all, mut shown) = (json!(settings), json!(Settings::default()));
    FOR_ALL.iter().for_each(|&table| shown[table] = all[table].clone());
    let chat = &settings.chat;
    shown["chat"]["pinned"] =
        json!(chat.pinned.iter().filter(|mount| caller.reaches(mount)).collect::<Vec<_>>());
    if !caller.reaches(&chat.target) {
        // A chat opens on something that the caller may talk to, if there is any.
        let usual = Settings::default().chat.target;
        let others = if caller.reaches(&usual) { Vec::new() } else { bus.mounts(List::default()).mounts };
        let reached = others.into_iter().map(|entry| entry.mount).find(|mount| caller.reaches(mount));
        shown["chat"]["target"] = json!(reached.unwrap_or(usual));
    }
    layers::pick(&shown, &key)
}
