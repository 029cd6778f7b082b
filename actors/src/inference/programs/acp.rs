//! The connection to a program that speaks the Agent Client Protocol.

use std::{io, time::Duration};

use agent_client_protocol::{
    Agent, Client, JsonRpcRequest, Lines, Responder, V1, on_receive_notification, on_receive_request,
    schema::ProtocolVersion,
    v1::{
        ConnectionTo,
        schema::{
            ErrorCode, InitializeRequest, PromptRequest, PromptResponse, RequestPermissionRequest,
            RequestPermissionResponse, SessionNotification,
        },
    },
};
use futures::{SinkExt, TryStreamExt, future::ready};
use mountbus_runtime::{Bus, Code, Error, Result};
use tokio::{
    sync::{mpsc, oneshot},
    time::timeout,
};
use tokio_util::{
    codec::{FramedRead, FramedWrite, LinesCodec},
    task::AbortOnDropHandle,
};

use super::launch::{self, Launched, launch};
use crate::config::programs::Program;

/// `npx` may have to download it first.
pub const START_PATIENCE: Duration = Duration::from_secs(120);
const MAX_LINE_BYTES: usize = 16 << 20;

pub type Refusal = agent_client_protocol::Error;

/// In the order that the agent sent them.
pub enum Event {
    Update(Box<SessionNotification>),
    Permission(Box<RequestPermissionRequest>, Responder<RequestPermissionResponse, V1>),
    Ended(Result<PromptResponse, Refusal>),
}

pub struct Connection {
    pub peer: ConnectionTo<Agent>,
    pub takes_images: bool,
    pub launched: Launched,
    name: String,
    events: mpsc::Receiver<Event>,
    to_events: mpsc::WeakSender<Event>,
    _running: AbortOnDropHandle<Result<(), Refusal>>,
}

impl Connection {
    pub async fn open(bus: &Bus, name: &str, program: &Program) -> Result<Self> {
        let (mut launched, input, output) = launch(bus, name, program, &program.args).await?;
        let outgoing =
            SinkExt::<String>::sink_map_err(FramedWrite::new(input, LinesCodec::new()), io::Error::other);
        let lines = FramedRead::new(output, LinesCodec::new_with_max_length(MAX_LINE_BYTES))
            .map_err(io::Error::other);
        // Programs print banners there too.
        let incoming = lines.try_filter(|line| ready(line.trim_start().starts_with('{')));

        let ((updates, events), (connected, peer)) = (mpsc::channel(64), oneshot::channel());
        let (requests, to_events) = (updates.clone(), updates.downgrade());
        let client = Client
            .v1()
            .on_receive_notification(
                async move |update: SessionNotification, _| {
                    Ok(_ = updates.send(Event::Update(update.into())).await)
                },
                on_receive_notification!(),
            )
            .on_receive_request(
                async move |request: RequestPermissionRequest, responder, _| {
                    Ok(_ = requests.send(Event::Permission(request.into(), responder)).await)
                },
                on_receive_request!(),
            );
        let running =
            client.connect_with(Lines::new(outgoing, incoming), async |peer: ConnectionTo<Agent>| {
                _ = connected.send(peer.clone());
                peer.incoming_closed().await;
                Ok(())
            });
        let _running = AbortOnDropHandle::new(tokio::spawn(running));
        let Ok(peer) = peer.await else { return Err(launched.obituary().await) };

        let mut connection =
            Self { peer, takes_images: false, launched, name: name.into(), events, to_events, _running };
        let agent = connection.ask(InitializeRequest::new(ProtocolVersion::V1)).await?;
        if agent.protocol_version != ProtocolVersion::V1 {
            return Err(launch::failure(
                name,
                format_args!("speaks version {} of ACP, and mountbus speaks 1", agent.protocol_version),
            ));
        }
        Ok(Self { takes_images: agent.agent_capabilities.prompt_capabilities.image, ..connection })
    }

    /// For all but a prompt. What the agent sends meanwhile belongs to no reply.
    pub async fn ask<R: JsonRpcRequest>(&mut self, request: R) -> Result<R::Response> {
        let mut answer =
            std::pin::pin!(timeout(START_PATIENCE, self.peer.send_request(request).block_task()));
        let answer = loop {
            tokio::select! {
                biased;
                answer = &mut answer => break answer,
                event = self.next() => drop(event?),
            }
        };
        match answer {
            Ok(Ok(answer)) => Ok(answer),
            Ok(Err(refusal)) => Err(self.explain(refusal).await),
            Err(_) => Err(self.launched.complaint("does not answer as an ACP agent", None).await),
        }
    }

    /// Its answer comes as [`Event::Ended`].
    pub fn prompt(&self, prompt: PromptRequest) {
        let Some(events) = self.to_events.upgrade() else { return };
        _ = self
            .peer
            .send_request(prompt)
            .on_receiving_result(async move |ended| Ok(_ = events.send(Event::Ended(ended)).await));
    }

    /// Fails once the process is lost.
    pub async fn next(&mut self) -> Result<Event> {
        let gone = async {
            _ = self.launched.child.process.wait().await;
            // What it wrote last may still be on its way, but a descendant may hold the pipe open for ever.
            tokio::time::sleep(launch::LAST_WORDS).await;
        };
        tokio::select! {
            biased;
            event = self.events.recv() => if let Some(event) = event {
                return Ok(event);
            },
            () = gone => {}
        }
        Err(self.launched.obituary().await)
    }

    pub fn is_open(&mut self) -> bool {
        !self.peer.is_incoming_closed() && matches!(self.launched.child.process.try_wait(), Ok(None))
    }

    pub async fn explain(&mut self, refusal: Refusal) -> Error {
        if !self.is_open() || agent_client_protocol::is_connection_terminated(&refusal) {
            return self.launched.obituary().await;
        }
        if refusal.code == ErrorCode::AuthRequired {
            let advice = format!(
                "is not signed in; sign in with its own command, or name its key's variable in `programs.{}.pass_env`",
                self.name
            );
            return Error { code: Code::KeyRefused, ..launch::failure(&self.name, advice) };
        }
        self.launched.complaint("failed", Some(&refusal.to_string())).await
    }

    pub async fn close(self) {
        drop((self.peer, self._running));
        self.launched.child.stop().await;
    }
}
