//! One open chat.

use std::rc::Rc;

use mountbus::{
    Error, Mount,
    conversation::{Conversation, Question},
    protocol::{
        Reason, SessionId,
        agents::Prompt,
        approvals::Card,
        builtin::Introspection,
        runs::{Run, State},
        usage::Spent,
    },
};
use tokio::{sync::Notify, task::AbortHandle};
use uuid::Uuid;

use super::{composer::Composer, sync, ui::Ui, view::Transcript};

pub type ChatId = Uuid;

pub struct Chat {
    pub id: ChatId,
    pub mount: Mount,
    /// What is at the mount, or why nothing answers there.
    pub target: Option<Result<Introspection, Error>>,
    pub conversation: Conversation,
    /// Why the session cannot be read.
    pub problem: Option<Error>,
    /// A model that the next prompt switches the session to.
    pub picked_model: Option<String>,
    /// The project that its session is to start in.
    pub project: Option<String>,
    pub spent: Option<Spent>,
    /// Those that it has started, the newest first.
    pub runs: Vec<Run>,
    /// What the probe found when the reply fell silent: nothing wrong, or this.
    pub silence: Option<Option<Error>>,
    /// Its prompts ask to be kept off the disk.
    pub ephemeral: bool,
    /// Its next prompt stays in its session, whatever its topic.
    pub stays: bool,
    pub composer: Composer,
    pub transcript: Transcript,
    /// Has the latest turns read again.
    pub stale: Rc<Notify>,
    /// There is a prompt to deliver, or a turn to follow.
    pub has_work: Rc<Notify>,
    tasks: [AbortHandle; 2],
}

impl Chat {
    pub fn open(ui: &Ui, mount: Mount, session: Option<SessionId>, ephemeral: bool) -> Self {
        let id = Uuid::new_v4();
        Self {
            id,
            mount,
            target: None,
            conversation: Conversation::of(session),
            problem: None,
            picked_model: None,
            project: None,
            spent: None,
            runs: Vec::new(),
            silence: None,
            ephemeral,
            stays: false,
            composer: Composer::default(),
            transcript: Transcript::default(),
            stale: Rc::default(),
            has_work: Rc::default(),
            tasks: [ui.spawn(|ui| sync::read_when_stale(ui, id)), ui.spawn(|ui| sync::follow_turns(ui, id))],
        }
    }

    pub fn own_model(&self) -> Option<&String> {
        self.picked_model.as_ref().or(self.conversation.model.as_ref())
    }

    pub fn project(&self) -> Option<&String> {
        self.conversation.session.as_ref().map_or(&self.project, |session| &session.project).as_ref()
    }

    pub fn open_card(&self) -> Option<&Card> {
        self.conversation.running()?.reply.open_card()
    }

    /// A turn is running, and does not wait for the person.
    pub fn is_working(&self) -> bool {
        self.conversation.running().is_some() && self.open_card().is_none()
    }

    /// A run of its own that is at work. No message is sent meanwhile.
    pub fn busy_run(&self) -> Option<&Run> {
        self.runs.iter().find(|run| run.state == State::Running)
    }

    /// A draft, a queued message, or one that the server has not acknowledged.
    pub fn has_unsent(&self) -> bool {
        !self.composer.is_empty() || self.conversation.pending().is_some()
    }

    pub fn is_blank(&self) -> bool {
        self.conversation.session_id.is_none() && self.conversation.turns().is_empty()
    }

    pub fn stored_session(&self) -> Option<SessionId> {
        let session = self.conversation.session.as_ref();
        session
            .filter(|session| !session.ephemeral && self.problem.is_none())
            .map(|session| session.session_id.clone())
    }

    pub fn title(&self) -> &str {
        self.conversation.session.as_ref().map_or(&self.mount, |session| &session.title)
    }

    pub fn send(&mut self, question: Question) {
        self.conversation.sent(mountbus::new_id(), question);
        self.transcript.follow();
        self.has_work.notify_one();
    }

    pub fn send_draft(&mut self) {
        let question = self.composer.take();
        self.send(question);
    }

    /// After a reply that was stopped or has failed, a queued message is only a draft again.
    pub fn send_queued(&mut self) {
        if let Some(ending) = self.conversation.turns().last().and_then(|turn| turn.reply.done.as_ref())
            && std::mem::take(&mut self.composer.is_queued)
            && ending.reason == Reason::Complete
            && self.busy_run().is_none()
            && self.runs.iter().all(|run| run.asking().is_none())
        {
            self.send_draft();
        }
    }

    pub fn prompt_for(&mut self, Question { text, attachments }: Question) -> Prompt {
        Prompt {
            text,
            attachments,
            target: Some(self.mount.to_string()),
            session_id: self.conversation.session_id.clone(),
            model: self.picked_model.clone(),
            project: self.project.clone().filter(|_| self.conversation.session_id.is_none()),
            ephemeral: self.ephemeral,
            route: Some(!std::mem::take(&mut self.stays)),
            ..Prompt::default()
        }
    }
}

/// It stops watching. A running turn runs on.
impl Drop for Chat {
    fn drop(&mut self) {
        self.tasks.iter().for_each(AbortHandle::abort);
    }
}
