//! Reads the keyboard and the mouse, and tells what a person pressed from what a paste only imitates.

use std::{
    io, thread,
    time::{Duration, Instant},
};

use crossterm::event::{self, Event, KeyCode, KeyEvent, KeyModifiers, MouseEventKind};
use tokio::sync::mpsc;

/// The silence before and after a key or a click that shows it to be a person's.
const QUIET_BEFORE: Duration = Duration::from_millis(50);
const QUIET_AFTER: Duration = Duration::from_millis(15);

/// Events that arrived together.
pub struct Burst {
    pub events: Vec<Event>,
    /// It is one key or click, with silence on both sides. Pasted text can spell Alt-y, but not that.
    pub is_lone: bool,
}

/// It ends when the terminal goes away.
pub fn listen() -> io::Result<mpsc::Receiver<Burst>> {
    let (sender, receiver) = mpsc::channel(64);
    let pass_on = move || {
        let mut quiet_since = Instant::now();
        while let Ok(first) = event::read() {
            let was_quiet = quiet_since.elapsed() >= QUIET_BEFORE;
            let Ok(events) = gather(first) else { break };
            if events.is_empty() {
                continue;
            }
            let is_lone = was_quiet && events.len() == 1;
            if sender.blocking_send(Burst { events, is_lone }).is_err() {
                break;
            }
            quiet_since = Instant::now();
        }
    };
    thread::Builder::new().name("mountbus-input".into()).spawn(pass_on)?;
    Ok(receiver)
}

fn gather(mut next: Event) -> io::Result<Vec<Event>> {
    let mut events = Vec::new();
    loop {
        match (next, events.last_mut()) {
            (Event::Mouse(mouse), _) if matches!(mouse.kind, MouseEventKind::Up(_)) => {}
            // Pasted text can hold the sequence that ends a paste. What comes with it is still the paste.
            (Event::Key(key), Some(Event::Paste(pasted))) => pasted.extend(as_text(key)),
            (Event::Mouse(_), Some(Event::Paste(_))) => {}
            (event, _) => events.push(event),
        }
        let could_answer_a_card = match &*events {
            [Event::Key(key)] => {
                key.modifiers.contains(KeyModifiers::ALT) || matches!(key.code, KeyCode::F(_))
            }
            [Event::Mouse(mouse)] => matches!(mouse.kind, MouseEventKind::Down(_)),
            _ => false,
        };
        if !event::poll(if could_answer_a_card { QUIET_AFTER } else { Duration::ZERO })? {
            return Ok(events);
        }
        next = event::read()?;
    }
}

fn as_text(key: KeyEvent) -> Option<char> {
    match key.code {
        KeyCode::Char('j') if key.modifiers == KeyModifiers::CONTROL => Some('\n'),
        KeyCode::Char(typed) => Some(typed),
        KeyCode::Enter => Some('\n'),
        KeyCode::Tab => Some('\t'),
        _ => None,
    }
}
