//! What Ann has, for others to try to get at. Each thing holds a word that says who must not learn of it.

use mountbus::Announcement;
use mountbus_tests::{Chat, Exchange, Link, Script};
use serde_json::{Value, json};

use super::{APPROVALS, token, with_tills};

/// In the name of a mount that no narrow token reaches.
pub const UNREACHED: &str = "plum";
/// In what Ann has there, or in another place that her narrow token does not reach.
pub const ANNS_UNREACHED: &str = "pear";
/// In what any token of Ann's may see.
pub const ANNS: &str = "quince";

pub struct Scene {
    pub chat: Chat,
    pub server: Announcement,
    /// With a token that reaches everything.
    pub ann: Link,
    pub session: String,
    /// It waits on `card`.
    pub running: Exchange,
    pub card: Value,
    pub grant: Value,
    pub note: Value,
    /// It waits at a gate.
    pub run: Value,
    pub escalation: Value,
}

impl Scene {
    pub async fn set() -> Self {
        let (chat, server) = with_tills(Chat::on_disk().await).await;
        Self::set_in(chat, server).await
    }

    pub async fn set_in(chat: Chat, server: Announcement) -> Self {
        chat.set("chat.pinned", json!(["vault.plum"])).await;
        let ann = Link::socket(&token(&chat, &server, "ann", &["*"], "dangerous").await).await;
        let calling = async |tool| {
            chat.provider.will(Script::calls(&[(tool, json!({"item": ANNS_UNREACHED}))]));
            let prompt = json!({"text": format!("{ANNS_UNREACHED} {tool}"), "target": "vault.plum"});
            let mut turn = ann
                .send_as(&format!("by-ann-{tool}"), "system.agents", "$prompt", prompt)
                .await
                .acknowledged()
                .await;
            (turn.next_of("approval").await, turn)
        };
        let (card, mut ended) = calling("vault_plum__ring").await;
        ann.ask(APPROVALS, "answer", json!({"approvalId": card["approvalId"], "decision": "always"})).await;
        ended.outcome().await;
        let (card, running) = calling("vault_plum__empty").await;
        let grant = ann.ask(APPROVALS, "grants", json!({})).await["grants"][0]["grantId"].take();
        ann.turn(json!({"text": ANNS, "target": "shop.till"})).await;
        ann.ask("system.projects", "create", json!({"name": "garden", "instructions": ANNS})).await;
        ann.ask("system.identity", "set", json!({"expertise": ANNS})).await;
        let note = json!({"text": format!("The {ANNS_UNREACHED} is on the shelf")});
        let note = ann.ask("system.memory", "save", note).await["noteId"].take();

        chat.set("tasks.job", json!({"inputs": {"what": ""}, "steps": [{"gate": "{{input.what}}?"}]})).await;
        let start = json!({"task": "job", "project": "garden", "input": {"what": ANNS_UNREACHED}});
        let run = crate::runs::rests(&ann, &ann.ask("system.runs", "start", start).await, "waiting").await;
        let escalation = ann.ask("system.inbox", "raise", json!({"title": ANNS_UNREACHED})).await;
        Self { session: ended.session(), running, card, grant, note, run, escalation, ann, chat, server }
    }

    /// Each user and pattern that must get nothing of Ann's, with the words that would show that it had.
    pub fn outsiders(&self) -> [(&'static str, &'static str, Vec<String>); 3] {
        let (session, running) = (&*self.session, &*self.running.session());
        let always = [ANNS_UNREACHED, session, running];
        let outsiders: [(_, _, &[&str]); 3] = [
            ("bob", "*", &[ANNS, "\"ann\"", "by-ann-vault_plum__empty"]),
            ("bob", "shop.*", &[ANNS, "\"ann\"", UNREACHED]),
            ("ann", "shop.*", &[UNREACHED]),
        ];
        outsiders.map(|(user, pattern, own)| {
            (user, pattern, always.iter().chain(own).map(|word| word.to_string()).collect())
        })
    }
}
