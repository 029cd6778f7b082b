//! Users and tokens: what each may see and do.

mod events;
mod gateways;
mod limits;
mod scene;
mod table;
mod tokens;

use mountbus::{Announcement, actor};
use mountbus_tests::Chat;
use serde_json::{Value, json};

const APPROVALS: &str = "system.approvals";
const TOKENS: &str = "system.tokens";

#[derive(Default)]
struct Till(Vec<Value>);

/// A till.
#[actor]
impl Till {
    #[op(read)]
    fn count(&self) -> usize {
        self.0.len()
    }

    #[op(write)]
    fn ring(&mut self, sale: Value) {
        self.0.push(sale);
    }

    #[op(dangerous)]
    fn empty(&mut self) {
        self.0.clear();
    }

    #[snapshot]
    fn sales(&self) -> Value {
        json!({"sales": self.0})
    }
}

async fn with_tills(mut chat: Chat) -> (Chat, Announcement) {
    for at in ["shop.till", "vault.plum"] {
        chat.bus().mount(at, Till::default).await.unwrap();
    }
    let server = chat.serve();
    (chat, server)
}

/// The server, as the holder of a new token knows it.
async fn token(
    chat: &Chat,
    server: &Announcement,
    user: &str,
    mounts: &[&str],
    effect: &str,
) -> Announcement {
    let created = chat.ask(TOKENS, "create", json!({"user": user, "mounts": mounts, "effect": effect})).await;
    Announcement { token: created["token"].as_str().unwrap().into(), ..server.clone() }
}
