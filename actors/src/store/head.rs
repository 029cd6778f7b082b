//! What the index knows of a session. It holds no text.

use mountbus_protocol::{Activity, Mount, Reason, UserId, agents, projects, sessions::List};
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::{Digest, Event, Lineage, Record, record::Span};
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
    /// See [`project_key`].
    #[serde(skip_serializing_if = "Option::is_none")]
    pub project: Option<Digest>,
    /// The record that names its project, if it began as a scratch thread.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bound: Option<Span>,
    /// The model that the user last named.
    pub model: Option<String>,
    pub closed: bool,
    pub unread: u32,
    pub lineage: Lineage,
    /// Its latest turn waits on a card.
    #[serde(default)]
    pub waiting: bool,
    /// The offset of the latest record that has changed how a reply stands.
    #[serde(default)]
    pub moved: u64,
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
            project: record.project.as_deref().and_then(project_key),
            bound: None,
            model: None,
            closed: false,
            unread: 0,
            lineage: Lineage::new(),
            waiting: false,
            moved: 0,
        }
    }

    /// Most records are streamed text, which leaves the head as it is.
    pub(super) fn is_changed_by(event: &Event) -> bool {
        match event {
            Event::Streamed(runs) => runs.iter().any(|run| {
                matches!(run, Run::Activity(Activity::Approval(_) | Activity::Decision(_))) || is_news(run)
            }),
            _ => true,
        }
    }

    pub(super) fn apply(&mut self, record: &Record, span: Span) {
        match &record.event {
            Event::Prompted(prompt) => {
                (self.turns, self.updated_at, self.place) =
                    (record.turn, self.updated_at.max(record.at), span.at);
                self.waiting = false;
                if prompt.keep_model {
                    self.model.clone_from(&prompt.model);
                }
            }
            Event::Streamed(runs) => {
                (self.turns, self.moved) = (self.turns.max(record.turn), span.at);
                self.unread += u32::from(runs.last().is_some_and(is_news));
                self.waiting = matches!(runs.last(), Some(Run::Activity(Activity::Approval(_))));
            }
            Event::Read => self.unread = 0,
            Event::Renamed(_) => self.renamed = Some(span),
            Event::Closed(closed) => self.closed = *closed,
            Event::Bound => {
                (self.project, self.bound) = (record.project.as_deref().and_then(project_key), Some(span))
            }
            Event::Opened(opening) => {
                (self.target, self.lineage) = (opening.target.clone(), opening.lineage.clone())
            }
            Event::Moved | Event::Deleted => {}
        }
    }

    pub fn is_among(&self, List { target_key, project, .. }: &List) -> bool {
        target_key.as_ref().is_none_or(|target| *target == self.target)
            && project.as_deref().is_none_or(|name| project_key(name) == self.project)
    }

    /// The session that its family of forks began with.
    pub(super) fn root(&self) -> Uuid {
        self.lineage.first().map_or(self.session, |&(root, _)| root)
    }
}

/// Stands for a project's name in the index. A blank name is no project.
pub fn project_key(name: &str) -> Option<Digest> {
    Some(projects::folded(name)).filter(|name| !name.is_empty()).map(|name| Digest::of(&name))
}

/// Whoever cancels a reply is looking at it.
fn is_news(run: &Run) -> bool {
    matches!(run, Run::Activity(Activity::Done(ending)) if ending.reason != Reason::Cancelled)
}
