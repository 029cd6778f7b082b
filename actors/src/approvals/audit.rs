//! The log of every decision and call.

use std::{io, path::PathBuf, sync::Arc};

use mountbus_protocol::{
    Mount, UserId,
    approvals::{Audit, AuditEntry, Audited, Grant, ReadAudit},
};
use mountbus_runtime::{Caller, Code, Error, Result};

use super::ops::Subject;
use crate::{ledger::Ledger, off_thread, store::now};

pub struct AuditLog(Arc<Ledger>);

impl AuditLog {
    pub fn new(path: Option<PathBuf>) -> Self {
        Self(Arc::new(Ledger::new(path)))
    }

    pub fn add(&self, user: &UserId, agent: &Mount, subject: Subject, event: Audited) -> Result<()> {
        let Subject { turn, call_id, mount, op, arguments_sha256, .. } = subject;
        let entry = AuditEntry {
            turn_id: Some(turn),
            call_id: Some(call_id),
            arguments_sha256: Some(arguments_sha256),
            ..entry(user.clone(), agent.clone(), mount, op, event)
        };
        self.0.append(&entry).map_err(failure)
    }

    pub fn add_revocation(&self, Grant { user, agent, mount, op, .. }: Grant) -> Result<()> {
        self.0.append(&entry(user, agent, mount, op, Audited::Revoked)).map_err(failure)
    }

    pub async fn sync(&self) -> Result<()> {
        let ledger = self.0.clone();
        off_thread(move || ledger.sync()).await.map_err(failure)
    }

    pub async fn page(&self, caller: Caller, ReadAudit { cursor, limit }: ReadAudit) -> Result<Audit> {
        let (ledger, limit) = (self.0.clone(), limit.unwrap_or(50).clamp(1, 1000));
        let read = move || {
            let (mut page, mut reached) = (Audit { entries: Vec::new(), next: None }, 0);
            ledger.read_back(cursor.unwrap_or(u64::MAX), |at, entry: AuditEntry| {
                let is_theirs = entry.user == caller.user && caller.reaches(&entry.mount);
                if is_theirs && page.entries.len() == limit {
                    page.next = Some(reached);
                } else if is_theirs {
                    page.entries.push(entry);
                    reached = at;
                }
                page.next.is_none()
            })?;
            Ok(page)
        };
        off_thread(read).await.map_err(failure)
    }
}

fn entry(user: UserId, agent: Mount, mount: Mount, op: String, event: Audited) -> AuditEntry {
    AuditEntry {
        at: now(),
        user,
        agent,
        mount,
        op,
        event,
        turn_id: None,
        call_id: None,
        arguments_sha256: None,
    }
}

fn failure(cause: io::Error) -> Error {
    Error::new(Code::Storage, format_args!("cannot use the audit log, audit.jsonl: {cause}")).retryable()
}
