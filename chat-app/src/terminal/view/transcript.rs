//! The turns that are in view. Only those are laid out, and only those are remembered.

use std::collections::{HashMap, HashSet};

use mountbus::{Error, conversation::Turn, protocol::TurnId};
use ratatui::layout::Rect;

use super::{
    canvas::Canvas,
    turn::{Setting, TurnView},
};
use crate::terminal::keys::Keymap;

/// A row, counted from the start of the turn with this number.
type Place = (u32, usize);

#[derive(Default)]
pub struct Transcript {
    /// The top row when last drawn. Counted from a turn, it stays put while others are added or grow.
    top: Place,
    is_scrolled: bool,
    /// The rows to scroll at the next draw.
    moved: isize,
    area: Rect,
    unfolded: Unfolded,
    /// By edition.
    views: HashMap<u64, TurnView>,
    /// The turn whose predecessors have been asked for.
    sought_before: Option<TurnId>,
}

#[derive(Default)]
pub struct Unfolded {
    all: bool,
    /// The parts that differ from the rest.
    exceptions: HashSet<(u32, usize)>,
}

impl Unfolded {
    pub fn has(&self, turn: u32, part: usize) -> bool {
        self.all != self.exceptions.contains(&(turn, part))
    }
}

/// One frame's layout, which brings each turn that it visits up to date once.
struct Visit<'a> {
    turns: &'a [Turn],
    setting: Setting<'a>,
    earlier: HashMap<u64, TurnView>,
    visited: HashMap<u64, TurnView>,
}

impl Transcript {
    pub fn is_scrolled(&self) -> bool {
        self.is_scrolled
    }

    pub fn follow(&mut self) {
        (self.is_scrolled, self.moved) = (false, 0);
    }

    pub fn scroll(&mut self, rows: isize) {
        self.moved += rows;
    }

    pub fn scroll_pages(&mut self, pages: isize) {
        self.scroll(pages * (self.area.height as isize - 2).max(1));
    }

    /// The row that was clicked stays where it is.
    pub fn unfold(&mut self, turn: u32, part: usize) {
        if !self.unfolded.exceptions.remove(&(turn, part)) {
            self.unfolded.exceptions.insert((turn, part));
        }
        self.is_scrolled = true;
    }

    pub fn unfold_all(&mut self) {
        self.unfolded = Unfolded { all: !self.unfolded.all, ..Unfolded::default() };
    }

    /// Returns the first turn, once, when the ones before it are about to be needed.
    pub fn draw(
        &mut self,
        canvas: &mut Canvas,
        area: Rect,
        turns: &[Turn],
        keymap: &Keymap,
        silence: &Option<Option<Error>>,
    ) -> Option<TurnId> {
        if std::mem::replace(&mut self.area, area).width != area.width {
            self.views.clear();
        }
        let (first, height) = (turns.first()?, usize::from(area.height));
        let setting = Setting { width: area.width.into(), unfolded: &self.unfolded, keymap, silence };
        let mut visit =
            Visit { turns, setting, earlier: std::mem::take(&mut self.views), visited: HashMap::new() };

        let last = turns.len() - 1;
        let end = (last, visit.view(last).height());
        let lowest = visit.moved(end, -(height as isize));
        let held = self.top.0.checked_sub(first.number).map(|index| index as usize);
        let from = match held.filter(|&index| self.is_scrolled && index <= last) {
            Some(index) => (index, self.top.1.min(visit.view(index).height())),
            None => lowest,
        };
        let (top, skipped) = visit.moved(from, std::mem::take(&mut self.moved)).min(lowest);
        (self.top, self.is_scrolled) = ((turns[top].number, skipped), (top, skipped) < lowest);

        let (bottom, _) = visit.moved((top, skipped), height as isize);
        let views = turns[top..=bottom].iter().filter_map(|turn| visit.visited.get(&turn.edition));
        canvas.rows(area, views.flat_map(TurnView::stretches).flatten().skip(skipped));
        self.views = visit.visited;

        let wanted = first.id.clone().filter(|_| top < 2 && first.number > 1)?;
        (self.sought_before.replace(wanted.clone()).as_ref() != Some(&wanted)).then_some(wanted)
    }
}

impl Visit<'_> {
    fn view(&mut self, index: usize) -> &TurnView {
        let turn = &self.turns[index];
        self.visited.entry(turn.edition).or_insert_with(|| {
            let mut view = self.earlier.remove(&turn.edition).unwrap_or_default();
            view.update(turn, index + 1 == self.turns.len(), &self.setting);
            view
        })
    }

    /// From and to a turn's index and a row of it.
    fn moved(&mut self, (mut index, row): (usize, usize), rows: isize) -> (usize, usize) {
        let mut row = row as isize + rows;
        while row < 0 && index > 0 {
            index -= 1;
            row += self.view(index).height() as isize;
        }
        while row >= self.view(index).height() as isize && index + 1 < self.turns.len() {
            row -= self.view(index).height() as isize;
            index += 1;
        }
        (index, row.max(0) as usize)
    }
}
