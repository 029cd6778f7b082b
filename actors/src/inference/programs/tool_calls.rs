//! An ACP agent's own tool calls, and its requests for permission to make them.

use std::collections::HashMap;

use agent_client_protocol::{
    Responder, V1,
    v1::schema::{self as acp, RequestPermissionOutcome as Outcome, ToolKind},
};
use mountbus_protocol::Activity;
use serde_json::json;

use super::{
    permissions::{Pending, Request},
    process::Job,
};

/// Those of one prompt. A request for permission need not repeat what is known of one.
#[derive(Default)]
pub struct ToolCalls(HashMap<acp::ToolCallId, acp::ToolCall>);

pub struct Asked {
    pub pending: Pending,
    pub options: Vec<acp::PermissionOption>,
    pub responder: Responder<acp::RequestPermissionResponse, V1>,
}

impl ToolCalls {
    pub fn begin(&mut self, call: acp::ToolCall) {
        self.0.insert(call.tool_call_id.clone(), call);
    }

    pub fn update(&mut self, update: acp::ToolCallUpdate) {
        if matches!(update.fields.status, Some(acp::ToolCallStatus::Completed | acp::ToolCallStatus::Failed))
        {
            self.0.remove(&update.tool_call_id);
        } else if let Some(call) = self.0.get_mut(&update.tool_call_id) {
            call.update(update.fields);
        }
    }

    /// The op that stands for it on a card, and that op's payload.
    pub fn describe(&mut self, update: acp::ToolCallUpdate) -> (&'static str, Request) {
        let mut call = self
            .0
            .remove(&update.tool_call_id)
            .unwrap_or_else(|| acp::ToolCall::new(update.tool_call_id, ""));
        call.update(update.fields);
        let op = match call.kind {
            ToolKind::Read | ToolKind::Search => "read",
            ToolKind::Fetch => "fetch",
            ToolKind::Edit | ToolKind::Delete | ToolKind::Move => "edit",
            _ => "run",
        };
        let details = call
            .locations
            .iter()
            .map(|place| json!(place))
            .chain(call.content.iter().map(|content| json!(content)));
        let id = uuid::Uuid::new_v4().to_string();
        (
            op,
            Request {
                details: details.collect(),
                title: call.title,
                input: call.raw_input.unwrap_or_default(),
                id,
            },
        )
    }
}

impl Asked {
    /// Never with an "always" of the agent's own, which nobody could see or revoke here.
    pub async fn respond(self, job: &Job) {
        let once = |kind| self.options.iter().find(|option| option.kind == kind);
        let allow = once(acp::PermissionOptionKind::AllowOnce);
        if self.pending.is_allowed() && allow.is_none() {
            job.say(Activity::notice(
                "The program offers only to be allowed for good, so it was not allowed.",
            ))
            .await;
        }
        let option = allow
            .filter(|_| self.pending.is_allowed())
            .or_else(|| once(acp::PermissionOptionKind::RejectOnce));
        let select = |option: &acp::PermissionOption| {
            Outcome::Selected(acp::SelectedPermissionOutcome::new(option.option_id.clone()))
        };
        let response = acp::RequestPermissionResponse::new(option.map_or(Outcome::Cancelled, select));
        _ = self.responder.respond(response);
    }
}
