//! The cards of the runs that a chat has started. They stand between its transcript and its message box.

use mountbus::protocol::{
    approvals::Decision,
    runs::{Gate, Run, State, StepState},
};
use ratatui::style::Style;

use super::tool::{boxed, fields};
use crate::terminal::{
    chat::Chat,
    keys::{Action, Keymap},
    row::{Click, Row},
    theme::{ACCENT, DANGER, FAINT, GOOD, LINK, PLAIN, STRONG, WARNING},
};

/// Those that have not ended, and those of the latest turn. A gate that does not fit is decided in its dialog.
pub fn rows(chat: &Chat, keymap: &Keymap, width: usize, height: usize) -> Vec<Row> {
    let latest = chat.conversation.turns().last().and_then(|turn| turn.id.as_ref());
    let is_shown = |run: &&Run| !run.actions.is_empty() || run.turn_id.as_ref() == latest;
    let mut rows = Vec::new();
    for run in chat.runs.iter().filter(is_shown) {
        let mut lines = vec![headline(run)];
        lines.extend(links(run));
        // The keys that answer a card must have one meaning.
        let asking = run.open_gate().filter(|_| chat.open_card().is_none() && rows.is_empty());
        let card = |lines: &[Row]| boxed(lines, style(run.state), width);
        let whole =
            asking.map(|gate| card(&[&lines[..], &question(gate), &[buttons(gate, keymap)]].concat()));
        if let Some(whole) = whole.filter(|whole| whole.len() <= height) {
            rows.extend(whole);
            continue;
        }
        let offer = match run.open_gate() {
            Some(_) => Some(("gates", "decide it".to_owned())),
            None if run.actions.is_empty() => None,
            None => {
                Some(("runs", run.actions.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ")))
            }
        };
        lines.extend(offer.map(|(command, purpose)| {
            Row::of(format!("/{command}"), PLAIN)
                .and(format!(" {purpose}"), FAINT)
                .on_click(Click::Do(Action::Command(command)))
        }));
        rows.extend(card(&lines));
    }
    rows.truncate(height);
    rows
}

fn style(state: State) -> Style {
    match state {
        State::Running => ACCENT,
        State::Complete => GOOD,
        State::Failed | State::Unknown => DANGER,
        State::Waiting | State::Paused | State::Held => WARNING,
        State::Stopped => FAINT,
    }
}

pub fn headline(run: &Run) -> Row {
    let until = run.ended_at.unwrap_or_else(|| jiff::Timestamp::now().as_millisecond() as u64);
    let seconds = until.saturating_sub(run.started_at) / 1000;
    let elapsed = format!("  {}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
    Row::of(&run.task, STRONG).and(format!("  {}", run.summary), style(run.state)).and(elapsed, FAINT)
}

pub fn links(run: &Run) -> impl Iterator<Item = Row> {
    run.links.iter().map(|link| {
        Row::of(&link.title, LINK)
            .and(format!("  {}", link.url), FAINT)
            .on_click(Click::Open(link.url.as_str().into()))
    })
}

pub fn steps(run: &Run) -> impl Iterator<Item = Row> {
    run.steps.iter().map(|step| {
        let (mark, style) = match step.state {
            StepState::Done => ("✓ ", GOOD),
            StepState::Current => ("● ", style(run.state)),
            StepState::Skipped => ("⊘ ", WARNING),
            StepState::Pending => ("○ ", FAINT),
        };
        let evidence = step.evidence.lines().next().unwrap_or_default();
        Row::of(mark, style).and(&step.name, PLAIN).and(format!("  {evidence:.48}"), FAINT)
    })
}

pub fn question(gate: &Gate) -> Vec<Row> {
    let mut rows = vec![Row::of(&gate.question, PLAIN)];
    if let Some(call) = &gate.call {
        rows.push(Row::of("Approval runs ", FAINT).and(format!("{} {}", call.mount, call.op), STRONG));
        rows.extend(fields(&call.arguments));
    }
    rows.extend((!gate.note.is_empty()).then(|| Row::of("Note: ", FAINT).and(&gate.note, PLAIN)));
    rows
}

fn buttons(gate: &Gate, keymap: &Keymap) -> Row {
    let button = |label: &str, decision, style: Style| {
        let text = format!("{label} {}", keymap.label(Action::Decide(decision)));
        Row::of(format!("[{}]", text.trim_end()), style.bold())
            .on_click(Click::Decide(gate.gate_id.as_str().into(), decision))
    };
    let controls =
        Row::of("/runs", PLAIN).and(" pause, stop", FAINT).on_click(Click::Do(Action::Command("runs")));
    button("Approve", Decision::Once, GOOD)
        .and("  ", PLAIN)
        .then(button("Reject", Decision::Deny, DANGER))
        .and("  ", PLAIN)
        .then(controls)
}
