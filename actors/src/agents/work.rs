//! The turn's loop: stream the model, run its calls, and repeat. It runs on the thread of the link that sent the prompt.

use std::{collections::HashSet, sync::Arc};

use mountbus_protocol::{
    Activity, Ending, Reason, Summary,
    agents::Attachment,
    inference::{self, COMPLETE, Completion, Message},
    tools::{ToolCall, ToolResult},
};
use mountbus_runtime::{Code, Error, Result};
use tokio::sync::oneshot;

use super::{
    compaction, history,
    relay::{ModelReply, Relayed},
    tools::{Calls, Toolbox},
};
use crate::{inference::estimated_tokens, session_state::ops::Exchange, steps};

pub struct Work {
    pub calls: Calls,
    /// It stays for the whole turn, whatever the settings do.
    pub model: Option<String>,
    pub system: Message,
    pub history: Vec<Arc<Exchange>>,
    pub prompt: Message,
}

/// A request to the model, and the tools that it was offered.
pub struct Step {
    pub reply: ModelReply,
    pub toolbox: Toolbox,
    pub is_last: bool,
    /// About how large the request is.
    pub tokens: u64,
}

/// The conversation as the model is to see it.
pub struct Recent<'a> {
    pub summary: Option<Summary>,
    /// The earlier turns that follow the summary.
    pub history: &'a [Arc<Exchange>],
    /// This turn's steps, after the first `summarised_steps`.
    pub own: Vec<Message>,
    pub summarised_steps: u32,
}

/// Stops as soon as the recorder no longer waits for the ending.
pub async fn until_stopped(work: impl Future<Output = Result<Ending>>, mut ended: oneshot::Sender<Ending>) {
    let ending = tokio::select! {
        biased;
        () = ended.closed() => return,
        ending = work => ending,
    };
    _ = ended.send(ending.unwrap_or_else(Ending::from));
}

impl Work {
    pub async fn run(&self, mut step: Step) -> Result<Ending> {
        let feed = &self.calls.turn.feed;
        loop {
            let Relayed { ending, calls, said_something } =
                compaction::relay_within_context(self, &mut step).await?;
            if calls.is_empty() || step.is_last {
                if !said_something && ending.error.is_none() {
                    feed.add(Activity::notice(
                        "The model ended its reply without an answer. Ask again, or try another model.",
                    ));
                }
                let is_at_limit = step.is_last && ending.reason == Reason::Complete;
                return Ok(if is_at_limit { Reason::StepLimit.into() } else { ending });
            }
            let calls = self.record(&step.toolbox, calls);
            if ending.reason != Reason::Complete {
                calls.iter().for_each(|call| _ = feed.add(not_run(call)));
                return Ok(ending);
            }
            // Boxed, so that a turn without tools does not carry their state.
            Box::pin(self.calls.run(&step.toolbox, &calls)).await?;
            step = Box::pin(self.next_step()).await?;
        }
    }

    /// The model is not called until the step's reply is polled.
    pub async fn next_step(&self) -> Result<Step> {
        let Calls { bus, turn, id, target, .. } = &self.calls;
        let toolbox = Toolbox::gather(bus, target).await?;
        let Recent { summary, history, mut own, summarised_steps } = self.recent();
        let taken =
            summarised_steps as usize + own.iter().filter(|message| !message.tool_calls.is_empty()).count();
        let is_last = taken >= toolbox.settings().tools.max_steps.get() as usize;
        if let Some(last) = own.last_mut().filter(|_| is_last) {
            last.text = [&last.text, "\n\n", steps::AT_THE_LIMIT].concat().into();
        }
        for mount in toolbox.late.iter().filter(|_| taken == 0) {
            turn.feed.add(Activity::notice(format!(
                "{mount} is still starting, so its tools are not offered yet."
            )));
        }

        let mut messages = history::for_model(&self.system, history, self.prompt.clone());
        messages.append(&mut own);
        summary.iter().for_each(|summary| compaction::insert(summary, &mut messages));
        let tokens = estimated_tokens(&messages, &toolbox.tools);
        let completion = Completion {
            model: self.model.clone(),
            messages,
            tools: toolbox.tools.clone(),
            no_more_calls: is_last,
            session_id: Some(id.session.clone()),
            ..Completion::default()
        };
        Ok(Step {
            reply: bus.stream(inference::MOUNT, COMPLETE, completion).await?,
            toolbox,
            is_last,
            tokens,
        })
    }

    pub fn recent(&self) -> Recent<'_> {
        let (summary, own) = steps::since_summary(self.calls.turn.feed.runs_after(0), self.model.as_deref());
        let summarised_steps = summary.as_ref().map_or(0, |summary| summary.steps);
        let summary = summary.or_else(|| self.history.iter().rev().find_map(|turn| turn.summary.clone()));
        let covered = self
            .history
            .partition_point(|turn| summary.as_ref().is_some_and(|summary| turn.turn <= summary.turns));
        Recent { summary, history: &self.history[covered..], own, summarised_steps }
    }

    pub fn has_images(&self) -> bool {
        let mut attached = self.history.iter().flat_map(|turn| &turn.attachments);
        !self.prompt.images.is_empty()
            || attached.any(|attachment| matches!(attachment, Attachment::Image { .. }))
    }

    /// Adds the calls to the feed, each with an id that no other in the session has.
    fn record(&self, toolbox: &Toolbox, calls: Vec<ToolCall>) -> Vec<Arc<ToolCall>> {
        let feed = &self.calls.turn.feed;
        let own = steps::messages(feed.runs_after(0), None);
        let earlier = self
            .history
            .iter()
            .flat_map(|turn| &turn.reply)
            .chain(&own)
            .flat_map(|message| &message.tool_calls);
        let mut taken: HashSet<_> = earlier.map(|call| call.call_id.clone()).collect();
        let record = |mut call: ToolCall| {
            if call.call_id.trim().is_empty() || !taken.insert(call.call_id.clone()) {
                call.call_id = format!("call_{:.24}", uuid::Uuid::new_v4().simple().to_string());
            }
            toolbox.label(&mut call);
            feed.add(Activity::ToolCall(call.clone().into()));
            Arc::new(call)
        };
        calls.into_iter().map(record).collect()
    }
}

fn not_run(call: &ToolCall) -> Activity {
    let cut_short = || Error::new(Code::Cancelled, "the reply was cut short, so the call was not run");
    let error = Some(call.flaw.map_or_else(cut_short, steps::flawed));
    Activity::ToolResult(ToolResult { call_id: call.call_id.clone(), error, ..ToolResult::default() }.into())
}
