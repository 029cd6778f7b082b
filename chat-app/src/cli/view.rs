//! Shows a turn as it streams.

use std::{
    collections::HashMap,
    io::{IsTerminal, stderr},
};

use mountbus::{
    Result,
    protocol::{Activity, Answer, Numbered, RequestId, agents::Ack, memory, topics::Routed},
};

use super::output::{STDOUT_IS_TERMINAL, aside, note, print};

/// The answer goes to standard output, and all else to standard error.
#[derive(Default)]
pub struct View {
    /// With it, the frames themselves are printed, under this id.
    as_json: Option<RequestId>,
    answer_in_mid_line: bool,
    is_thinking: bool,
    /// The calls that have no result yet, by id.
    calls: HashMap<String, String>,
    /// The id of the turn, for the commands that are suggested.
    turn: String,
}

impl View {
    pub fn new(as_json: Option<RequestId>) -> Self {
        Self { as_json, ..Self::default() }
    }

    pub fn show(&mut self, answer: &Answer) -> Result<()> {
        if let Some(id) = &self.as_json {
            return print(&(answer.to_json(Some(id)) + "\n"));
        }
        match answer {
            Answer::Activity(Numbered { activity: Activity::Token { text }, .. }) => {
                self.end_thinking();
                self.answer_in_mid_line = !text.ends_with('\n');
                print(text)?;
            }
            Answer::Activity(Numbered { activity: Activity::Thinking { text }, .. })
                if stderr().is_terminal() =>
            {
                if !std::mem::replace(&mut self.is_thinking, true) {
                    aside("Thinking: ");
                }
                aside(text);
            }
            Answer::Activity(Numbered { activity: Activity::Notice { text, .. }, .. }) => {
                self.end_thinking();
                note(format_args!(
                    "{}{text}",
                    if self.answer_in_mid_line && *STDOUT_IS_TERMINAL { "\n" } else { "" }
                ));
            }
            Answer::Activity(Numbered { activity: Activity::Summary(summary), .. }) => {
                self.end_line();
                note(format_args!("{}: the model now sees it in place of the full text.", summary.title()));
            }
            Answer::Ack(ack) => {
                self.turn = serde_json::from_str(ack.get())
                    .map(|ack: Ack| ack.turn_id.to_string())
                    .unwrap_or_default();
            }
            Answer::Activity(Numbered { activity: Activity::Routed(routed), .. }) => match **routed {
                Routed::Chosen { .. } => note(routed),
                _ => note(format_args!(
                    "{routed} (`mountbus topics move {} [SESSION]` corrects it)",
                    self.turn
                )),
            },
            Answer::Activity(Numbered { activity: Activity::Recalled(recalled), .. }) => match recalled.notes
                [..]
            {
                [] => note(recalled),
                _ => note(format_args!("{recalled} (`mountbus memory recalled {}` lists them)", self.turn)),
            },
            Answer::Activity(Numbered { activity: Activity::ToolCall(call), .. }) => {
                self.end_line();
                let name =
                    call.mount.as_ref().zip(call.op.as_ref()).map(|(mount, op)| format!("{mount} {op}"));
                let name = format!("{:.100}", name.as_ref().unwrap_or(&call.name).escape_debug().to_string());
                note(format_args!("→ {name} {}", abridged(&call.arguments.to_string())));
                self.calls.insert(call.call_id.clone(), name);
            }
            Answer::Activity(Numbered { activity: Activity::ToolResult(result), .. }) => {
                let name = self.calls.remove(&result.call_id).unwrap_or_else(|| "the call".into());
                match &result.error {
                    Some(error) => note(format_args!("✗ {name}: {}", abridged(&error.message))),
                    None if name.split_once(' ') == Some((memory::MOUNT, memory::PROPOSE.name)) => {
                        note(format_args!(
                            "A note is proposed. `mountbus memory accept {}` keeps it.",
                            self.turn
                        ));
                    }
                    None if name == "system.plans propose" => {
                        note("✓ A plan waits for you: see `mountbus plans`.")
                    }
                    None => note(format_args!("✓ {name}")),
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn end_thinking(&mut self) {
        if std::mem::take(&mut self.is_thinking) {
            aside("\n\n");
        }
    }

    pub fn end_line(&mut self) {
        self.end_thinking();
        if std::mem::take(&mut self.answer_in_mid_line) {
            _ = print("\n");
        }
    }
}

fn abridged(text: &str) -> String {
    let line = format!("{:.200}", text.lines().next().unwrap_or_default());
    if line.len() < text.len() { line + "…" } else { line }
}
