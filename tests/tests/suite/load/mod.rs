//! Too much at once, clients that are slow or deaf, and use that goes on for long.

mod deaf;
mod flood;
pub mod raw;
mod slow;
mod soak;
mod workload;

use mountbus::Announcement;
use mountbus_tests::{Link, Outcome};
use serde_json::json;

pub const MIB: usize = 1 << 20;

/// The server as a new token of that user's reaches it.
pub async fn as_user(owner: &Announcement, user: &str) -> Announcement {
    let rights = json!({"user": user, "mounts": ["*"], "effect": "write"});
    let created = Link::post(owner).ask("system.tokens", "create", rights).await;
    Announcement { token: created["token"].as_str().unwrap().into(), ..owner.clone() }
}

async fn assert_served(server: &Announcement) {
    for link in [Link::socket(server).await, Link::post(server)] {
        assert_eq!(link.turn(json!({"text": "hi"})).await, Outcome::complete("re: hi"));
    }
}
