//! Tool rows and cards. They show the mount, op and arguments that really run, whatever the model has said.

use mountbus::{
    conversation::{ToolState, ToolUse},
    protocol::{
        Effect,
        approvals::{Card, Decision},
    },
};
use serde_json::Value;

use crate::terminal::{
    keys::{Action, Keymap},
    row::{Click, Row},
    theme::{ACCENT, DANGER, FAINT, GOOD, PLAIN, STRONG, WARNING},
};

/// The start of a taller card may be off the screen when its buttons are on it.
const TALL_CARD: usize = 12;

pub fn rows(tool: &ToolUse, state: ToolState, is_unfolded: bool, unfold: Click, width: usize) -> Vec<Row> {
    let (mark, style) = match state {
        ToolState::Running => ("●", ACCENT),
        ToolState::Waiting => ("○", WARNING),
        ToolState::Done => ("✓", GOOD),
        ToolState::Failed => ("✗", DANGER),
        ToolState::Denied | ToolState::CutOff => ("⊘", WARNING),
    };
    let ToolUse { call, result, .. } = tool;
    let name = call
        .mount
        .as_ref()
        .zip(call.op.as_ref())
        .map_or(call.name.clone(), |(mount, op)| format!("{mount} {op}"));
    let mut row = Row::of(if is_unfolded { "  ▾ " } else { "  ▸ " }, FAINT)
        .and(mark, style)
        .and(format!(" {name}"), STRONG);
    if state != ToolState::Done {
        row = row.and(format!(" {state}"), style);
    }
    if state == ToolState::Done && name == "system.plans propose" {
        row = row.and(" review it with /plans", ACCENT);
    }
    let arguments = fields(&call.arguments);
    if !is_unfolded {
        let row =
            arguments.into_iter().fold(row, |row, field| row.and("  ", PLAIN).then(field.patched(FAINT)));
        return vec![row.clipped(width).on_click(unfold)];
    }
    let outcome = result.as_ref().map(|result| match &result.error {
        Some(error) => vec![Row::of(&error.message, DANGER)],
        None => serde_json::from_str(&result.output)
            .map_or_else(|_| vec![Row::of(&result.output, PLAIN)], |json| fields(&json)),
    });
    let mut rows = vec![row.clipped(width).on_click(unfold)];
    for (lines, mark) in [(arguments, "  │ "), (outcome.unwrap_or_default(), "  ┃ ")] {
        let margin = Row::of(mark, FAINT);
        rows.extend(lines.iter().flat_map(|line| line.beside(&margin, &margin, width)));
    }
    rows
}

/// A line for each field of an object. Text is shown as it is, and a line break in it as a symbol too.
pub fn fields(value: &Value) -> Vec<Row> {
    let shown = |value: &Value| match value {
        Value::String(text) => Row::of(text.replace('\n', "↵\n"), PLAIN),
        other if other.to_string().len() > 60 => Row::of(format!("{other:#}"), PLAIN),
        other => Row::of(other.to_string(), PLAIN),
    };
    match value {
        Value::Object(fields) => {
            let field = |(name, value): (&String, _)| {
                Row::of(format!("{}: ", name.escape_debug()), FAINT).then(shown(value))
            };
            fields.iter().map(field).collect()
        }
        Value::Null => Vec::new(),
        other => vec![shown(other)],
    }
}

pub fn card(card: &Card, keymap: &Keymap, width: usize) -> Vec<Row> {
    let style = if card.effect == Effect::Dangerous { DANGER } else { WARNING };
    let effect = format!("  {:?}", card.effect).to_lowercase();
    let mut lines = vec![Row::of(format!("Allow {} {}?", card.mount, card.op), STRONG).and(effect, style)];
    lines.extend([Row::of(&card.why, FAINT), Row::default()]);
    let arguments = fields(&card.arguments);
    let gap = (!arguments.is_empty()).then(Row::default);
    lines.extend(arguments.into_iter().chain(gap));

    let room = room(width);
    let mut lines: Vec<_> = lines.iter().flat_map(|line| line.wrapped(room)).collect();
    if lines.len() > TALL_CARD {
        let reminder =
            format!("{} {} takes {} lines. Read them from the top.", card.mount, card.op, lines.len());
        lines.push(Row::of(reminder, style));
    }
    let mut buttons = Row::default();
    for button in card.choices.iter().map(|&decision| button(card, decision, keymap)) {
        if !buttons.is_empty() && buttons.width() + button.width() > room {
            lines.push(std::mem::take(&mut buttons));
        }
        buttons = buttons.then(button).and("  ", PLAIN);
    }
    lines.push(buttons);
    boxed(&lines, style, width)
}

fn room(width: usize) -> usize {
    width.saturating_sub(6).clamp(2, 100)
}

pub fn boxed(lines: &[Row], style: ratatui::style::Style, width: usize) -> Vec<Row> {
    let room = room(width);

    let edge = |left: &str, right: &str| Row::of(format!("  {left}{}{right}", "─".repeat(room + 2)), style);
    let inside = lines.iter().flat_map(|line| line.wrapped(room));
    let inside = inside.map(|line| Row::of("  │ ", style).then(line.padded(room)).and(" │", style));
    [edge("╭", "╮")].into_iter().chain(inside).chain([edge("╰", "╯")]).collect()
}

fn button(card: &Card, decision: Decision, keymap: &Keymap) -> Row {
    let (label, style) = match decision {
        Decision::Once => ("Once", GOOD),
        Decision::Chat => ("In this chat", GOOD),
        Decision::Always => ("Always", GOOD),
        Decision::Deny => ("Deny", DANGER),
    };
    let text = format!("{label} {}", keymap.label(Action::Decide(decision)));
    Row::of(format!("[{}]", text.trim_end()), style.bold())
        .on_click(Click::Decide(card.approval_id.as_str().into(), decision))
}
