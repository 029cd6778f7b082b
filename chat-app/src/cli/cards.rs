//! Answers a turn's cards: by `--allow`, on the terminal, or else with a denial.

use std::{
    fs::File,
    io::{BufRead, BufReader, IsTerminal, stderr},
    thread,
};

use mountbus::{
    Code, Error,
    protocol::{
        Activity, Pattern,
        approvals::{Answer, Card, Decision},
    },
};
use rustix::termios::{QueueSelector, tcflush};
use serde_json::Value;
use tokio::sync::mpsc;

use super::output::{aside, note, visible_json};

const KEYS: [(Decision, &str, &str); 4] = [
    (Decision::Once, "y", "once"),
    (Decision::Chat, "c", "for this chat"),
    (Decision::Always, "a", "always"),
    (Decision::Deny, "n", "deny"),
];

#[derive(Default)]
pub struct Cards {
    allowed: Vec<Pattern>,
    waiting: Option<Waiting>,
    /// With no terminal, a card is denied, and not left for another client.
    denies: bool,
    /// Opened for the first card. Standard input may be a pipe.
    terminal: Option<Terminal>,
}

struct Waiting {
    card: Card,
    edited: Option<Value>,
    stage: Stage,
}

enum Stage {
    Decided(Decision),
    Choosing,
    Editing,
    Sent,
    Left,
}

struct Terminal {
    device: File,
    lines: mpsc::UnboundedReceiver<String>,
}

impl Cards {
    pub fn allowing(allowed: Vec<Pattern>) -> Self {
        Self { allowed, denies: true, ..Self::default() }
    }

    pub fn has_left_one(&self) -> bool {
        matches!(self.waiting, Some(Waiting { stage: Stage::Left, .. }))
    }

    pub fn see(&mut self, activity: &Activity) {
        match activity {
            Activity::Approval(card) => {
                let stage = self.present(card);
                self.waiting = Some(Waiting { card: Card::clone(card), edited: None, stage });
            }
            Activity::Decision(_) | Activity::Done(_) => {
                let stage = self.waiting.take().map(|waiting| waiting.stage);
                if matches!(stage, Some(Stage::Choosing | Stage::Editing)) {
                    note("\nThe card is no longer waiting.");
                }
            }
            _ => {}
        }
    }

    fn present(&mut self, card: &Card) -> Stage {
        let Card { mount, op, why, .. } = card;
        if self.allowed.iter().any(|pattern| pattern.matches(mount, op)) {
            return Stage::Decided(Decision::Once);
        }
        self.terminal = self.terminal.take().or_else(Terminal::open);
        let Some(terminal) = &mut self.terminal else {
            if !self.denies {
                note(format_args!("The turn waits on card {}, for {mount} {op}.", card.approval_id));
                return Stage::Left;
            }
            note(format_args!(
                "{mount} {op} needs approval, and there is no terminal to ask on, so it is denied. \
                 To allow it, pass --allow '{mount}:{op}'."
            ));
            return Stage::Decided(Decision::Deny);
        };
        note(format_args!("\nThe model asks to run {} on {mount}. {why}", visible_json(op)));
        note(visible_json(&card.arguments));
        terminal.ask(card)
    }

    /// The server has refused the answer.
    pub fn refused(&mut self, error: &Error) {
        if let (Some(waiting), Some(terminal)) = (&mut self.waiting, &mut self.terminal)
            && error.code != Code::NoSuchCard
        {
            note(error);
            note(visible_json(waiting.edited.as_ref().unwrap_or(&waiting.card.arguments)));
            waiting.stage = terminal.ask(&waiting.card);
        }
    }

    /// Waits for as long as there is nothing to send. Dropping the future loses nothing.
    pub async fn answer(&mut self) -> Answer {
        while let Some(Waiting { card, edited, stage }) = &mut self.waiting {
            *stage = match (&*stage, &mut self.terminal) {
                (&Stage::Decided(decision), _) => {
                    *stage = Stage::Sent;
                    return Answer {
                        approval_id: card.approval_id.clone(),
                        decision,
                        arguments: edited.clone(),
                    };
                }
                (Stage::Sent | Stage::Left, _) | (_, None) => break,
                (stage, Some(terminal)) => match (stage, terminal.lines.recv().await) {
                    (_, None) => Stage::Decided(Decision::Deny),
                    (Stage::Editing, Some(line)) => {
                        match serde_json::from_str(&line) {
                            Ok(arguments) => *edited = Some(arguments),
                            Err(cause) => {
                                note(format_args!("That is not JSON ({cause}), so the arguments are still:"))
                            }
                        }
                        note(visible_json(edited.as_ref().unwrap_or(&card.arguments)));
                        terminal.ask(card)
                    }
                    (_, Some(line)) => terminal.choose(card, &line.trim().to_lowercase()),
                },
            };
        }
        std::future::pending().await
    }
}

impl Terminal {
    fn open() -> Option<Self> {
        let device = stderr().is_terminal().then(|| File::open("/dev/tty").ok())??;
        _ = tcflush(&device, QueueSelector::IFlush);
        let (reader, (sender, lines)) = (BufReader::new(device.try_clone().ok()?), mpsc::unbounded_channel());
        thread::spawn(move || reader.lines().map_while(Result::ok).try_for_each(|line| sender.send(line)));
        Some(Self { device, lines })
    }

    /// What was typed before the question is no answer to it.
    fn ask(&mut self, card: &Card) -> Stage {
        _ = tcflush(&self.device, QueueSelector::IFlush);
        while self.lines.try_recv().is_ok() {}
        let offered = KEYS.iter().filter(|(decision, ..)| card.choices.contains(decision));
        let keys: String = offered.map(|(_, key, meaning)| format!("[{key}] {meaning}  ")).collect();
        aside(&format!("Allow? {keys}[e] edit: "));
        Stage::Choosing
    }

    fn choose(&mut self, card: &Card, typed: &str) -> Stage {
        let typed = match typed {
            "yes" => "y",
            "no" => "n",
            other => other,
        };
        match KEYS.iter().find(|(decision, key, _)| *key == typed && card.choices.contains(decision)) {
            Some(&(decision, ..)) => Stage::Decided(decision),
            None if typed == "e" => {
                aside("The arguments, as JSON on one line: ");
                Stage::Editing
            }
            None => self.ask(card),
        }
    }
}
