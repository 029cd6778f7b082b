//! The message that is being written. Like the history, it lives in memory only.

use std::sync::Arc;

use mountbus::{
    conversation::{Question, Turn},
    protocol::agents::Attachment,
};

use super::{
    commands::{self, Command},
    field::Field,
};

const LONGEST_HISTORY: usize = 500;

#[derive(Default)]
pub struct Composer {
    pub field: Field,
    pub attachments: Vec<Attachment>,
    /// Sending it forks the session before the turn of this number.
    pub replaces: Option<u32>,
    /// It is sent when the running reply is complete, unless it is changed first.
    pub is_queued: bool,
    /// The place in the menu of commands.
    pub chosen: usize,
    /// While the history is being walked: how far back, and what had been typed before.
    recalled: Option<(usize, String)>,
}

/// What has been entered since the chat started, the latest last.
#[derive(Default)]
pub struct History(Vec<Arc<str>>);

impl History {
    pub fn add(&mut self, text: Arc<str>) {
        if text.trim().is_empty() {
            return;
        }
        self.0.retain(|earlier| *earlier != text);
        self.0.push(text);
        self.0.drain(..self.0.len().saturating_sub(LONGEST_HISTORY));
    }

    /// The latest first, and then the open conversation's own prompts.
    pub fn with<'a>(&'a self, turns: &'a [Turn]) -> impl Iterator<Item = &'a Arc<str>> {
        let stored = turns
            .iter()
            .rev()
            .map(|turn| &turn.prompt.text)
            .filter(|text| !text.is_empty() && !self.0.contains(text));
        self.0.iter().rev().chain(stored)
    }
}

impl Composer {
    pub fn is_empty(&self) -> bool {
        self.field.is_empty() && self.attachments.is_empty()
    }

    pub fn take(&mut self) -> Question {
        let Self { field, attachments, .. } = std::mem::take(self);
        Question { text: field.text().into(), attachments }
    }

    /// Puts a message back, before whatever has been typed since.
    pub fn restore(&mut self, Question { text, attachments }: Question) {
        let since = if self.field.is_empty() { String::new() } else { format!("\n{}", self.field.text()) };
        self.field.set(&format!("{text}{since}"));
        self.attachments.extend(attachments);
    }

    pub fn typed(&mut self) {
        (self.chosen, self.recalled, self.is_queued) = (0, None, false);
    }

    /// The commands that begin with what has been typed.
    pub fn menu(&self) -> Vec<&'static Command> {
        let typed = self.field.only_line().filter(|_| self.recalled.is_none());
        typed.and_then(|line| line.strip_prefix('/')).map(commands::starting_with).unwrap_or_default()
    }

    pub fn step<'a>(&mut self, by: isize, mut history: impl Iterator<Item = &'a Arc<str>>) {
        if let choices @ 1.. = self.menu().len() {
            self.chosen = (self.chosen + choices).saturating_add_signed(by) % choices;
        } else if !self.field.step(by) {
            let (back, draft) = self.recalled.clone().unwrap_or_else(|| (0, self.field.text()));
            match back.checked_add_signed(-by) {
                Some(0) => {
                    self.field.set(&draft);
                    self.recalled = None;
                }
                Some(back) if let Some(text) = history.nth(back - 1) => {
                    self.field.set(text);
                    (self.recalled, self.is_queued) = (Some((back, draft)), false);
                }
                _ => {}
            }
        }
    }
}
