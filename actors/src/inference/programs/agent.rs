//! A conversation with an ACP agent. One prompt of its may span several completions, with a card between each two.

use std::{path, sync::Arc, time::Duration};

use agent_client_protocol::v1::schema::{
    self as acp, ContentBlock, ContentChunk, RequestPermissionOutcome as Outcome, SessionUpdate, StopReason,
};
use mountbus_protocol::{Activity, Reason, inference::Role};
use mountbus_runtime::{Bus, Error, Result};
use tokio::time::timeout;

use super::{
    DEFAULT_MODEL,
    acp::{Connection, Event},
    launch,
    permissions::Requests,
    process::Job,
    script::{self, Followed},
    tool_calls::{Asked, ToolCalls},
};
use crate::{config::programs::Program, steps::AT_THE_LIMIT};

/// An agent that has not heeded a cancel by then is replaced.
const CANCEL_PATIENCE: Duration = Duration::from_secs(2);

pub struct Agent {
    connection: Connection,
    program: Arc<Program>,
    requests: Requests,
    session: Option<Session>,
    /// It is in the middle of a prompt.
    is_prompted: bool,
    asked: Option<Asked>,
    calls: ToolCalls,
}

struct Session {
    id: acp::SessionId,
    model: String,
    followed: Followed,
}

impl Agent {
    pub async fn start(bus: &Bus, job: &Job, requests: Requests) -> Result<Self> {
        let (connection, program) =
            (Connection::open(bus, &job.model.provider, &job.program).await?, job.program.clone());
        Ok(Self {
            connection,
            program,
            requests,
            session: None,
            is_prompted: false,
            asked: None,
            calls: ToolCalls::default(),
        })
    }

    pub fn pid(&self) -> Option<u32> {
        self.connection.launched.child.process.id()
    }

    /// After a failure, whether it can take another prompt.
    pub fn is_sound(&mut self) -> bool {
        !self.is_prompted && self.connection.is_open()
    }

    /// Completes when the process is lost. While a card waits, what the agent says stays queued.
    pub async fn lost(&mut self) -> Error {
        while !self.is_prompted {
            if let Err(cause) = self.connection.next().await {
                return cause;
            }
        }
        _ = self.connection.launched.child.process.wait().await;
        self.connection.launched.obituary().await
    }

    pub async fn stop(self) {
        self.connection.close().await;
    }

    /// Returns false if it has to be replaced.
    pub async fn get_ready_for(&mut self, job: &Job) -> bool {
        let goes_on = job.completion.messages.last().is_some_and(|last| last.role == Role::Tool);
        if self.program != job.program || !self.connection.is_open() {
            return false;
        }
        (goes_on && self.asked.is_some()) || self.cancel().await.is_ok()
    }

    pub async fn cancel(&mut self) -> Result<()> {
        let Some(session) = self.session.as_ref().filter(|_| self.is_prompted) else { return Ok(()) };
        _ = self.connection.peer.send_notification(acp::CancelNotification::new(session.id.clone()));
        let mut responder = self.asked.take().map(|asked| asked.responder);
        let heeded = async {
            loop {
                _ = responder.take().map(|responder| {
                    responder.respond(acp::RequestPermissionResponse::new(Outcome::Cancelled))
                });
                match self.connection.next().await? {
                    Event::Ended(_) => return Result::<()>::Ok(()),
                    Event::Permission(_, another) => responder = Some(another),
                    Event::Update(_) => {}
                }
            }
        };
        timeout(CANCEL_PATIENCE, heeded).await.map_err(|_| Error::failed("it did not heed a cancel"))??;
        self.is_prompted = false;
        Ok(())
    }

    pub async fn answer(&mut self, job: &Job) -> Result<Reason> {
        match self.asked.take() {
            Some(asked) => asked.respond(job).await,
            None if job.activity.is_closed() => return Ok(Reason::Cancelled),
            None => self.prompt(job).await?,
        }
        let mut was_told_to_stop = false;
        loop {
            let event = tokio::select! {
                biased;
                () = job.activity.closed() => return self.cancel().await.map(|()| Reason::Cancelled),
                event = timeout(job.patience(), self.connection.next()) => event,
            };
            match event.map_err(|_| launch::silent(&job.model.provider, &job.program))?? {
                Event::Update(update) => self.show(update.update, job).await,
                Event::Permission(request, responder) => {
                    let (op, wanted) = self.calls.describe(request.tool_call);
                    let (pending, call) = self.requests.add(&job.model.provider, op, wanted)?;
                    self.asked = Some(Asked { pending, options: request.options, responder });
                    if !job.completion.no_more_calls {
                        job.say(Activity::ToolCall(call.into())).await;
                        return Ok(Reason::Complete);
                    }
                    self.cancel().await?;
                    let Some(session) = self.session.as_ref().filter(|_| !was_told_to_stop) else {
                        return Ok(Reason::Complete);
                    };
                    self.connection
                        .prompt(acp::PromptRequest::new(session.id.clone(), vec![AT_THE_LIMIT.into()]));
                    (self.is_prompted, was_told_to_stop) = (true, true);
                }
                Event::Ended(ended) => {
                    self.is_prompted = false;
                    return match ended.map(|response| response.stop_reason) {
                        Ok(StopReason::MaxTokens) => Ok(Reason::Length),
                        Ok(StopReason::MaxTurnRequests) => Ok(Reason::StepLimit),
                        Ok(StopReason::Cancelled) => Ok(Reason::Cancelled),
                        Ok(StopReason::Refusal) => {
                            Err(launch::failure(&job.model.provider, "refused to go on"))
                        }
                        Ok(_) => Ok(Reason::Complete),
                        Err(refusal) => Err(self.connection.explain(refusal).await),
                    };
                }
            }
        }
    }

    async fn prompt(&mut self, job: &Job) -> Result<()> {
        let (messages, model) = (&job.completion.messages, job.model.model.clone());
        let known = self.session.take().filter(|session| session.model == model);
        let (id, text, new) =
            match known.and_then(|session| Some((session.followed.news(messages)?, session.id))) {
                Some((news, id)) => (id, script::latest(news), std::slice::from_ref(news)),
                None => (self.new_session(job).await?, script::in_full(messages), &messages[..]),
            };
        let mut images: Vec<_> = new.iter().flat_map(|message| &message.images).collect();
        if !self.connection.takes_images && !std::mem::take(&mut images).is_empty() {
            job.say(Activity::notice(format!("The program `{}` takes no images.", job.model.provider))).await;
        }
        let images = images
            .into_iter()
            .map(|image| ContentBlock::Image(acp::ImageContent::new(&*image.data, &image.media_type)));
        self.connection
            .prompt(acp::PromptRequest::new(id.clone(), [text.into()].into_iter().chain(images).collect()));
        (self.session, self.is_prompted) =
            (Some(Session { id, model, followed: Followed::all_of(messages) }), true);
        self.calls = ToolCalls::default();
        Ok(())
    }

    async fn new_session(&mut self, job: &Job) -> Result<acp::SessionId> {
        let folder =
            path::absolute(job.program.cwd.as_deref().unwrap_or(".".as_ref())).map_err(Error::failed)?;
        let session = self.connection.ask(acp::NewSessionRequest::new(folder)).await?;
        if job.model.model != DEFAULT_MODEL {
            let is_of_model = |option: &acp::SessionConfigOption| {
                option.category == Some(acp::SessionConfigOptionCategory::Model)
            };
            let option = session.config_options.into_iter().flatten().find(is_of_model).ok_or_else(|| {
                let name = &job.model.provider;
                launch::failure(name, format_args!("offers no choice of model; use {name}/{DEFAULT_MODEL}"))
            })?;
            let value = acp::SessionConfigValueId::new(job.model.model.clone());
            self.connection
                .ask(acp::SetSessionConfigOptionRequest::new(session.session_id.clone(), option.id, value))
                .await?;
        }
        Ok(session.session_id)
    }

    async fn show(&mut self, update: SessionUpdate, job: &Job) {
        match update {
            SessionUpdate::AgentMessageChunk(ContentChunk { content: ContentBlock::Text(said), .. }) => {
                job.say(Activity::Token { text: said.text }).await;
            }
            SessionUpdate::AgentThoughtChunk(ContentChunk { content: ContentBlock::Text(said), .. }) => {
                job.say(Activity::Thinking { text: said.text }).await;
            }
            SessionUpdate::ToolCall(call) => {
                job.say(Activity::notice(format!("{}: {:.200}", job.model.provider, call.title))).await;
                self.calls.begin(call);
            }
            SessionUpdate::ToolCallUpdate(update) => self.calls.update(update),
            _ => {}
        }
    }
}
