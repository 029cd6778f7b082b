//! The rows of one turn. Each part is laid out again only when it has changed.

use std::time::{SystemTime, UNIX_EPOCH};

use mountbus::{
    Code, Error,
    conversation::{Part, Reply, ToolState, Turn},
    protocol::{Ending, Reason, agents::Attachment, sessions::Unprompted},
};

use super::{SPIN, bars::hint, reminders, tool, transcript::Unfolded};
use crate::terminal::{
    keys::{Action, Keymap},
    markdown::Markdown,
    row::{Click, Row},
    theme::{ACCENT, CHOSEN, DANGER, FAINT, PLAIN, STRONG, WARNING},
};

const SPINNER: [&str; 10] = ["⠋ ", "⠙ ", "⠹ ", "⠸ ", "⠼ ", "⠴ ", "⠦ ", "⠧ ", "⠇ ", "⠏ "];
const UNAVAILABLE: &str = "Dependency Unavailable";

pub struct Setting<'a> {
    pub width: usize,
    pub unfolded: &'a Unfolded,
    pub keymap: &'a Keymap,
    pub silence: &'a Option<Option<Error>>,
}

#[derive(Default)]
pub struct TurnView {
    prompt: Vec<Row>,
    reminders: Vec<Row>,
    parts: Vec<PartView>,
    footer: Vec<Row>,
}

#[derive(Default)]
struct PartView {
    /// Whether it was unfolded, and a tool's state, when `heading` was made.
    made_for: Option<(bool, Option<ToolState>)>,
    heading: Vec<Row>,
    text: Markdown,
}

impl TurnView {
    pub fn update(&mut self, turn: &Turn, is_last: bool, setting: &Setting) {
        if self.prompt.is_empty() && turn.unprompted.is_none() {
            self.prompt = prompt(turn, setting.width);
        }
        self.parts.resize_with(turn.reply.parts.len(), PartView::default);
        for (place, view) in self.parts.iter_mut().enumerate() {
            view.update(turn, place, setting);
        }
        self.reminders = reminders::rows(turn, is_last, setting.width);
        self.footer = reminders::proposals(turn, setting.width);
        self.footer.extend(footer(&turn.reply, is_last, setting));
    }

    pub fn stretches(&self) -> impl Iterator<Item = &[Row]> {
        let parts = self.parts.iter().flat_map(|part| [&part.heading, part.text.rows()]);
        [&*self.prompt, &self.reminders].into_iter().chain(parts).chain([&*self.footer])
    }

    pub fn height(&self) -> usize {
        self.stretches().map(<[Row]>::len).sum()
    }
}

impl PartView {
    fn update(
        &mut self,
        Turn { number, reply, unprompted, .. }: &Turn,
        place: usize,
        Setting { width, unfolded, .. }: &Setting,
    ) {
        let (part, is_unfolded) = (&reply.parts[place], unfolded.has(*number, place));
        let is_plain = *unprompted == Some(Unprompted::Background);
        let state = if let Part::Tool(tool) = part { Some(reply.state_of(tool)) } else { None };
        if self.made_for.replace((is_unfolded, state)) != Some((is_unfolded, state)) {
            let follows_a_tool = place > 0 && matches!(reply.parts[place - 1], Part::Tool(_));
            self.heading = Vec::from_iter((!follows_a_tool || state.is_none()).then(Row::default));
            let unfold = Click::Unfold(*number, place);
            match part {
                Part::Text(text) if is_plain => {
                    self.heading.push(Row::of("  From work in the background", FAINT));
                    self.heading.extend(Row::of(text, PLAIN).marked("  ", PLAIN, *width));
                }
                Part::Text(_) => {}
                Part::Notice(text) => {
                    self.heading.extend(Row::of(text, FAINT).marked("  ! ", WARNING, *width))
                }
                Part::Tool(tool) => {
                    self.heading.extend(tool::rows(tool, reply.state_of(tool), is_unfolded, unfold, *width))
                }
                Part::Thinking(_) | Part::Summary(_) => {
                    let title =
                        if let Part::Summary(summary) = part { summary.title() } else { "Thinking".into() };
                    let title = format!("  {} {title}", if is_unfolded { '▾' } else { '▸' });
                    self.heading.push(Row::of(&title, FAINT).on_click(unfold));
                    self.text = Markdown::default();
                }
            }
        }
        match part {
            Part::Text(text) if !is_plain => self.text.update(text, &Row::of("  ", PLAIN), PLAIN, *width),
            Part::Summary(summary) if is_unfolded => {
                self.text.update(&summary.text, &Row::of("  │ ", FAINT), FAINT, *width)
            }
            Part::Thinking(text) if is_unfolded => {
                self.text.update(text, &Row::of("  │ ", FAINT), FAINT.italic(), *width)
            }
            _ => {}
        }
    }
}

pub fn name(attachment: &Attachment) -> &str {
    let (Attachment::Text { name, .. } | Attachment::Image { name, .. }) = attachment;
    name
}

fn prompt(Turn { prompt, .. }: &Turn, width: usize) -> Vec<Row> {
    let bar = Row::of("▌ ", CHOSEN);
    let attached =
        prompt.attachments.iter().map(|attachment| Row::of(format!("+ {}", name(attachment)), ACCENT));
    let lines = (!prompt.text.is_empty()).then(|| Row::of(&prompt.text, STRONG)).into_iter().chain(attached);
    [Row::default()].into_iter().chain(lines.flat_map(|line| line.beside(&bar, &bar, width))).collect()
}

/// A running reply and a complete one both end in two rows, so that nothing moves when it ends.
fn footer(reply: &Reply, is_last: bool, setting: &Setting) -> Vec<Row> {
    let retry = || {
        is_last.then(|| Row::of("  ", PLAIN).then(hint(setting.keymap, Action::Command("retry"), "retry")))
    };
    let failure = |title: &str, error: &Error| {
        let text = Row::of(title, DANGER.bold()).and(format!("\n{error}"), DANGER);
        text.beside(&Row::of("  ▎ ", DANGER), &Row::of("  ▎ ", DANGER), setting.width)
            .into_iter()
            .chain(retry())
            .collect()
    };
    let mut rows = match (&reply.done, reply.open_card(), setting.silence) {
        (None, Some(card), _) => tool::card(card, setting.keymap, setting.width),
        (None, None, Some(Some(fault))) => failure(UNAVAILABLE, fault),
        (None, None, silence) => working(reply, silence.is_some(), setting.width),
        (Some(Ending { error: Some(error), .. }), ..) => match error.code {
            Code::ProviderUnreachable | Code::Unavailable | Code::NoSuchMount => failure(UNAVAILABLE, error),
            _ => failure("The reply failed", error),
        },
        (Some(Ending { reason: Reason::Complete, .. }), ..) if is_last => vec![receipt(reply)],
        (Some(Ending { reason: Reason::Complete, .. }), ..) => return Vec::new(),
        (Some(ending), ..) => Row::of(ending.to_string(), FAINT.italic()).marked("  ", PLAIN, setting.width),
    };
    rows.insert(0, Row::default());
    rows
}

fn working(reply: &Reply, is_silent: bool, width: usize) -> Vec<Row> {
    let ticks =
        SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_millis() / SPIN.as_millis();
    let status = match (&reply.status, reply.parts.last()) {
        (Some(status), _) => status,
        _ if is_silent => "Waiting for the model…",
        (_, Some(Part::Thinking(thought))) => thought.trim_end().lines().next_back().unwrap_or_default(),
        _ => "",
    };
    let status = Row::of(&status[status.ceil_char_boundary(status.len().saturating_sub(4 * width))..], FAINT);
    vec![
        Row::of("  ", PLAIN).and(SPINNER[ticks as usize % SPINNER.len()], ACCENT).then(status).clipped(width),
    ]
}

fn receipt(Reply { model, usage, .. }: &Reply) -> Row {
    let tokens = usage.map(|usage| format!("{} in, {} out", usage.input_tokens, usage.output_tokens));
    Row::of("  ", PLAIN).and(model.iter().cloned().chain(tokens).collect::<Vec<_>>().join(" · "), FAINT)
}
