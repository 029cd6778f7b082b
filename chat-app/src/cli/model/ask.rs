//! Questions for a person at a terminal. Escape fails with `denied`, and Ctrl-C with `cancelled`.

use std::io::{IsTerminal, stderr, stdin};

use inquire::{
    InquireError, Password, PasswordDisplayMode, Select, Text, ui::RenderConfig,
    validator::ValueRequiredValidator,
};
use mountbus::{Code, Error, Result, protocol::picker::Key};

use crate::cli::{interrupts::interrupted, output::harmless};

const MENU_ROWS: usize = 16;

pub fn is_possible() -> bool {
    stdin().is_terminal() && stderr().is_terminal()
}

pub fn choice<T>(question: &str, options: Vec<(String, T)>) -> Result<T> {
    let labels = options.iter().map(|(label, _)| harmless(label).into_owned()).collect();
    let menu = Select::<String>::new(question, labels).with_page_size(MENU_ROWS);
    let brief = |picked: inquire::list_option::ListOption<&String>| {
        picked.value.split("  ").next().unwrap_or_default().into()
    };
    let place = menu.with_formatter(&brief).raw_prompt().map_err(unanswered)?.index;
    Ok(options.into_iter().nth(place).expect("one of those offered").1)
}

pub fn text(question: &str, example: &str) -> Result<String> {
    Text::new(question)
        .with_placeholder(example)
        .with_validator(ValueRequiredValidator::new("It cannot be empty"))
        .prompt()
        .map_err(unanswered)
}

pub fn filled_in(question: &str, usual: &str) -> Result<String> {
    Text::new(question).with_default(&harmless(usual)).prompt().map_err(unanswered)
}

pub fn optional_text(question: &str, hint: &str) -> Result<Option<String>> {
    Ok(given(Text::new(question).with_help_message(hint).prompt().map_err(unanswered)?))
}

pub fn key(hint: &str) -> Result<Option<Key>> {
    let dots = RenderConfig { password_mask: '•', ..RenderConfig::default() };
    let field =
        Password::new("API key:").without_confirmation().with_display_mode(PasswordDisplayMode::Masked);
    let field = field
        .with_render_config(dots)
        .with_help_message(hint)
        .with_formatter(&|typed| "•".repeat(typed.len().min(8)));
    Ok(given(field.prompt().map_err(unanswered)?).map(Key))
}

fn given(typed: String) -> Option<String> {
    Some(typed).filter(|typed| !typed.trim().is_empty())
}

fn unanswered(cause: InquireError) -> Error {
    match cause {
        InquireError::OperationCanceled => Error::new(Code::Denied, "no model was chosen"),
        InquireError::OperationInterrupted => interrupted(),
        cause => Error::failed(format_args!("cannot ask at this terminal: {cause}")),
    }
}
