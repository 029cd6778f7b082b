//! Turns a failed request into an error that says what to do, and decides whether to try again.

use std::time::{Duration, SystemTime};

use mountbus_runtime::{Code, Error};
use reqwest::{Response, StatusCode, header};
use serde_json::Value;

use super::Endpoint;

const MAX_BODY_BYTES: usize = 64 << 10;
const BODY_PATIENCE: Duration = Duration::from_secs(5);
const FIRST_BACKOFF: Duration = Duration::from_millis(500);
/// A provider that asks for a longer wait is not waited for.
const MAX_WAIT: Duration = Duration::from_secs(60);
const SPENT: &[&str] = &["quota", "credit", "balance", "billing", "spend"];
const TOO_LONG: &[&str] = &[
    "context length",
    "context_length",
    "context size",
    "context window",
    "context limit",
    "context too long",
    "context is too long",
    "input is too long",
    "prompt is too long",
    "maximum prompt length",
    "input token count",
];

pub struct Refusal {
    pub error: Error,
    /// The provider's own, in lower case.
    words: String,
    asked_wait: Option<Duration>,
}

impl Refusal {
    pub fn unreachable(endpoint: &Endpoint, cause: &reqwest::Error) -> Self {
        let (name, url) = (&endpoint.name, &endpoint.provider.base_url);
        let cause = root_cause(cause);
        let advice = if cause.contains("certificate") {
            "add its issuer to the system's root certificates"
        } else {
            "start it"
        };
        let what =
            format!("cannot be reached at {url} ({cause}); {advice}, or correct `providers.{name}.base_url`");
        Self {
            error: endpoint.error(Code::ProviderUnreachable, what).retryable(),
            words: String::new(),
            asked_wait: None,
        }
    }

    /// An error that came after status 200, in place of any output.
    pub fn in_stream(endpoint: &Endpoint, words: &str) -> Self {
        let (said, words) = (endpoint.quote(words), words.to_lowercase());
        let mentions = |phrases: &[&str]| phrases.iter().any(|phrase| words.contains(phrase));
        let retryable = mentions(&["overloaded", "rate limit", "try again", "retry"]);
        let error = if mentions(SPENT) && !retryable {
            out_of_credit(endpoint, &format!("({said})"))
        } else if mentions(TOO_LONG) {
            too_long(endpoint, &format!("({said})"))
        } else {
            Error {
                retryable,
                ..endpoint.error(Code::ProviderFailed, format_args!("failed before it replied: {said}"))
            }
        };
        Self { error, words, asked_wait: None }
    }

    pub async fn read(endpoint: &Endpoint, mut response: Response) -> Self {
        let status = response.status();
        let mut body = Vec::new();
        _ = tokio::time::timeout(BODY_PATIENCE, read_up_to(&mut response, &mut body, MAX_BODY_BYTES)).await;
        let body = String::from_utf8_lossy(&body);
        let json = serde_json::from_str(&body).unwrap_or_default();
        let words = complaint(&json).unwrap_or_else(|| body.to_string());
        let asked_wait = asked_wait(&response).or_else(|| retry_delay(&json));
        let said = format!("({status}: {})", endpoint.quote(&words));
        let mentions = |phrases: &[&str]| phrases.iter().any(|phrase| body.to_lowercase().contains(phrase));
        let spent = match status.as_u16() {
            402 => true,
            // A provider that names a time to come back expects to serve then, whatever its words.
            429 if asked_wait.is_some() || mentions(&["retry in", "try again in"]) => false,
            429 => mentions(SPENT),
            400 | 403 => mentions(&[
                "credit balance",
                "insufficient_quota",
                "credits",
                "insufficient balance",
                "usage limits",
            ]),
            _ => false,
        };
        let error = match status.as_u16() {
            _ if spent => out_of_credit(endpoint, &said),
            code @ (400 | 401 | 403) if code != 400 || mentions(&["api key"]) => endpoint
                .error(Code::KeyRefused, format_args!("refused the key {said}; {}", endpoint.key_advice())),
            429 => {
                let when =
                    asked_wait.map_or_else(|| "shortly".into(), |wait| format!("in {} s", wait.as_secs()));
                endpoint
                    .error(Code::RateLimited, format_args!("is limiting requests {said}; try again {when}"))
                    .retryable()
            }
            _ if status == StatusCode::PAYLOAD_TOO_LARGE || mentions(TOO_LONG) => too_long(endpoint, &said),
            300..400 | 404 | 405 => {
                let advice = format!(
                    "check the model's name, `providers.{0}.kind`, and `providers.{0}.base_url`, which usually ends in /v1",
                    endpoint.name
                );
                endpoint.error(
                    Code::ProviderFailed,
                    format_args!("did not serve {} {said}; {advice}", response.url()),
                )
            }
            _ if status.is_server_error() || status == StatusCode::REQUEST_TIMEOUT => endpoint
                .error(Code::ProviderFailed, format_args!("failed {said}; try again shortly"))
                .retryable(),
            _ => endpoint.error(Code::ProviderFailed, format_args!("refused the request {said}")),
        };
        Self { error, words: words.to_lowercase(), asked_wait }
    }

    /// What the provider has against the request itself, in lower case. A model's name could be mistaken for that.
    pub fn objection(&self, model: &str) -> Option<String> {
        (self.error.code == Code::ProviderFailed).then(|| self.words.replace(&model.to_lowercase(), ""))
    }

    /// How long to wait before another try, given how many retries there have been.
    pub fn wait(&self, retried: u8) -> Option<Duration> {
        let backoff = FIRST_BACKOFF.saturating_mul(2u32.saturating_pow(retried.into())).min(MAX_WAIT);
        Some(self.asked_wait.unwrap_or(backoff)).filter(|&wait| self.error.retryable && wait <= MAX_WAIT)
    }
}

fn out_of_credit(endpoint: &Endpoint, said: &str) -> Error {
    let what = format!("says that the credit is spent {said}; add credit there, or use another model");
    endpoint.error(Code::OutOfCredit, what)
}

fn too_long(endpoint: &Endpoint, said: &str) -> Error {
    let advice = "send less at once, or use a model with more context";
    endpoint.error(Code::ContextTooLong, format_args!("finds the conversation too long {said}; {advice}"))
}

fn asked_wait(response: &Response) -> Option<Duration> {
    let value = response.headers().get(header::RETRY_AFTER)?.to_str().ok()?.trim();
    match value.parse() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        Err(_) => {
            Some(httpdate::parse_http_date(value).ok()?.duration_since(SystemTime::now()).unwrap_or_default())
        }
    }
}

/// Google names the wait in the body, as `37s`.
fn retry_delay(body: &Value) -> Option<Duration> {
    let details = body.get(0).unwrap_or(body)["error"]["details"].as_array()?;
    let delay = details.iter().find_map(|detail| detail["retryDelay"].as_str())?;
    Duration::try_from_secs_f64(delay.strip_suffix('s')?.parse().ok()?).ok()
}

/// The message inside an error, in the shapes that servers use.
pub fn complaint(error: &Value) -> Option<String> {
    match error {
        Value::String(words) => {
            let inner = serde_json::from_str(words).ok().filter(Value::is_object);
            inner.as_ref().and_then(complaint).or_else(|| Some(words.clone()))
        }
        Value::Array(errors) => errors.first().and_then(complaint),
        // OpenRouter passes on the real provider's error under `metadata`.
        _ => ["/error", "/metadata/raw", "/message", "/detail"]
            .iter()
            .find_map(|field| complaint(error.pointer(field)?)),
    }
}

pub fn root_cause(error: &dyn std::error::Error) -> String {
    error.source().map_or_else(|| error.to_string(), root_cause)
}

pub async fn read_up_to(response: &mut Response, body: &mut Vec<u8>, limit: usize) -> reqwest::Result<()> {
    while body.len() < limit
        && let Some(chunk) = response.chunk().await?
    {
        body.extend_from_slice(&chunk);
    }
    Ok(())
}
