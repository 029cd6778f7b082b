//! Code, highlighted by its language tag. The definitions are loaded when code is first drawn.

use std::sync::LazyLock;

use ratatui::style::Color;
use two_face::{
    re_exports::syntect::{
        easy::HighlightLines,
        highlighting::{HighlightState, Style, Theme},
        parsing::{ParseState, SyntaxSet},
    },
    theme::EmbeddedThemeName,
};

use crate::terminal::{row::Row, theme::PLAIN};

/// Longer lines, such as minified ones, can take seconds.
const LONGEST_HIGHLIGHTED: usize = 1000;

static SYNTAXES: LazyLock<SyntaxSet> = LazyLock::new(two_face::syntax::extra_newlines);
static THEME: LazyLock<Theme> =
    LazyLock::new(|| two_face::theme::extra().get(EmbeddedThemeName::Ansi).clone());

/// Absent for an unknown language.
type State = Option<(HighlightState, ParseState)>;

#[derive(Default)]
pub struct Highlighted {
    language: String,
    whole_lines: String,
    lines: Vec<Row>,
    state: State,
}

impl Highlighted {
    /// Takes in the whole lines that are new, and returns the unfinished one.
    pub fn update(&mut self, language: &str, code: &str) -> Option<Row> {
        if language != self.language || !code.starts_with(&self.whole_lines) {
            *self = Self { language: language.into(), state: start(language), ..Self::default() };
        }
        for line in code[self.whole_lines.len()..].split_inclusive('\n') {
            if !line.ends_with('\n') {
                return Some(highlight(line, &mut self.state.clone()));
            }
            self.whole_lines.push_str(line);
            self.lines.push(highlight(line, &mut self.state));
        }
        None
    }

    pub fn lines(&self) -> &[Row] {
        &self.lines
    }
}

fn start(language: &str) -> State {
    let token = match language {
        "" => return None,
        "shell" | "console" => "bash",
        "jsx" => "tsx",
        "csharp" => "cs",
        "golang" => "go",
        other => other,
    };
    Some(HighlightLines::new(SYNTAXES.find_syntax_by_token(token)?, &THEME).state())
}

fn highlight(line: &str, state: &mut State) -> Row {
    let Some((styles, syntax)) = state.take_if(|_| line.len() <= LONGEST_HIGHLIGHTED) else {
        return Row::of(line, PLAIN);
    };
    let mut highlighter = HighlightLines::from_state(&THEME, styles, syntax);
    let Ok(pieces) = highlighter.highlight_line(line, &SYNTAXES) else { return Row::of(line, PLAIN) };
    *state = Some(highlighter.state());
    pieces.into_iter().fold(Row::default(), |row, (style, text)| row.and(text, PLAIN.fg(colour(style))))
}

/// This theme keeps a number of the terminal's palette in the red channel, and marks that with no opacity.
fn colour(Style { foreground, .. }: Style) -> Color {
    if foreground.a == 0 { Color::Indexed(foreground.r) } else { Color::Reset }
}
