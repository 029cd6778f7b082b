//! A transcript as a document. In every format, what was said stays text.

use jiff::Timestamp;
use mountbus_protocol::{
    Reason,
    inference::Role,
    sessions::{Exported, Format, Message, Transcript},
};
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd, html::push_html};
use serde::Serialize;

const STYLE: &str = "body{font:16px/1.6 system-ui,sans-serif;max-width:46rem;margin:2rem auto;padding:0 1rem;overflow-wrap:anywhere}\
    section>h2{font-size:.85rem;color:#555;border-top:1px solid #ddd;padding-top:1rem;break-after:avoid}\
    pre,.plain{white-space:pre-wrap}pre{background:#f5f5f5;padding:.75rem;border-radius:6px}\
    table{border-collapse:collapse}td,th{border:1px solid #ccc;padding:.25rem .5rem}.note,details{color:#555}";

pub fn write(transcript: &Transcript, format: Format) -> Exported {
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
    serde_json::to_string_pretty(&Document { mountbus: 1, transcript })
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
        for block in [quoted, message.text.to_string()]
            .into_iter()
            .chain(notes)
            .filter(|block| !block.trim().is_empty())
        {
            document += &format!("\n{}\n", inert_markdown(block.trim_end()));
        }
    }
    document
}

/// Markdown that no viewer runs or fetches anything for, and whose last code block is closed.
fn inert_markdown(text: &str) -> String {
    let mut text = text.to_owned();
    // Escaping one tag can lay bare another that it enclosed.
    while let live @ [_, ..] = &live_starts(&text)[..] {
        let pieces = [0]
            .iter()
            .chain(live)
            .zip(live.iter().chain(&[text.len()]))
            .map(|(&from, &to)| &text[from..to])
            .collect::<Vec<_>>();
        text = pieces.join("\\");
    }
    // A reply that was cut off in a code block would swallow the messages after it.
    let probe = format!("{text}\n\nend");
    match Parser::new(&probe).into_offset_iter().last() {
        Some((Event::End(TagEnd::CodeBlock), block)) => {
            let fence: String = probe[block].trim_start().chars().take_while(|c| "`~".contains(*c)).collect();
            format!("{text}\n{fence}")
        }
        _ => text,
    }
}

/// Where raw HTML, images and unsafe links open.
fn live_starts(text: &str) -> Vec<usize> {
    let is_escaped = |at: usize| text[..at].bytes().rev().take_while(|&byte| byte == b'\\').count() % 2 == 1;
    let mut starts: Vec<_> = Parser::new_ext(text, EXTENSIONS)
        .into_offset_iter()
        .flat_map(|(event, range)| {
            let openers: &[char] = match event {
                Event::Html(_) | Event::InlineHtml(_) => &['<'],
                Event::Start(Tag::Image { .. }) => &['!', '['],
                Event::Start(Tag::Link { dest_url, .. }) if !is_safe_link(&dest_url) => &['<', '['],
                _ => &[],
            };
            text[range.clone()].match_indices(openers).map(move |(at, _)| range.start + at)
        })
        .filter(|&at| !is_escaped(at))
        .collect();
    starts.sort_unstable();
    starts.dedup();
    starts
}

const EXTENSIONS: Options = Options::ENABLE_TABLES.union(Options::ENABLE_STRIKETHROUGH);

fn is_safe_link(url: &str) -> bool {
    url::Url::parse(url).is_ok_and(|url| matches!(url.scheme(), "http" | "https" | "mailto"))
}

fn html(transcript: &Transcript) -> String {
    let title = escaped(&transcript.session.title);
    let mut page = format!(
        "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n\
         <meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">\n\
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
            Role::Assistant => {
                push_html(&mut page, Parser::new_ext(&inert_markdown(&message.text), EXTENSIONS))
            }
            _ => page += &format!("<p class=\"plain\">{}</p>\n", escaped(&message.text)),
        }
        page.extend(notes(message).map(|note| format!("<p class=\"note\">{}</p>\n", escaped(&note))));
        page += "</section>\n";
    }
    page + "</html>\n"
}

fn escaped(text: &str) -> String {
    let mut html = String::new();
    push_html(&mut html, [Event::Text(text.into())].into_iter());
    html
}

fn subtitle(Transcript { session, .. }: &Transcript) -> String {
    let started = Timestamp::from_millisecond(session.created_at as i64).unwrap_or_default();
    format!("A chat with {}, started {}.", session.target_key, started.strftime("%Y-%m-%d %H:%M UTC"))
}

fn speaker(message: &Message) -> String {
    match (message.role, &message.model) {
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
