//! Makes Markdown from users and models safe to open.

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use crate::attachments::fenced;

/// Text that is nested more deeply than this is shown as code.
const MAX_PASSES: usize = 8;

/// Markdown that no viewer runs or fetches anything for, and whose last code block is closed.
pub fn inert_markdown(original: &str) -> String {
    let mut text = original.to_owned();
    // Escaping one tag can lay bare another that it enclosed.
    for pass in 0.. {
        let live = live_starts(&text);
        match pass {
            _ if live.is_empty() => break,
            MAX_PASSES => return fenced(original),
            _ => {}
        }
        let pieces = [0]
            .iter()
            .chain(&live)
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
    // The definition of a reference may be in another message of the same document.
    let defined_elsewhere = |_| Some(("https://example.com".into(), "".into()));
    let (mut starts, mut searched) = (Vec::new(), 0);
    for (event, range) in
        Parser::new_with_broken_link_callback(text, EXTENSIONS, Some(defined_elsewhere)).into_offset_iter()
    {
        let openers: &[char] = match event {
            Event::Html(_) | Event::InlineHtml(_) => &['<'],
            Event::Start(Tag::Image { .. }) => &['<', '['],
            Event::Start(Tag::Link { dest_url, .. }) if !is_safe_link(&dest_url) => &['<', '['],
            _ => continue,
        };
        let from = range.start.max(searched);
        searched = range.end.max(searched);
        starts.extend(
            text[from..searched]
                .match_indices(openers)
                .map(|(at, _)| from + at)
                .filter(|&at| !is_escaped(at)),
        );
    }
    starts
}

pub const EXTENSIONS: Options = Options::ENABLE_TABLES.union(Options::ENABLE_STRIKETHROUGH);

fn is_safe_link(url: &str) -> bool {
    url::Url::parse(url).is_ok_and(|url| matches!(url.scheme(), "http" | "https" | "mailto"))
}
