//! A transcript as a document. In every format, what was said stays text.

use jiff::Timestamp;
use mountbus_protocol::{
    Activity, Reason,
    agents::Attachment,
    inference::Role,
    sessions::{Exported, Format, Message, Transcript, Unprompted},
};
use pulldown_cmark::{Parser, html::push_html};
use serde::Serialize;

use super::markdown::{EXTENSIONS, inert_markdown};
use crate::attachments::fenced;

const STYLE: &str = "body{font:16px/1.6 system-ui,sans-serif;max-width:46rem;margin:2rem auto;padding:0 1rem;overflow-wrap:anywhere}\
    section>h2{font-size:.85rem;color:#555;border-top:1px solid #ddd;padding-top:1rem;break-after:avoid}\
    pre,.plain{white-space:pre-wrap}pre{background:#f5f5f5;padding:.75rem;border-radius:6px}\
    table{border-collapse:collapse}td,th{border:1px solid #ccc;padding:.25rem .5rem}img{max-width:100%}.note,details{color:#555}";

/// Of the JSON document.
pub const VERSION: u32 = 1;

pub fn write(mut transcript: Transcript, format: Format) -> Exported {
    // These belong to this store's clients, and not to the conversation.
    transcript.session.unread = 0;
    for message in &mut transcript.messages {
        (message.seq, message.request_id) = (None, None);
    }
    let transcript = &transcript;
    let (media_type, content) = match format {
        Format::Md => ("text/markdown", markdown(transcript)),
        Format::Json => ("application/json", json(transcript)),
        Format::Html => ("text/html", html(transcript)),
    };
    Exported { media_type: media_type.into(), content }
}

fn json(transcript: &Transcript) -> String {
    #[derive(Serialize)]
    struct Document<'a> {
        mountbus: u32,
        #[serde(flatten)]
        transcript: &'a Transcript,
    }
    serde_json::to_string_pretty(&Document { mountbus: VERSION, transcript })
        .expect("a transcript has only string keys")
        + "\n"
}

fn markdown(transcript: &Transcript) -> String {
    let mut document =
        format!("# {}\n\n{}\n", inert_markdown(&transcript.session.title), subtitle(transcript));
    for message in &transcript.messages {
        document += &format!("\n## {}\n", inert_markdown(&speaker(message)));
        let quoted = message.thinking.trim().lines().map(|line| format!("> {line}\n")).collect::<String>();
        let notes = notes(message).map(|note| format!("*{}*", note.trim()));
        let attached = message.attachments.iter().map(attachment_as_markdown);
        for block in [quoted, body(message)]
            .into_iter()
            .chain(attached)
            .chain(notes)
            .filter(|block| !block.trim().is_empty())
        {
            document += &format!("\n{}\n", inert_markdown(block.trim_end()));
        }
    }
    document
}

/// The text, with each call and its result in their places.
fn body(message: &Message) -> String {
    if is_plain(message) {
        return fenced(&message.text);
    }
    if message.activity.is_empty() {
        return message.text.to_string();
    }
    let block = |activity: &Activity| match activity {
        // Made inert alone, so that an open fence cannot swallow the calls that follow.
        Activity::Token { text } => Some(inert_markdown(text).to_string()),
        Activity::ToolCall(call) => {
            let name = call.mount.as_ref().zip(call.op.as_ref()).map(|(mount, op)| format!("{mount} {op}"));
            let name = name.unwrap_or_else(|| call.name.clone());
            Some(format!("**Tool call**\n\n{}", fenced(&format!("{name} {}", call.arguments))))
        }
        Activity::Summary(summary) => Some(format!("**{}**\n\n{}", summary.title(), fenced(&summary.text))),
        Activity::Decision(answer) => answer
            .arguments
            .as_ref()
            .map(|arguments| format!("**Arguments changed to**\n\n{}", fenced(&arguments.to_string()))),
        Activity::ToolResult(result) => Some(match &result.error {
            Some(error) => format!("**Tool error**\n\n{}", fenced(&error.message)),
            None => format!("**Tool result**\n\n{}", fenced(&result.output)),
        }),
        _ => None,
    };
    message.activity.iter().filter_map(block).collect::<Vec<_>>().join("\n\n")
}

fn is_plain(message: &Message) -> bool {
    message.unprompted == Some(Unprompted::Background)
}

fn attachment_as_markdown(attachment: &Attachment) -> String {
    match attachment {
        Attachment::Text { name, text } => format!("Attached: {name}\n\n{}", fenced(text)),
        Attachment::Image { name, .. } => format!("Attached image: {name}"),
    }
}

fn html(transcript: &Transcript) -> String {
    let title = escaped(&transcript.session.title);
    let mut page = format!(
        "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n\
         <meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'; img-src data:\">\n\
         <meta name=\"viewport\" content=\"width=device-width\">\n<title>{title}</title>\n<style>{STYLE}</style>\n\
         <h1>{title}</h1>\n<p class=\"note\">{}</p>\n",
        escaped(&subtitle(transcript))
    );
    for message in &transcript.messages {
        page += &format!("<section>\n<h2>{}</h2>\n", escaped(&speaker(message)));
        if !message.thinking.is_empty() {
            page += &format!(
                "<details><summary>Thinking</summary><p class=\"plain\">{}</p></details>\n",
                escaped(&message.thinking)
            );
        }
        match message.role {
            Role::Assistant if !is_plain(message) => {
                push_html(&mut page, Parser::new_ext(&inert_markdown(&body(message)), EXTENSIONS))
            }
            _ => page += &format!("<p class=\"plain\">{}</p>\n", escaped(&message.text)),
        }
        page.extend(message.attachments.iter().map(|attachment| match attachment {
            Attachment::Text { name, text } => {
                format!("<p class=\"note\">{}</p>\n<pre>{}</pre>\n", escaped(name), escaped(text))
            }
            Attachment::Image { name, image } => {
                format!("<p><img src=\"{image}\" alt=\"{}\"></p>\n", escaped(name))
            }
        }));
        page.extend(notes(message).map(|note| format!("<p class=\"note\">{}</p>\n", escaped(&note))));
        page += "</section>\n";
    }
    page + "</html>\n"
}

fn escaped(text: &str) -> String {
    let mut html = String::new();
    _ = pulldown_cmark_escape::escape_html(&mut html, text);
    html
}

fn subtitle(Transcript { session, .. }: &Transcript) -> String {
    let started = Timestamp::from_millisecond(session.created_at as i64).unwrap_or_default();
    format!("A chat with {}, started {}.", session.target_key, started.strftime("%Y-%m-%d %H:%M UTC"))
}

fn speaker(message: &Message) -> String {
    match (message.role, &message.model) {
        _ if is_plain(message) => "Assistant, from work in the background".into(),
        (Role::Assistant, Some(model)) => format!("Assistant ({model})"),
        (Role::Assistant, None) => "Assistant".into(),
        _ => "User".into(),
    }
}

fn notes(message: &Message) -> impl Iterator<Item = String> {
    let ending = match &message.done {
        Some(ending) if ending.reason == Reason::Complete => None,
        Some(ending) => Some(ending.to_string()),
        None => (message.role == Role::Assistant).then(|| "The reply was still being written.".into()),
    };
    message.notices.iter().cloned().chain(ending)
}
