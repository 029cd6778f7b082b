//! Asks a provider what it offers, and whether it works.

use std::{pin::pin, time::Duration};

use futures::{Stream, StreamExt};
use mountbus_protocol::{
    Activity,
    inference::{Completion, Message, Role},
};
use mountbus_runtime::{Code, Result};
use reqwest::Method;

use super::{
    Endpoint,
    refusal::{Refusal, read_up_to},
};

const LIST_PATIENCE: Duration = Duration::from_secs(5);
const REPLY_PATIENCE: Duration = Duration::from_secs(20);
const MAX_LIST_BYTES: usize = 8 << 20;
const MAX_GREETING_TOKENS: u32 = 32;

pub async fn models(endpoint: &Endpoint) -> Result<Vec<String>> {
    let format = endpoint.format();
    let unreachable = |cause| Refusal::unreachable(endpoint, &cause).error;
    let mut response = endpoint
        .request(Method::GET, format.models_url)?
        .timeout(LIST_PATIENCE)
        .send()
        .await
        .map_err(unreachable)?;
    if !response.status().is_success() {
        return Err(Refusal::read(endpoint, response).await.error);
    }
    let mut body = Vec::new();
    read_up_to(&mut response, &mut body, MAX_LIST_BYTES).await.map_err(unreachable)?;
    let names = serde_json::from_slice(&body).ok().and_then(|list| (format.model_names)(&list));
    names.ok_or_else(|| endpoint.error(Code::ProviderFailed, "sent no list of models"))
}

/// The list is free, so it is tried first. But a list may be public, or missing, and servers answer to names that
/// they do not list. Then only the start of a real reply settles it.
pub async fn check<Reply: Stream<Item = Result<Activity>>>(
    endpoint: Endpoint,
    model: &str,
    greet: impl FnOnce(Endpoint, Completion) -> Reply,
) -> Result<()> {
    let is_listed = match models(&endpoint).await {
        Err(error) if error.code == Code::ProviderUnreachable => return Err(error),
        models => models
            .iter()
            .flatten()
            .any(|listed| *listed == model || listed.strip_suffix(":latest") == Some(model)),
    };
    if is_listed && endpoint.is_in_good_standing() {
        return Ok(());
    }
    let silent =
        endpoint.error(Code::Timeout, format_args!("did not answer within {REPLY_PATIENCE:?}")).retryable();
    let greeting = Completion {
        messages: vec![Message::new(Role::User, "Say OK.")],
        max_output_tokens: Some(MAX_GREETING_TOKENS),
        ..Completion::default()
    };
    let reply = greet(endpoint, greeting);
    let mut reply =
        pin!(reply.filter(|activity| std::future::ready(!matches!(activity, Ok(Activity::Notice { .. })))));
    match tokio::time::timeout(REPLY_PATIENCE, reply.next()).await {
        Ok(first) => first.transpose().map(drop),
        // A refusal comes at once, so this one is only busy.
        Err(_) if is_listed => Ok(()),
        Err(_) => Err(silent),
    }
}
