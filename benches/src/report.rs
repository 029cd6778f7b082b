//! One section's figures, and how they stand against its targets, as Markdown.

use std::{fmt, time::Duration};

use anyhow::{Result, anyhow};

/// No measurement but a build takes this long unless something has hung.
const PATIENCE: Duration = Duration::from_secs(600);

/// What was measured, with its unit, and the value.
pub type Figures = Vec<(&'static str, f64)>;

pub struct Target {
    pub row: &'static str,
    pub measure: &'static str,
    pub column: &'static str,
    pub limit: f64,
    /// The limit is a multiple of this column's figure. Without one, it is in the measure's own unit.
    pub times: Option<&'static str>,
    /// Hoped for, beyond what is required.
    pub is_aim: bool,
}

impl Target {
    pub const fn at_most(row: &'static str, measure: &'static str, limit: f64) -> Self {
        Self { row, measure, column: "mountbus", limit, times: None, is_aim: false }
    }

    pub const fn times(self, column: &'static str) -> Self {
        Self { times: Some(column), ..self }
    }

    pub const fn of(self, column: &'static str) -> Self {
        Self { column, ..self }
    }

    pub const fn aim(self) -> Self {
        Self { is_aim: true, ..self }
    }
}

struct Line {
    row: &'static str,
    measure: &'static str,
    cells: Vec<(&'static str, f64)>,
}

#[derive(Default)]
pub struct Report {
    targets: &'static [Target],
    columns: Vec<&'static str>,
    lines: Vec<Line>,
    failures: Vec<String>,
    /// Tables that another program made.
    pub verbatim: String,
}

impl Report {
    pub fn against(targets: &'static [Target]) -> Self {
        Self { targets, ..Self::default() }
    }

    /// A failure is kept for the end, so that the other measurements still run.
    pub async fn measure(
        &mut self,
        row: &'static str,
        column: &'static str,
        measurement: impl Future<Output = Result<Figures>>,
    ) {
        self.measure_within(PATIENCE, row, column, measurement).await;
    }

    pub async fn measure_within(
        &mut self,
        patience: Duration,
        row: &'static str,
        column: &'static str,
        measurement: impl Future<Output = Result<Figures>>,
    ) {
        let began = std::time::Instant::now();
        let outcome = tokio::time::timeout(patience, Box::pin(measurement)).await;
        match outcome.unwrap_or_else(|_| Err(anyhow!("no end after {patience:?}"))) {
            Ok(figures) => {
                figures.into_iter().for_each(|(measure, value)| self.add(row, measure, column, value))
            }
            Err(error) => self.failures.push(format!("`{row}`, {column}: {error:#}")),
        }
        eprintln!("{row}, {column}: {:.1?}", began.elapsed());
    }

    fn add(&mut self, row: &'static str, measure: &'static str, column: &'static str, value: f64) {
        if !self.columns.contains(&column) {
            self.columns.push(column);
        }
        match self.lines.iter_mut().find(|line| (line.row, line.measure) == (row, measure)) {
            Some(line) => line.cells.push((column, value)),
            None => self.lines.push(Line { row, measure, cells: vec![(column, value)] }),
        }
    }

    pub fn failures(&self) -> usize {
        self.failures.len()
    }

    pub fn is_empty(&self) -> bool {
        self.lines.is_empty() && self.failures.is_empty() && self.verbatim.is_empty()
    }

    fn figure(&self, row: &str, measure: &str, column: &str) -> Option<f64> {
        let line = self.lines.iter().find(|line| (line.row, line.measure) == (row, measure))?;
        line.cells.iter().find(|(name, _)| *name == column).map(|(_, value)| *value)
    }

    /// Nothing, if a figure that it needs was not measured.
    fn verdict(&self, &Target { row, measure, column, limit, times, is_aim }: &Target) -> Option<String> {
        let own = self.figure(row, measure, column)?;
        let (result, bound) = match times {
            Some(other) => {
                let theirs = self.figure(row, measure, other)?;
                (format!("{:.3} × {other}", own / theirs), limit * theirs)
            }
            None => (rounded(own), limit),
        };
        let (kind, missed) = if is_aim { ("aim ", "no") } else { ("", "**no**") };
        let met = if own <= bound { "yes" } else { missed };
        Some(format!("| `{row}` | {measure} | {column} | {result} | {kind}≤ {limit} | {met} |"))
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.verbatim)?;
        if !self.lines.is_empty() {
            writeln!(f, "| row | measure | {} |", self.columns.join(" | "))?;
            writeln!(f, "|---|---|{}", "--:|".repeat(self.columns.len()))?;
        }
        for Line { row, measure, .. } in &self.lines {
            let cell = |column: &&str| self.figure(row, measure, column).map_or("–".into(), rounded);
            writeln!(
                f,
                "| `{row}` | {measure} | {} |",
                self.columns.iter().map(cell).collect::<Vec<_>>().join(" | ")
            )?;
        }
        let verdicts: Vec<_> = self.targets.iter().filter_map(|target| self.verdict(target)).collect();
        if !verdicts.is_empty() {
            writeln!(f, "\n| row | measure | of | result | target | met |\n|---|---|---|--:|--:|---|")?;
            writeln!(f, "{}", verdicts.join("\n"))?;
        }
        self.failures.iter().try_for_each(|failure| writeln!(f, "\n**Failed:** {failure}"))
    }
}

/// Three significant digits, or a whole number.
fn rounded(value: f64) -> String {
    let decimals = [100.0, 10.0, 1.0].iter().take_while(|&&floor| value.abs() < floor).count();
    format!("{value:.decimals$}")
}
