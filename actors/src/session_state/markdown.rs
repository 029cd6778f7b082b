//! Makes Markdown from users and models safe to open.

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

/// Markdown that no viewer runs or fetches anything for, and whose last code block is closed.
pub fn inert_markdown(text: &str) -> String {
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

pub const EXTENSIONS: Options = Options::ENABLE_TABLES.union(Options::ENABLE_STRIKETHROUGH);

fn is_safe_link(url: &str) -> bool {
    url::Url::parse(url).is_ok_and(|url| matches!(url.scheme(), "http" | "https" | "mailto"))
}
