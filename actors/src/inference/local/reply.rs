//! A completion as the engine's request, and the engine's events as activity.

use std::{sync::Arc, time::Duration};

use async_stream::try_stream;
use futures::Stream;
use mountbus_engine::{self as engine, Engine, Event, Options, Request};
use mountbus_protocol::{
    Activity, Reason, Usage,
    inference::{Completion, Message, Role},
    local::Installed,
};
use mountbus_runtime::{Code, Error, Result};
use tokio::sync::mpsc;

use super::{failure::explain, reading::Reading};
use crate::config::local::Local;

/// Nothing runs until the stream is polled, and dropping it stops the model.
pub fn stream(
    engine: Arc<Engine>,
    installed: Installed,
    completion: Completion,
    settings: &Local,
) -> impl Stream<Item = Result<Activity>> + use<> {
    let request = request(&installed, &completion, settings);
    let (model, may_call) = (installed.model, !completion.tools.is_empty() && !completion.no_more_calls);
    let has_images = completion.messages.iter().any(|message| !message.images.is_empty());
    try_stream! {
        if has_images {
            yield Activity::notice(format!("{model} cannot see images, so it is asked without them."));
        }
        // The queue holds at most one reply's text.
        let (sender, mut events) = mpsc::unbounded_channel();
        let _ticket = engine.submit(request, move |event| _ = sender.send(event)).map_err(|cause| explain(&model, &cause))?;
        let (mut reading, mut thinking_tokens) = (Reading::new(false), 0);
        let outcome = loop {
            match events.recv().await {
                Some(Event::Waiting { ahead }) => {
                    yield Activity::passing(format!("Waiting for the model {model}: {ahead} before this reply."));
                }
                Some(Event::Started { takes_tools }) => {
                    reading = Reading::new(takes_tools && may_call);
                    if may_call && !takes_tools {
                        yield Activity::notice(format!("{model} does not support tools, so it is asked without them."));
                    }
                }
                Some(Event::Text { text, tokens }) => {
                    for activity in reading.push(&text) {
                        if matches!(activity, Activity::Thinking { .. }) {
                            thinking_tokens = tokens;
                        }
                        yield activity;
                    }
                }
                Some(Event::Finished(finish)) => break Ok(finish),
                Some(Event::Failed(cause)) => break Err(explain(&model, &cause)),
                None => break Err(Error::new(Code::Panicked, format_args!("{model} stopped on a fault in mountbus; try again"))),
            }
        };
        for activity in reading.finish() {
            if outcome.is_ok() || !matches!(activity, Activity::ToolCall(_)) {
                yield activity;
            }
        }
        let finish = outcome?;
        yield Activity::Usage(Usage {
            input_tokens: finish.prompt_tokens as u64,
            cached_tokens: finish.cached_tokens as u64,
            output_tokens: finish.reply_tokens as u64,
            thinking_tokens: thinking_tokens as u64,
            ..Usage::default()
        });
        yield Activity::Done(if finish.is_cut_off { Reason::Length } else { Reason::Complete }.into());
    }
}

fn request(installed: &Installed, completion: &Completion, settings: &Local) -> Request {
    let message = |Message { role, text, tool_calls, reasoning, .. }: &Message| engine::Message {
        role: match role {
            Role::System => engine::Role::System,
            Role::User => engine::Role::User,
            Role::Assistant => engine::Role::Assistant,
            Role::Tool => engine::Role::Tool,
        },
        text: text.clone(),
        reasoning: reasoning
            .as_ref()
            .filter(|thought| thought.model == installed.model)
            .map(|thought| thought.text.clone()),
        calls: tool_calls
            .iter()
            .map(|call| engine::Call { name: call.name.clone(), arguments: call.arguments.clone() })
            .collect(),
    };
    let tools = completion.tools.iter().map(|tool| engine::Tool {
        name: tool.name.clone(),
        description: tool.description.clone(),
        parameters: tool.parameters.clone(),
    });
    Request {
        model: installed.path.clone().into(),
        messages: completion.messages.iter().map(message).collect(),
        tools: tools.collect(),
        forbids_calls: completion.no_more_calls,
        options: Options {
            threads: std::num::NonZero::new(settings.threads),
            context_tokens: settings.context_tokens.get() as usize,
            max_reply_tokens: settings
                .max_reply_tokens
                .get()
                .min(completion.max_output_tokens.unwrap_or(u32::MAX)) as usize,
            temperature: settings.temperature as f32,
            thinking: settings.thinking,
            max_memory_bytes: Some(u64::from(settings.max_memory_mb) * 1_000_000).filter(|&bytes| bytes > 0),
            keep_for: Duration::from_secs(settings.idle_secs.into()),
        },
    }
}
