//! What keys, clicks and pastes do.

use crossterm::event::{Event, KeyCode, KeyEvent, KeyModifiers, MouseButton, MouseEventKind};
use mountbus::protocol::{
    MAX_FRAME_BYTES, Request,
    agents::Attachment,
    approvals::Decision,
    runs::{Note, Run},
};

use super::{
    commands,
    field::{Edit, Field},
    flows::{chats, links, runs, setup, turns},
    input::Burst,
    keys::Action,
    row::Click,
    state::{Leaving, State},
    theme::{DANGER, WARNING},
    ui::Ui,
};

const WHEEL_ROWS: isize = 3;
const DIALOG_PAGE_ROWS: isize = 10;

pub async fn handle(ui: &Ui, Burst { events, is_lone }: Burst) {
    for event in events {
        let is_typing = matches!(event, Event::Key(key) if typed(key).is_some());
        ui.quietly(|state| Handler { ui, state, is_lone }.event(event));
        if !is_typing {
            // So that a dialog which this opens or shuts gets the keys that follow.
            tokio::task::yield_now().await;
        }
    }
}

fn typed(key: KeyEvent) -> Option<char> {
    if let KeyCode::Char(typed) = key.code {
        Some(typed).filter(|_| KeyModifiers::SHIFT.contains(key.modifiers))
    } else {
        None
    }
}

struct Handler<'a> {
    ui: &'a Ui,
    state: &'a mut State,
    is_lone: bool,
}

impl Handler<'_> {
    fn event(&mut self, event: Event) {
        if matches!(event, Event::Paste(_)) || matches!(event, Event::Key(key) if typed(key).is_some()) {
            self.state.dialog.take_if(|dialog| dialog.gives_way);
        }
        match event {
            Event::Key(key) => {
                self.state.message = None;
                let (action, armed) = (self.state.keymap.action(key), self.state.armed.take());
                match (action, typed(key)) {
                    (Some(action), _) => self.act(action, armed == Some(action)),
                    (None, Some(typed)) => self.change(|field| field.insert(typed.encode_utf8(&mut [0; 4]))),
                    (None, None) => {}
                }
            }
            Event::Paste(text) if text.len() > MAX_FRAME_BYTES => {
                self.state.say(Request::too_large(), DANGER)
            }
            Event::Paste(text) if self.state.dialog().is_some() => {
                self.change(|field| field.insert(&text.trim().replace(['\r', '\n'], " ")));
            }
            Event::Paste(text) => self.change(|field| field.insert(&text)),
            Event::Mouse(mouse) => match mouse.kind {
                MouseEventKind::ScrollUp => self.scroll(-WHEEL_ROWS),
                MouseEventKind::ScrollDown => self.scroll(WHEEL_ROWS),
                MouseEventKind::Down(MouseButton::Left) => {
                    let mut clickable = self.state.clickable.iter();
                    let hit = clickable.rfind(|(area, _)| area.contains((mouse.column, mouse.row).into()));
                    if let Some((_, click)) = hit.cloned() {
                        self.click(click);
                    }
                }
                _ => {}
            },
            Event::Resize(..) | Event::FocusGained | Event::FocusLost => {}
        }
    }

    fn change(&mut self, change: impl FnOnce(&mut Field)) {
        if let Some(dialog) = self.state.dialog() {
            return dialog.change(change);
        }
        let composer = &mut self.state.chat().composer;
        change(&mut composer.field);
        composer.typed();
    }

    fn scroll(&mut self, rows: isize) {
        match self.state.dialog() {
            Some(dialog) if dialog.choices.is_empty() => {
                dialog.place = dialog.place.saturating_add_signed(rows)
            }
            Some(dialog) => {
                dialog.place = dialog.place.saturating_add_signed(rows).min(dialog.choices.len() - 1)
            }
            None => self.state.chat().transcript.scroll(rows),
        }
    }

    fn click(&mut self, click: Click) {
        match click {
            Click::Do(action) => self.act(action, false),
            Click::Chat(place) => self.state.switch_to(place),
            Click::Unfold(turn, part) => self.state.chat().transcript.unfold(turn, part),
            Click::Choose(place) => match self.state.dialog() {
                Some(dialog) if place < dialog.choices.len() => {
                    dialog.place = place;
                    dialog.enter();
                }
                Some(_) => {}
                None => {
                    self.state.chat().composer.chosen = place;
                    self.submit();
                }
            },
            Click::Open(address) if let Some(mount) = links::mount_of(&address) => {
                commands::run(self.ui, self.state.chat().id, "retarget", &mount);
            }
            Click::Open(address) if self.is_lone => links::open(self.state, &address),
            Click::Decide(card, decision) if self.is_lone => {
                _ = self.ui.spawn(|ui| turns::decide(ui, card, decision))
            }
            Click::Open(_) | Click::Decide(..) => {
                self.state
                    .say("That came along with other input, as a paste does, so it did nothing.", WARNING);
            }
        }
    }

    fn act(&mut self, action: Action, is_repeated: bool) {
        if self.state.dialog().is_some() {
            return self.act_in_dialog(action);
        }
        let State { chats, current, history, .. } = self.state;
        let (open_chats, chat) = (chats.len(), &mut chats[*current]);
        let has_draft = !chat.composer.is_empty();
        match action {
            Action::Send => self.submit(),
            Action::Cancel | Action::Interrupt if chat.conversation.running().is_some() => {
                self.ui.spawn(|ui| turns::stop(ui, chat.id));
            }
            Action::Cancel if chat.composer.replaces.is_none() && chat.composer.menu().is_empty() => {}
            Action::Cancel | Action::Interrupt if has_draft => self.clear_draft(),
            Action::Cancel => chat.composer.replaces = None,
            Action::Interrupt if !is_repeated => self.ask_again(action, "quit"),
            Action::CloseChat if chat.has_unsent() && !is_repeated => {
                self.ask_again(action, "leave the unsent message");
            }
            Action::Interrupt | Action::Quit => commands::run(self.ui, chat.id, "quit", ""),
            Action::Suspend => self.state.leaving = Some(Leaving::ForNow),
            Action::Decide(decision) => self.decide(decision),
            Action::Command(name) => commands::run(self.ui, chat.id, name, ""),
            Action::Switch(by) => {
                let place = (*current + open_chats).saturating_add_signed(by) % open_chats;
                self.state.switch_to(place);
            }
            Action::CloseChat => chats::put_away(self.ui, self.state),
            Action::Details => chat.transcript.unfold_all(),
            Action::Page(pages) => chat.transcript.scroll_pages(pages),
            Action::Latest => chat.transcript.follow(),
            Action::Step(by) => chat.composer.step(by, history.with(chat.conversation.turns())),
            Action::Complete => match chat.composer.menu().get(chat.composer.chosen) {
                Some(command) => self.change(|field| field.set(&format!("/{} ", command.name))),
                None => self.change(|field| field.insert("\t")),
            },
            Action::Edit(edit) => self.change(|field| field.edit(edit)),
        }
    }

    fn act_in_dialog(&mut self, action: Action) {
        match action {
            Action::Send => self.state.dialog.iter().for_each(|dialog| dialog.enter()),
            Action::Cancel | Action::Interrupt | Action::Quit | Action::Command("help") => {
                self.state.dialog = None
            }
            Action::Step(by) => self.scroll(by),
            Action::Page(pages) => self.scroll(pages * DIALOG_PAGE_ROWS),
            Action::Edit(edit) if edit != Edit::Newline => self.change(|field| field.edit(edit)),
            _ => {}
        }
    }

    /// The history keeps its text, but not its files.
    fn clear_draft(&mut self) {
        let draft = self.state.chat().composer.take();
        self.state.history.add(draft.text);
        let names: Vec<_> = draft
            .attachments
            .into_iter()
            .map(|(Attachment::Text { name, .. } | Attachment::Image { name, .. })| name)
            .collect();
        if !names.is_empty() {
            self.state.say(format!("No longer attached: {}", names.join(", ")), WARNING);
        }
    }

    fn ask_again(&mut self, action: Action, purpose: &str) {
        self.state.armed = Some(action);
        self.state.say(format!("Press {} again to {purpose}.", self.state.keymap.label(action)), WARNING);
    }

    /// A key answers only the card whose button is on screen, so what is allowed is what was shown.
    fn decide(&mut self, decision: Decision) {
        let mut clicks = self.state.clickable.iter().map(|(_, click)| click);
        match clicks.find(|click| matches!(click, Click::Decide(_, offered) if *offered == decision)) {
            Some(click) => self.click(click.clone()),
            None => self.state.chat().transcript.follow(),
        }
    }

    fn submit(&mut self) {
        let lacks_model = self.state.lacks_model();
        let State { chats, current, history, .. } = self.state;
        let chat = &mut chats[*current];
        let text = match chat.composer.menu().get(chat.composer.chosen) {
            Some(command) => format!("/{}", command.name),
            None => chat.composer.field.text(),
        };
        if let Some((name, argument)) = commands::parse(&text) {
            chat.composer.field.set("");
            chat.composer.typed();
            commands::run(self.ui, chat.id, &name, argument);
        } else if text.trim().is_empty() && chat.composer.attachments.is_empty() {
            return chat.transcript.follow();
        } else if let Some(gate) =
            chat.runs.iter().find_map(Run::asking).filter(|_| chat.composer.replaces.is_none())
        {
            let note = Note { gate_id: gate.gate_id.clone(), text: text.clone() };
            self.ui.spawn(|ui| runs::note(ui, chat.id, note));
        } else if let Some(task) = chat.busy_run().map(|run| run.task.clone()) {
            return self
                .state
                .say(format!("Not sent: {task} is running. /runs pauses or stops it."), WARNING);
        } else if let Some(turn) = chat.composer.replaces {
            self.ui.spawn(|ui| turns::send_edited(ui, chat.id, turn));
        } else if chat.is_working() {
            chat.composer.is_queued = true;
        } else if lacks_model {
            self.ui.spawn(|ui| setup::then_send(ui, chat.id));
        } else {
            chat.send_draft();
        }
        history.add(text.into());
    }
}
