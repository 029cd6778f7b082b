//! The chat tools. The caller writes as its token's user, and the agent replies.

use std::time::Duration;

use futures::{FutureExt, future::BoxFuture};
use mountbus_protocol::{
    Activity, Reason, SessionId,
    agents::{self, Prompt},
    approvals::{self, ANSWER, Answer, Card, Decision},
    builtin::PING,
    sessions::{self, IMPORT, LIST, List, TRANSCRIPT},
};
use mountbus_runtime::{Bus, Code, Error, Mount, Result};
use rmcp::{
    Peer, RoleServer,
    model::{
        CallToolResult, ContentBlock, ElicitRequestParams, ElicitationAction, ElicitationSchema,
        ProtocolVersion, Tool, ToolAnnotations,
    },
    service::{ElicitationMode, RequestContext},
};
use schemars::JsonSchema;
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Value, json};
use tokio::time::timeout;
use tokio_util::task::AbortOnDropHandle;

use super::progress::Progress;
use crate::gateways::{
    exchange::ask,
    opening::{new_session_id, opening},
    turn::{Event, Turn},
};

/// A client that has crashed never answers, and nothing tells its session so.
const QUESTION_PATIENCE: Duration = Duration::from_secs(10 * 60);

#[derive(Deserialize, JsonSchema)]
struct Listing {
    /// Only the chats with this mount.
    mount: Option<String>,
    /// The `next` of the page before.
    cursor: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Reading {
    session_id: String,
    /// How many of the latest turns. By default 20.
    turns: Option<u32>,
}

#[derive(Deserialize, JsonSchema)]
struct Opening {
    /// What to chat with, such as `shop.orders`. By default, the agent itself.
    mount: Option<String>,
    title: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Writing {
    session_id: String,
    text: String,
}

pub fn tools() -> Vec<Tool> {
    fn tool<Arguments: JsonSchema + 'static>(
        name: &'static str,
        about: &'static str,
        only_reads: bool,
    ) -> Tool {
        let tool = Tool::new(name, about, serde_json::Map::new()).with_input_schema::<Arguments>();
        tool.with_annotations(ToolAnnotations::new().read_only(only_reads).destructive(false))
    }
    vec![
        tool::<Listing>("chat_list", "Lists your chats, the latest first.", true),
        tool::<Reading>("chat_read", "Reads a chat's messages.", true),
        tool::<Opening>(
            "chat_open",
            "Opens a chat with a mount, whose agent sees its state and can call its ops.",
            false,
        ),
        tool::<Writing>("chat_write", "Writes a message in a chat, and returns the agent's reply.", false),
    ]
}

/// Nothing, if the name is not one of theirs.
pub fn call<'a>(
    bus: &'a Bus,
    usual_mount: Option<&'a Mount>,
    name: &str,
    arguments: Value,
    request: &'a RequestContext<RoleServer>,
) -> Option<BoxFuture<'a, Result<CallToolResult>>> {
    Some(match name {
        "chat_list" => async move { list(bus, parse(arguments)?).await }.boxed(),
        "chat_read" => async move { read(bus, parse(arguments)?).await }.boxed(),
        "chat_open" => async move { open(bus, usual_mount, parse(arguments)?).await }.boxed(),
        "chat_write" => async move { write(bus, parse(arguments)?, request).await }.boxed(),
        _ => return None,
    })
}

fn parse<T: DeserializeOwned>(arguments: Value) -> Result<T> {
    T::deserialize(arguments).map_err(|cause| {
        Error::new(Code::BadPayload, format_args!("the arguments do not fit: {:.300}", cause.to_string()))
    })
}

async fn list(bus: &Bus, Listing { mount, cursor }: Listing) -> Result<CallToolResult> {
    let query = List { target_key: mount.map(Mount::try_from).transpose()?, cursor, ..List::default() };
    Ok(CallToolResult::structured(json!(ask(bus, sessions::MOUNT, LIST, query).await?)))
}

async fn read(bus: &Bus, Reading { session_id, turns }: Reading) -> Result<CallToolResult> {
    let query = sessions::Read::latest(session_id.into(), turns.unwrap_or(20));
    let transcript = ask(bus, sessions::MOUNT, TRANSCRIPT, query).await?;
    let messages = transcript
        .messages
        .iter()
        .map(|said| json!({"role": said.role, "text": said.text, "done": said.done}));
    Ok(CallToolResult::structured(
        json!({"session": transcript.session, "messages": messages.collect::<Vec<_>>()}),
    ))
}

async fn open(
    bus: &Bus,
    usual_mount: Option<&Mount>,
    Opening { mount, title }: Opening,
) -> Result<CallToolResult> {
    let typed = mount.as_deref().or(usual_mount.map(|mount| &**mount)).unwrap_or(agents::MOUNT);
    ask(bus, typed, PING, ()).await?;
    let title = title.as_deref().filter(|title| !title.trim().is_empty()).unwrap_or("Opened through MCP");
    let opened =
        ask(bus, sessions::MOUNT, IMPORT, opening(&new_session_id(), &Mount::parse(typed)?, title, &[]));
    Ok(CallToolResult::structured(json!(opened.await?)))
}

async fn write(
    bus: &Bus,
    Writing { session_id, text }: Writing,
    request: &RequestContext<RoleServer>,
) -> Result<CallToolResult> {
    let prompt =
        Prompt { session_id: Some(SessionId::from(session_id)), text: text.into(), ..Prompt::default() };
    let (mut turn, mut progress) = (Turn::start(bus, prompt).await?, Progress::of(request));
    let (mut reply, mut lapse, mut _asking) = (String::new(), None, None);
    let ending = loop {
        match turn.next().await {
            Event::Activity(Activity::Token { text }) => {
                progress.report(&text).await;
                reply += &text;
            }
            Event::Activity(Activity::Approval(card)) if can_ask(request) => {
                _asking = Some(AbortOnDropHandle::new(tokio::spawn(put_to(
                    request.peer.clone(),
                    bus.clone(),
                    card,
                ))));
            }
            Event::Activity(Activity::Approval(card)) => {
                progress.report(&turn.wait_in_page(bus, &card).await).await
            }
            Event::Lapsed(sentence) => lapse = Some(sentence),
            Event::Activity(Activity::Done(ending)) => break ending,
            Event::Activity(_) => {}
        }
    };
    if ending.reason == Reason::Complete {
        return Ok(CallToolResult::success(vec![ContentBlock::text(reply)]));
    }
    let texts =
        [reply, lapse.unwrap_or_else(|| ending.to_string())].into_iter().filter(|text| !text.is_empty());
    Ok(CallToolResult::error(texts.map(ContentBlock::text).collect()))
}

/// From the revision of 2026 on, a server sends no request.
fn can_ask(request: &RequestContext<RoleServer>) -> bool {
    request.peer.supported_elicitation_modes().contains(&ElicitationMode::Form)
        && request
            .protocol_version()
            .is_none_or(|version| version.as_str() < ProtocolVersion::V_2026_07_28.as_str())
}

/// Asks the client's user. Anything but a plain yes denies the call.
async fn put_to(client: Peer<RoleServer>, bus: Bus, card: Box<Card>) -> Result<Answer> {
    let Card { approval_id, mount, op, arguments, why, .. } = *card;
    let question = ElicitRequestParams::FormElicitationParams {
        meta: None,
        message: format!("Allow `{op}` on {mount}, with {arguments}? {why}"),
        requested_schema: ElicitationSchema::builder().required_bool("allow").build_unchecked(),
    };
    let answer = timeout(QUESTION_PATIENCE, client.create_elicitation(question)).await;
    let is_allowed = answer.ok().and_then(Result::ok).is_some_and(|answer| {
        answer.action == ElicitationAction::Accept && answer.content.is_some_and(|form| form["allow"] == true)
    });
    let decision = if is_allowed { Decision::Once } else { Decision::Deny };
    ask(&bus, approvals::MOUNT, ANSWER, Answer { approval_id, decision, arguments: None }).await
}
