//! `/v1/chat/completions` and `/v1/models`. A model's name is a mount.

mod conversations;
mod reply;
mod request;

use std::sync::Arc;

use http::{HeaderValue, Method, StatusCode};
use mountbus_protocol::{
    agents::Prompt,
    builtin::PING,
    mounts::{self, List},
};
use mountbus_runtime::{Bus, Code, Error, Mount, Result};
use serde_json::{Value, json};

use self::{conversations::Conversations, reply::Reply, request::Completion};
use super::{exchange::ask, turn::Turn};
use crate::server::message::{Request, Response, json, status_of};

const MAX_MODELS: usize = 10_000;

#[derive(Default)]
pub struct Endpoint(Arc<Conversations>);

impl Endpoint {
    pub async fn answer(&self, bus: Bus, request: &Request<'_>, body: &[u8]) -> Result<Response> {
        let found = |body: Value| json(StatusCode::OK, body.to_string());
        match (&request.head.method, request.path) {
            (&Method::POST, "v1/chat/completions") => self.complete(bus, Completion::parse(body)?).await,
            (&Method::GET, "v1/models") => models(&bus).await.map(found),
            (&Method::GET, path) if let Some(name) = path.strip_prefix("v1/models/") => {
                Ok(found(model(&target(&bus, name).await?)))
            }
            _ => Err(Error::new(
                Code::NoSuchOp,
                "mountbus serves POST /v1/chat/completions and GET /v1/models",
            )),
        }
    }

    async fn complete(&self, bus: Bus, completion: Completion) -> Result<Response> {
        let target = target(&bus, &completion.model).await?;
        let (past, said) = completion.turns()?;
        let prompt = Prompt {
            session_id: self.0.session_with(&bus, &target, &past).await?,
            text: said.text.as_str().into(),
            attachments: said.attachments.clone(),
            target: Some(target.to_string()),
            route: Some(false),
            ..Prompt::default()
        };
        let turn = Turn::start(&bus, prompt).await?;
        let (conversations, session, user) =
            (self.0.clone(), turn.ack.session_id.clone(), bus.caller().user.clone());
        let remember = move |reply: &str| {
            let mut past = past;
            past.push((said, reply.trim().to_owned()));
            conversations.remember(&user, &target, &past, session);
        };
        let reply = Reply::new(bus, turn, &completion.model, remember);
        match completion.stream {
            Some(true) => reply.streamed(completion.wants_usage()).await,
            _ => reply.whole().await,
        }
    }
}

async fn target(bus: &Bus, typed: &str) -> Result<Mount> {
    ask(bus, typed, PING, ()).await?;
    let mount = Mount::parse(typed)?;
    match bus.caller().reaches(&mount) {
        true => Ok(mount),
        false => Err(Error::new(
            Code::Forbidden,
            format_args!("you may not chat with {mount}; name another model"),
        )),
    }
}

async fn models(bus: &Bus) -> Result<Value> {
    let (mut models, mut cursor) = (Vec::new(), None);
    loop {
        let page =
            ask(bus, mounts::MOUNT, mounts::LIST, List { cursor, limit: Some(1000), ..List::default() })
                .await?;
        let reached =
            page.mounts.iter().map(|entry| &entry.mount).filter(|mount| bus.caller().reaches(mount));
        models.extend(reached.map(model));
        cursor = page.next;
        if cursor.is_none() || models.len() >= MAX_MODELS {
            return Ok(json!({"object": "list", "data": models}));
        }
    }
}

fn model(mount: &Mount) -> Value {
    json!({"id": mount, "object": "model", "created": 0, "owned_by": "mountbus"})
}

fn error_body(error: &Error) -> Value {
    let kind = if status_of(error.code).is_client_error() { "invalid_request_error" } else { "server_error" };
    let code = match error.code {
        Code::NoSuchMount | Code::BadMount => "model_not_found".into(),
        Code::ContextTooLong => "context_length_exceeded".into(),
        code => code.to_string(),
    };
    json!({"error": {"message": error.message, "type": kind, "param": null, "code": code}})
}

pub fn refuse(error: Error) -> Response {
    let mut response = json(status_of(error.code), error_body(&error).to_string());
    // OpenAI's clients send a request again after any 5xx, unless they are told not to.
    let should_retry = HeaderValue::from_static(if error.retryable { "true" } else { "false" });
    response.headers_mut().insert("x-should-retry", should_retry);
    response
}
