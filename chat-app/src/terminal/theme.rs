//! The terminal's own sixteen colours, so that the chat suits whatever scheme it has.

use ratatui::{
    buffer::Buffer,
    style::{Color, Style},
};

pub const PLAIN: Style = Style::new();
pub const STRONG: Style = Style::new().bold();
pub const FAINT: Style = Style::new().dim();
pub const ACCENT: Style = Style::new().fg(Color::Cyan);
pub const HEADING: Style = Style::new().fg(Color::Magenta).bold();
pub const LINK: Style = Style::new().fg(Color::Blue).underlined();
pub const GOOD: Style = Style::new().fg(Color::Green);
pub const WARNING: Style = Style::new().fg(Color::Yellow);
pub const DANGER: Style = Style::new().fg(Color::Red);
pub const CHOSEN: Style = Style::new().fg(Color::Cyan).bold();

pub const THEMES: [&str; 3] = ["system", "light", "dark"];

/// Gives a finished frame its theme, or takes all colour from it.
pub fn apply(theme: &str, buffer: &mut Buffer) {
    let is_colourless = std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty());
    let (ink, paper) = match theme {
        _ if is_colourless => (Color::Reset, Color::Reset),
        "light" => (Color::Indexed(235), Color::Indexed(231)),
        "dark" => (Color::Indexed(253), Color::Indexed(234)),
        _ => return,
    };
    for cell in &mut buffer.content {
        cell.bg = paper;
        if is_colourless || cell.fg == Color::Reset {
            cell.fg = ink;
        }
    }
}
