//! Ops as tools, under the names and with the arguments that mountbus's own models get.

use std::time::Duration;

use mountbus_actors::{never_allowed, tool_arguments, tool_name};
use mountbus_protocol::{Activity, Answer, Effect, Ending, Numbered};
use mountbus_runtime::{Bus, Caller, Code, Error, Mount, OpSummary, Result};
use rmcp::{
    RoleServer,
    model::{CallToolResult, ContentBlock, Tool, ToolAnnotations},
    service::RequestContext,
};
use serde_json::{Value, json, value::RawValue};
use tokio::time::{Instant, timeout_at};

use super::progress::Progress;
use crate::gateways::exchange::Exchange;

/// It is a model that calls. As an agent, it can answer no card and change no policy, whatever its token.
const AGENT: &str = "gateways.mcp";
const PAGE: usize = 1000;
/// For a mount that is yet to declare its ops.
const START_PATIENCE: Duration = Duration::from_secs(10);
const STREAM_PATIENCE: Duration = Duration::from_secs(30);
const MAX_STREAMED_BYTES: usize = 4 << 20;

/// The tools after the first `skipped`, and how many to skip for the next page.
pub async fn page(bus: &Bus, under: Option<&Mount>, skipped: usize) -> (Vec<Tool>, Option<usize>) {
    let root = under.cloned();
    bus.until_declared(move |mount| root.as_ref().is_none_or(|root| mount.is_within(root)), START_PATIENCE)
        .await;
    let never = never_allowed(bus).await.unwrap_or_default();
    let is_offered = |mount: &Mount, op: &str| {
        bus.caller().reaches(mount) && !never.iter().any(|pattern| pattern.matches(mount, op))
    };
    let ops = bus.ops(under, is_offered, skipped + PAGE + 1);
    let tools = ops.iter().skip(skipped).take(PAGE).filter_map(|op| tool(bus, op));
    (tools.collect(), (ops.len() > skipped + PAGE).then_some(skipped + PAGE))
}

fn tool(bus: &Bus, OpSummary { mount, name, description, effect, external }: &OpSummary) -> Option<Tool> {
    let Value::Object(parameters) = tool_arguments::parameters(&*bus.describe(mount, name).ok()?) else {
        return None;
    };
    let hints =
        ToolAnnotations::new().read_only(*effect == Effect::Read).destructive(*effect == Effect::Dangerous);
    let tool =
        Tool::new(tool_name(mount, name), format!("On {mount}. {description}").trim().to_owned(), parameters);
    Some(tool.with_title(format!("{mount} {name}")).with_annotations(hints.open_world(*external)))
}

/// The mount and the op that a name stands for. The mount need not be there: a factory may serve it.
pub fn named(bus: &Bus, name: &str) -> Option<(Mount, String)> {
    let may_be_hashed = name
        .rsplit_once('_')
        .is_some_and(|(_, end)| end.len() == 8 && end.bytes().all(|digit| digit.is_ascii_hexdigit()));
    if may_be_hashed && let Some(op) = bus.ops(None, |mount, op| tool_name(mount, op) == name, 1).pop() {
        return Some((op.mount, op.name.into()));
    }
    let (mount, op) = name.split_once("__").filter(|(_, op)| !op.starts_with('$'))?;
    Some((Mount::parse(&mount.replace('_', ".")).ok()?, op.into()))
}

pub async fn call(
    bus: &Bus,
    mount: Mount,
    op: String,
    arguments: Value,
    request: &RequestContext<RoleServer>,
) -> Result<CallToolResult> {
    let (bus, awaited) = (
        bus.with_caller(Caller { agent: Some(Mount::parse(AGENT)?), ..bus.caller().clone() }),
        mount.clone(),
    );
    bus.until_declared(move |starting| *starting == awaited, START_PATIENCE).await;
    let payload = tool_arguments::payload(&*bus.describe(&mount, &op)?, &arguments)?;
    if never_allowed(&bus).await?.iter().any(|pattern| pattern.matches(&mount, &op)) {
        return Err(Error::new(
            Code::Denied,
            "the setting `approvals.never` forbids this op, so it was not run",
        ));
    }
    let mut exchange = Exchange::open(&bus, &mount, &op, payload);
    match exchange.next().await? {
        Answer::Reply(reply) => Ok(result(&reply)),
        Answer::Ack(ack) => listen(&ack, exchange, Progress::of(request)).await,
        _ => Err(Error::failed("the op's stream has no `$ack`")),
    }
}

/// A string as it is, and anything else as JSON.
fn result(reply: &RawValue) -> CallToolResult {
    let (text, structured_content) = match serde_json::from_str(reply.get()) {
        Ok(Value::String(text)) => (text, None),
        value => (reply.get().into(), value.ok().filter(Value::is_object)),
    };
    let mut result = CallToolResult::success(vec![ContentBlock::text(text)]);
    result.structured_content = structured_content;
    result
}

async fn listen(
    ack: &RawValue,
    mut exchange: Exchange,
    mut progress: Progress<'_>,
) -> Result<CallToolResult> {
    let (deadline, mut items, mut bytes) = (Instant::now() + STREAM_PATIENCE, Vec::new(), 0);
    let mut ending: Option<Ending> = None;
    while ending.is_none()
        && bytes < MAX_STREAMED_BYTES
        && let Ok(Ok(Answer::Activity(Numbered { activity, .. }))) =
            timeout_at(deadline, exchange.next()).await
    {
        let item = match activity {
            Activity::Done(done) => {
                ending = Some(done);
                continue;
            }
            Activity::Item { value } => value,
            other => json!(other),
        };
        let text = item.to_string();
        bytes += text.len();
        progress.report(&text).await;
        items.push(item);
    }
    let has_failed = ending.as_ref().is_some_and(|ending| ending.error.is_some());
    let heard = json!({"ack": ack, "items": items, "done": ending});
    Ok(if has_failed { CallToolResult::structured_error(heard) } else { CallToolResult::structured(heard) })
}
