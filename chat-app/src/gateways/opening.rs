//! Sessions that exist before their first prompt, because the other protocol names them or brings their past along.

use mountbus_protocol::{
    Mount, SessionId, TurnId,
    agents::{self, Attachment},
    roster,
    sessions::Import,
};
use serde::Serialize;
use serde_json::json;
use uuid::Uuid;

const TITLE_CHARS: usize = 60;

#[derive(Clone, Default, Serialize)]
pub struct Said {
    pub text: String,
    pub attachments: Vec<Attachment>,
}

pub fn new_session_id() -> SessionId {
    Uuid::now_v7().into()
}

/// What to import, for a session with these prompts and replies.
pub fn opening(id: &SessionId, target: &Mount, title: &str, past: &[(Said, String)]) -> Import {
    let now = mountbus_actors::now();
    let messages = past.iter().zip(1..).flat_map(|((Said { text, attachments }, reply), turn)| {
        let turn_id = TurnId { session: id.clone(), number: turn };
        [
            json!({"role": "user", "text": text, "attachments": attachments, "turnId": turn_id, "turn": turn, "at": now}),
            json!({"role": "assistant", "text": reply, "done": {"reason": "complete"}, "turnId": turn_id, "turn": turn, "at": now}),
        ]
    });
    let agent: &str = if roster::name_of(target).is_some() { target } else { agents::MOUNT };
    let document = json!({
        "mountbus": 1, "sessionId": id, "title": format!("{:.TITLE_CHARS$}", title.trim()), "targetKey": target,
        "user": "", "agent": agent, "turns": past.len(), "closed": false, "unread": 0, "createdAt": now,
        "updatedAt": now, "messages": messages.collect::<Vec<_>>(),
    });
    Import { document: document.to_string(), ephemeral: false }
}
