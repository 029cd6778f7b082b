//! ACP's content and updates, from and to mountbus's.

use agent_client_protocol::v1::schema::{
    self as acp, ContentBlock, ContentChunk, EmbeddedResourceResource as Embedded, SessionUpdate,
    ToolCallStatus,
};
use mountbus_actors::fenced;
use mountbus_protocol::{
    Activity,
    agents::Attachment,
    inference::{Image, Role},
    sessions::Message,
};
use mountbus_runtime::{Code, Error, Result};

use crate::gateways::opening::Said;

/// An attachment's name is short, and the end of an address says the most.
const NAME_BYTES: usize = 200;

pub fn said(blocks: Vec<ContentBlock>) -> Result<Said> {
    let mut said = Said::default();
    let name = |uri: &str| uri[uri.ceil_char_boundary(uri.len().saturating_sub(NAME_BYTES))..].to_owned();
    let image = |name, media_type, data: String| Attachment::Image {
        name,
        image: Image { media_type, data: data.into() },
    };
    let unreadable =
        || Error::new(Code::BadPayload, "mountbus takes text, files of text and images, and nothing else");
    for block in blocks {
        match block {
            ContentBlock::Text(text) => said.text += &text.text,
            ContentBlock::ResourceLink(link) => said.text += &format!("[{}]({})", link.name, link.uri),
            ContentBlock::Image(sent) => {
                said.attachments.push(image("image".into(), sent.mime_type, sent.data))
            }
            ContentBlock::Resource(embedded) => said.attachments.push(match embedded.resource {
                Embedded::TextResourceContents(file) => {
                    Attachment::Text { name: name(&file.uri), text: file.text.into() }
                }
                Embedded::BlobResourceContents(file) => {
                    image(name(&file.uri), file.mime_type.unwrap_or_default(), file.blob)
                }
                _ => return Err(unreadable()),
            }),
            _ => return Err(unreadable()),
        }
    }
    Ok(said)
}

fn chunk(text: impl Into<String>) -> ContentChunk {
    ContentChunk::new(text.into().into())
}

pub fn update(activity: Activity) -> Option<SessionUpdate> {
    Some(match activity {
        Activity::Token { text } if !text.is_empty() => SessionUpdate::AgentMessageChunk(chunk(text)),
        Activity::Thinking { text } if !text.is_empty() => SessionUpdate::AgentThoughtChunk(chunk(text)),
        // It is no part of the answer, and ACP has no other place for it.
        Activity::Notice { text, .. } => SessionUpdate::AgentThoughtChunk(chunk(text + "\n\n")),
        Activity::ToolCall(call) => {
            let title = call.mount.zip(call.op).map_or(call.name, |(mount, op)| format!("{mount} {op}"));
            SessionUpdate::ToolCall(acp::ToolCall::new(call.call_id, title).raw_input(call.arguments))
        }
        Activity::ToolResult(result) => {
            let (status, text) = match result.error {
                Some(error) => (ToolCallStatus::Failed, fenced(&error.message)),
                None => (ToolCallStatus::Completed, fenced(&result.output)),
            };
            let fields = acp::ToolCallUpdateFields::new().status(status).content(vec![text.into()]);
            SessionUpdate::ToolCallUpdate(acp::ToolCallUpdate::new(result.call_id, fields))
        }
        _ => return None,
    })
}

pub fn replayed(Message { role, text, thinking, mut activity, .. }: Message) -> Vec<SessionUpdate> {
    if role == Role::User {
        return vec![SessionUpdate::UserMessageChunk(chunk(&*text))];
    }
    if activity.is_empty() {
        activity = vec![Activity::Thinking { text: thinking }, Activity::Token { text: text.to_string() }];
    }
    activity.into_iter().filter_map(update).collect()
}
