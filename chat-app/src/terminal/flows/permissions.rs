//! What a model may do without asking, and what it has done.

use mountbus::{
    Result,
    protocol::approvals::{self, AuditEntry, Grant, MOUNT, ReadAudit, Revoke},
};

use super::sessions::when;
use crate::terminal::{
    chat::ChatId,
    dialog::Choice,
    row::Row,
    theme::{ACCENT, FAINT, GOOD, PLAIN},
    ui::Ui,
};

const AUDIT_ENTRIES: usize = 200;

pub async fn show(ui: Ui, _: ChatId, _: String) -> Result<()> {
    let grants = ui.ask(MOUNT, approvals::GRANTS, ()).await?.grants;
    let about = if grants.is_empty() {
        "No tool has been allowed to run without asking."
    } else {
        "Choose one to revoke it."
    };
    let choice = |Grant { grant_id, mount, op, agent, session_id, at, .. }| {
        let reach = if session_id.is_some() { "in one chat" } else { "always" };
        Choice::new(format!("{mount} {op}"), format!("{reach} · {agent} · {}", when(at)), Some(grant_id))
    };
    let choices =
        [Choice::new("Show the audit log", "", None)].into_iter().chain(grants.into_iter().map(choice));
    let Some(grant_id) = ui.choose("Permissions", vec![Row::of(about, PLAIN)], choices.collect()).await?
    else {
        return audit(&ui).await;
    };
    let Grant { mount, op, .. } = ui.ask(MOUNT, approvals::REVOKE, Revoke { grant_id }).await?;
    ui.with(|state| state.say(format!("Revoked for {mount} {op}."), GOOD));
    Ok(())
}

async fn audit(ui: &Ui) -> Result<()> {
    let entries = ui
        .ask(MOUNT, approvals::AUDIT, ReadAudit { cursor: None, limit: Some(AUDIT_ENTRIES) })
        .await?
        .entries;
    let row = |AuditEntry { at, mount, op, event, .. }| {
        let event =
            serde_json::json!(event).to_string().replace(['{', '}', '"'], "").replace(['_', ':'], " ");
        Row::of(when(at), FAINT).and(format!("  {mount} {op}  "), ACCENT).and(event, PLAIN)
    };
    ui.show("Audit log, the latest first", entries.into_iter().map(row).collect(), None)
        .entered()
        .await
        .map(drop)
}
