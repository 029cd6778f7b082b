//! What the index knows of a session. It holds no text.

use mountbus_protocol::{Activity, Mount, Reason, UserId, agents};
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::{Event, Lineage, Record, record::Span};
use crate::reply::Run;

#[derive(Clone, Serialize, Deserialize)]
pub struct Head {
    pub session: Uuid,
    pub user: UserId,
    pub target: Mount,
    pub turns: u32,
    pub updated_at: u64,
    /// The offset of the latest prompt, which orders the lists.
    pub place: u64,
    pub opened: Span,
    pub renamed: Option<Span>,
    /// The model that the user last named.
    pub model: Option<String>,
    pub closed: bool,
    pub unread: u32,
    pub lineage: Lineage,
}

impl Head {
    pub(super) fn first(record: &Record, span: Span) -> Self {
        Self {
            session: record.session,
            user: record.user.clone(),
            target: Mount::parse(agents::MOUNT).expect("a valid mount"),
            turns: 0,
            updated_at: record.at,
            place: span.at,
            opened: span,
            renamed: None,
            model: None,
            closed: false,
            unread: 0,
            lineage: Lineage::new(),
        }
    }

    /// Most records are streamed text, which leaves the head as it is.
    pub(super) fn is_changed_by(event: &Event) -> bool {
        match event {
            // Whoever cancels a reply is looking at it.
            Event::Streamed(runs) => {
                matches!(runs.last(), Some(Run::Activity(Activity::Done(ending))) if ending.reason != Reason::Cancelled)
            }
            _ => true,
        }
    }

    pub(super) fn apply(&mut self, record: &Record, span: Span) {
        match &record.event {
            Event::Prompted(prompt) => {
                (self.turns, self.updated_at, self.place) =
                    (record.turn, self.updated_at.max(record.at), span.at);
                if prompt.keep_model {
                    self.model.clone_from(&prompt.model);
                }
            }
            Event::Streamed(_) => (self.turns, self.unread) = (self.turns.max(record.turn), self.unread + 1),
            Event::Read => self.unread = 0,
            Event::Renamed(_) => self.renamed = Some(span),
            Event::Closed(closed) => self.closed = *closed,
            Event::Opened(opening) => {
                (self.target, self.lineage) = (opening.target.clone(), opening.lineage.clone())
            }
            Event::Deleted => {}
        }
    }

    /// The session that its family of forks began with.
    pub(super) fn root(&self) -> Uuid {
        self.lineage.first().map_or(self.session, |&(root, _)| root)
    }
}
