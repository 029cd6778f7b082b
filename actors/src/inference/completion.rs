//! One streamed completion: connect, with retries, then read until the reply ends.

use std::{pin::pin, task::Poll, time::Duration};

use async_stream::try_stream;
use bytes::Bytes;
use futures::{FutureExt, Stream, future::poll_fn};
use mountbus_protocol::{Activity, inference::Completion};
use mountbus_runtime::{Code, Error, Result};
use reqwest::{Method, RequestBuilder, Response, header};

use super::{
    Endpoint,
    refusal::{Refusal, read_up_to, root_cause},
    request::Request,
    silence::{Quiet, Silence},
    spend,
    wire::{Fault, Reader},
};

/// How long usage and the end of the stream may lag behind the finish reason.
const TAIL_PATIENCE: Duration = Duration::from_secs(2);
/// The most that is read in one go, before the text so far is passed on.
const MAX_GULP_BYTES: usize = 64 << 10;
/// A chunk that comes this soon after the last probably has more behind it.
const BUSY_GAP: Duration = Duration::from_millis(1);

/// Nothing is sent until the stream is polled. Dropping it closes the connection.
pub fn stream(
    endpoint: Endpoint,
    model: String,
    completion: Completion,
    retries: u8,
) -> impl Stream<Item = Result<Activity>> {
    try_stream! {
        let mut request = Request::new(&endpoint, model, completion);
        let (mut retried, mut refused) = (0, None::<Refusal>);
        loop {
            if let Some(refusal) = refused.take() {
                if let Some(wait) = refusal.wait(retried).filter(|_| retried < retries) {
                    retried += 1;
                    yield Activity::passing(format!("Retry {retried} of {retries} in {:.1} s: {}", wait.as_secs_f32(), refusal.error));
                    tokio::time::sleep(wait).await;
                } else {
                    let concession = request.concession_to(&refusal).ok_or_else(|| refusal.error.clone())?;
                    if let Some(loss) = concession.loss() {
                        yield Activity::notice(format!("The model is asked again without {loss}, because {}", refusal.error));
                    }
                    request.concede(concession);
                }
            }

            let mut silence = Silence::new(endpoint.idle_timeout());
            let mut sending = Box::pin(send(&endpoint, post(&endpoint, &request)?));
            let sent = loop {
                match silence.or(&mut sending).await {
                    Ok(sent) => break sent,
                    Err(Quiet::Long) => yield waiting(&endpoint),
                    Err(Quiet::TooLong) => Err(timed_out(&endpoint))?,
                }
            };
            drop(sending);
            let Ok(mut response) = sent.map_err(|refusal| refused = Some(refusal)) else { continue };
            endpoint.note_accepted(&request);
            // They hold on to the buffer that they were read into.
            *response.headers_mut() = header::HeaderMap::new();
            silence.heard();

            let mut reader = Reader::new(request.format);
            let (mut connection_fault, mut has_output) = (None, false);
            while !reader.has_ended() {
                match silence.or(response.chunk()).await {
                    Ok(chunk) => {
                        let is_busy = silence.heard() < BUSY_GAP;
                        let read = gulp(&mut reader, &mut response, chunk, is_busy).await;
                        connection_fault = read.err().map(|cause| dropped(&endpoint, &root_cause(&cause)));
                    }
                    Err(Quiet::Long) => {
                        yield waiting(&endpoint);
                        continue;
                    }
                    Err(Quiet::TooLong) => {
                        connection_fault = Some(timed_out(&endpoint));
                        reader.close();
                    }
                }
                let held_before = reader.held_bytes_seen();
                if reader.has_grown() {
                    silence.shown();
                }
                if reader.held_bytes_seen() > held_before {
                    yield spend::held_back(reader.held_bytes_seen());
                }
                if reader.is_finishing() {
                    silence.hurry(TAIL_PATIENCE);
                }
                while let Some(activity) = reader.next_output() {
                    // It will not be sent again, and may be large.
                    (has_output, request.messages) = (true, Vec::new());
                    yield activity;
                }
            }

            let (rest, outcome) = reader.conclude();
            if let (Err(Fault::Reported(words)), false) = (&outcome, has_output) {
                refused = Some(Refusal::in_stream(&endpoint, words));
                continue;
            }
            for activity in rest {
                yield activity;
            }
            let reason = outcome.map_err(|fault| explain(&endpoint, fault, connection_fault))?;
            release(response);
            yield Activity::Done(reason.into());
            break;
        }
    }
}

fn post(endpoint: &Endpoint, request: &Request) -> Result<RequestBuilder> {
    let post = endpoint.request(Method::POST, |url| (request.format.reply_url)(url, &request.model))?;
    Ok(post.header(header::CONTENT_TYPE, "application/json").body((request.format.write)(request)))
}

async fn send(endpoint: &Endpoint, post: RequestBuilder) -> Result<Response, Refusal> {
    let response = post.send().await.map_err(|cause| Refusal::unreachable(endpoint, &cause))?;
    if response.status().is_success() {
        return Ok(response);
    }
    let refusal = Box::pin(Refusal::read(endpoint, response)).await;
    if matches!(refusal.error.code, Code::KeyRefused | Code::OutOfCredit) {
        endpoint.note_key_refused();
    }
    Err(refusal)
}

/// Reads `first`, and on a busy stream whatever else has already arrived. Nothing is ever waited for.
async fn gulp(
    reader: &mut Reader,
    response: &mut Response,
    first: reqwest::Result<Option<Bytes>>,
    is_busy: bool,
) -> reqwest::Result<()> {
    let (mut next, mut bytes) = (Some(first), 0);
    while let Some(chunk) = next {
        let Ok(Some(chunk)) = chunk else {
            reader.close();
            return chunk.map(drop);
        };
        bytes += chunk.len();
        reader.read(&chunk);
        next = if !is_busy || reader.has_ended() || bytes > MAX_GULP_BYTES {
            None
        } else {
            already_here(response.chunk()).await
        };
    }
    Ok(())
}

/// The connection's task hands over one chunk each time it runs, so it is given one turn, with no wait for I/O.
async fn already_here<T>(next: impl Future<Output = T>) -> Option<T> {
    let (mut next, mut yielded) = (pin!(next), false);
    poll_fn(|cx| match next.poll_unpin(cx) {
        Poll::Ready(value) => Poll::Ready(Some(value)),
        Poll::Pending if yielded => Poll::Ready(None),
        Poll::Pending => {
            yielded = true;
            cx.waker().wake_by_ref();
            Poll::Pending
        }
    })
    .await
}

/// A connection can be used again only once its response has been read to the end.
fn release(mut response: Response) {
    tokio::spawn(async move {
        tokio::time::timeout(TAIL_PATIENCE, read_up_to(&mut response, &mut Vec::new(), 1024)).await
    });
}

fn waiting(endpoint: &Endpoint) -> Activity {
    Activity::passing(format!("Waiting for the model: the provider `{}` has gone quiet.", endpoint.name))
}

fn timed_out(endpoint: &Endpoint) -> Error {
    let (name, seconds) = (&endpoint.name, endpoint.provider.idle_timeout_secs);
    let what = format!(
        "was idle for {seconds} s and timed out; try again, or raise `providers.{name}.idle_timeout_secs`"
    );
    endpoint.error(Code::Timeout, what).retryable()
}

fn dropped(endpoint: &Endpoint, cause: &str) -> Error {
    endpoint
        .error(
            Code::ProviderFailed,
            format_args!("dropped the connection before the reply was finished ({cause}); try again"),
        )
        .retryable()
}

fn explain(endpoint: &Endpoint, fault: Fault, connection_fault: Option<Error>) -> Error {
    let failed = |what: String| endpoint.error(Code::ProviderFailed, what);
    match fault {
        Fault::Reported(words) => failed(format!("failed in mid-reply: {}", endpoint.quote(&words))),
        Fault::Stopped(reason) => {
            failed(format!("stopped the reply, giving the reason {}", endpoint.quote(&reason)))
        }
        Fault::Unreadable(text) => {
            let advice = format!("check `providers.{0}.base_url` and `providers.{0}.kind`", endpoint.name);
            failed(format!(
                "sent something that is not a {} reply: {}; {advice}",
                endpoint.format().title,
                endpoint.quote(&text)
            ))
        }
        Fault::Oversized => failed("sent more in one piece than any reply should hold; try again".into()),
        Fault::Unfinished => connection_fault.unwrap_or_else(|| dropped(endpoint, "no finish reason")),
    }
}
