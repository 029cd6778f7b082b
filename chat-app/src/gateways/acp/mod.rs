//! The Agent Client Protocol on standard input and output, for editors.

mod content;
mod prompt;

use std::{
    collections::{HashMap, HashSet},
    io,
    sync::Arc,
};

use agent_client_protocol::{
    Agent, Lines, on_receive_notification, on_receive_request,
    schema::ProtocolVersion,
    v1::{ConnectionTo, schema as acp},
};
use futures::{SinkExt, TryStreamExt};
use mountbus_protocol::{
    MAX_FRAME_BYTES, SessionId,
    builtin::PING,
    sessions::{self, Read, TRANSCRIPT},
};
use mountbus_runtime::{Code, Error, Mount, Result};
use parking_lot::Mutex;
use tokio_util::{
    codec::{FramedRead, FramedWrite, LinesCodec},
    sync::CancellationToken,
};

use super::opening::new_session_id;
use crate::Client;

type Editor = ConnectionTo<agent_client_protocol::Client>;

struct Gateway {
    server: Client,
    target: Mount,
    /// An editor opens sessions that it never uses, so each is stored only with its first prompt.
    unstored: Mutex<HashSet<SessionId>>,
    cancels: Mutex<HashMap<SessionId, CancellationToken>>,
}

/// Serves until the input ends. Each new session is a chat with `target`.
pub async fn acp_on_stdio(server: Client, target: Mount) -> Result<()> {
    let gateway = Arc::new(Gateway { server, target, unstored: Mutex::default(), cancels: Mutex::default() });
    let [opens, loads, prompts, cancels] = [(); 4].map(|()| gateway.clone());
    let agent = Agent
        .v1()
        .on_receive_request(
            async move |_: acp::InitializeRequest, responder, _| responder.respond(introduction()),
            on_receive_request!(),
        )
        .on_receive_request(
            async move |_: acp::NewSessionRequest, responder, _| {
                responder.respond_with_result(opens.open().await.map_err(refusal))
            },
            on_receive_request!(),
        )
        .on_receive_request(
            async move |request: acp::LoadSessionRequest, responder, editor: Editor| {
                responder.respond_with_result(loads.load(&request.session_id, &editor).await.map_err(refusal))
            },
            on_receive_request!(),
        )
        .on_receive_request(
            async move |request: acp::PromptRequest, responder, editor: Editor| {
                // Taken now, so that a cancel which follows at once finds it.
                let cancel = prompts.cancels.lock().entry(ours(&request.session_id)).or_default().clone();
                let (gateway, its_editor) = (prompts.clone(), editor.clone());
                editor.spawn(async move {
                    let stopped = gateway.prompt(request, &its_editor, cancel).await;
                    responder.respond_with_result(stopped.map(acp::PromptResponse::new).map_err(refusal))
                })
            },
            on_receive_request!(),
        )
        .on_receive_notification(
            async move |cancel: acp::CancelNotification, _| {
                cancels.cancels.lock().remove(&ours(&cancel.session_id)).inspect(|cancel| cancel.cancel());
                Ok(())
            },
            on_receive_notification!(),
        );
    let (input, output) = rmcp::transport::stdio_pipes();
    let outgoing =
        SinkExt::<String>::sink_map_err(FramedWrite::new(output, LinesCodec::new()), io::Error::other);
    let incoming = FramedRead::new(input, LinesCodec::new_with_max_length(2 * MAX_FRAME_BYTES))
        .map_err(io::Error::other);
    agent.connect_to(Lines::new(outgoing, incoming)).await.map_err(Error::failed)
}

fn introduction() -> acp::InitializeResponse {
    let prompts = acp::PromptCapabilities::new().image(true).embedded_context(true);
    acp::InitializeResponse::new(ProtocolVersion::V1)
        .agent_capabilities(acp::AgentCapabilities::new().load_session(true).prompt_capabilities(prompts))
        .agent_info(acp::Implementation::new("mountbus", env!("CARGO_PKG_VERSION")))
}

impl Gateway {
    async fn open(&self) -> Result<acp::NewSessionResponse> {
        self.server.ask(&self.target, PING, ()).await?;
        let session = new_session_id();
        self.unstored.lock().insert(session.clone());
        Ok(acp::NewSessionResponse::new(session.to_string()))
    }

    async fn load(&self, session: &acp::SessionId, editor: &Editor) -> Result<acp::LoadSessionResponse> {
        let read = Read::whole(ours(session));
        let messages = self.server.ask(sessions::MOUNT, TRANSCRIPT, read).await?.messages;
        messages.into_iter().flat_map(content::replayed).for_each(|update| show(editor, session, update));
        Ok(acp::LoadSessionResponse::new())
    }
}

fn show(editor: &Editor, session: &acp::SessionId, update: acp::SessionUpdate) {
    _ = editor.send_notification(acp::SessionNotification::new(session.clone(), update));
}

fn ours(session: &acp::SessionId) -> SessionId {
    SessionId::from(&*session.0)
}

fn refusal(error: Error) -> agent_client_protocol::Error {
    let mut refusal = match error.code {
        Code::BadPayload | Code::BadMount | Code::TooLarge => acp::Error::invalid_params(),
        Code::NoSuchSession | Code::NoSuchMount => acp::Error::resource_not_found(None),
        _ => acp::Error::internal_error(),
    };
    refusal.message = error.message;
    refusal.data(serde_json::json!({"code": error.code})).into()
}
