use pulldown_cmark::Alignment;

use crate::terminal::{row::Row, theme::FAINT};

const DIVIDER: &str = " │ ";
const NARROWEST: usize = 4;

pub struct Table {
    alignments: Vec<Alignment>,
    /// Row by row, the heading first.
    cells: Vec<Row>,
}

impl Table {
    pub fn new(alignments: &[Alignment]) -> Self {
        Self { alignments: alignments.into(), cells: Vec::new() }
    }

    pub fn add(&mut self, cell: Row) {
        self.cells.push(cell);
    }

    pub fn lay_out(&self, width: usize) -> Vec<Row> {
        let Some(widths) = self.widths(width) else { return self.as_records() };
        let mut records = self.cells.chunks(widths.len()).map(|cells| self.record(cells, &widths));
        let mut rows = records.next().unwrap_or_default();
        let rule: Vec<_> = widths.iter().map(|&width| "─".repeat(width)).collect();
        rows.push(Row::of(rule.join("─┼─"), FAINT));
        rows.extend(records.flatten());
        rows
    }

    /// The widest columns give way first.
    fn widths(&self, width: usize) -> Option<Vec<usize>> {
        let columns = self.alignments.len();
        let room = width.checked_sub(DIVIDER.chars().count() * columns.checked_sub(1)?)?;
        let wanted =
            |column| self.cells.iter().skip(column).step_by(columns).map(Row::width).max().unwrap_or(0);
        let wanted: Vec<_> = (0..columns).map(wanted).collect();
        let capped = |cap: usize| wanted.iter().map(move |&width| width.clamp(1, cap));
        (NARROWEST..=room).rfind(|&cap| capped(cap).sum::<usize>() <= room).map(|cap| capped(cap).collect())
    }

    fn record(&self, cells: &[Row], widths: &[usize]) -> Vec<Row> {
        let wrapped: Vec<_> = cells.iter().zip(widths).map(|(cell, &width)| cell.wrapped(width)).collect();
        let line = |line: usize| {
            let mut row = Row::default();
            for (column, cell) in wrapped.iter().enumerate() {
                let text = cell.get(line).cloned().unwrap_or_default();
                let spare = widths[column].saturating_sub(text.width());
                let before = match self.alignments[column] {
                    Alignment::Right => spare,
                    Alignment::Center => spare / 2,
                    Alignment::Left | Alignment::None => 0,
                };
                row = row.and(if column == 0 { "" } else { DIVIDER }, FAINT);
                row.append(Row::default().padded(before).then(text).padded(widths[column]));
            }
            row
        };
        (0..wrapped.iter().map(Vec::len).max().unwrap_or(0)).map(line).collect()
    }

    /// For a table with more columns than fit: a line for each cell, after its heading.
    fn as_records(&self) -> Vec<Row> {
        let mut records = self.cells.chunks(self.alignments.len().max(1));
        let headings = records.next().unwrap_or_default();
        let field = |(heading, cell): (&Row, &Row)| heading.clone().and(": ", FAINT).then(cell.clone());
        let records: Vec<Vec<_>> =
            records.map(|cells| headings.iter().zip(cells).map(field).collect()).collect();
        records.join(&Row::default())
    }
}
