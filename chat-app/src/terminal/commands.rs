//! The slash commands. The menu, completion and `/help` are all drawn from this list.

use futures::future::LocalBoxFuture;
use mountbus::{Error, Result};

use super::{
    chat::ChatId,
    flows::{
        agents, chats, files, help, identity, inspect, memory, models, permissions, plans, projects,
        sessions, settings, setup, topics, turns,
    },
    ui::Ui,
};

pub struct Command {
    pub name: &'static str,
    pub argument: &'static str,
    pub summary: &'static str,
    run: fn(Ui, ChatId, String) -> LocalBoxFuture<'static, Result<()>>,
}

macro_rules! commands {
    ($($name:literal $argument:literal $summary:literal => $run:path,)*) => {
        &[$(Command {
            name: $name,
            argument: $argument,
            summary: $summary,
            run: |ui, chat, argument| Box::pin($run(ui, chat, argument)),
        }),*]
    };
}

pub static COMMANDS: &[Command] = commands! {
    "retarget" "[MOUNT]" "Aim at a mount" => chats::retarget,
    "model" "[PROVIDER/MODEL]" "Switch the model" => models::switch,
    "new" "" "Start a new chat beside this one" => chats::new,
    "clear" "" "Start a new conversation in this chat" => chats::clear,
    "search" "[WORDS]" "Open or search conversations" => sessions::search,
    "history" "" "Open an earlier chat with this agent or mount" => sessions::history,
    "agents" "[NAME]" "Talk to, make or change a named agent" => agents::browse,
    "project" "[NAME]" "Switch, make or change a project" => projects::browse,
    "bind" "[PROJECT]" "Put this scratch thread in a project" => projects::bind,
    "identity" "" "Set your name, and your agent's personality" => identity::edit,
    "edit" "" "Edit an earlier message, in a copy" => turns::edit,
    "retry" "" "Ask the last question again, in a copy" => turns::retry,
    "fork" "" "Continue in a copy" => sessions::fork,
    "branches" "" "Open another version of this conversation" => sessions::branches,
    "rename" "[TITLE]" "Rename this conversation" => sessions::rename,
    "attach" "[FILE]" "Attach a text file or an image" => files::attach,
    "copy" "" "Copy the last reply" => files::copy,
    "export" "[md|json|html]" "Save this conversation in this folder" => files::export,
    "import" "[FILE]" "Load an exported JSON file" => files::import,
    "close" "" "Close this conversation, or reopen it" => sessions::close,
    "delete" "" "Erase this conversation" => sessions::delete,
    "memory" "[WORDS]" "Find, edit or export your notes" => memory::browse,
    "remember" "[TEXT]" "Keep a note, or the one that was proposed" => memory::remember,
    "recalled" "[N]" "List the notes that a message recalled" => memory::recalled,
    "topics" "[on|off]" "Open a topic, or switch topics on or off" => topics::browse,
    "move" "" "Move the last message to another topic" => topics::move_last,
    "inspect" "" "Show the mount's state and ops" => inspect::show,
    "runs" "" "Follow, start or control runs" => super::flows::runs::browse,
    "gates" "" "Decide what runs are waiting for" => super::flows::runs::gates,
    "inbox" "" "List the escalations" => super::flows::runs::inbox,
    "permissions" "" "List what is allowed, and the audit log" => permissions::show,
    "plans" "" "Review the changes that agents propose" => plans::review,
    "setup" "" "Set a model up" => setup::run,
    "theme" "[system|light|dark]" "Choose the colours" => settings::theme,
    "settings" "" "Show or change the settings" => settings::browse,
    "help" "" "List the keys and commands" => help::show,
    "quit" "" "Quit; a reply runs on" => chats::quit,
};

pub fn starting_with(typed: &str) -> Vec<&'static Command> {
    let starts = |command: &&Command| {
        command.name.get(..typed.len()).is_some_and(|start| start.eq_ignore_ascii_case(typed))
    };
    COMMANDS.iter().filter(starts).collect()
}

/// The name and the argument. Text that only starts with a slash, such as a path, is no command.
pub fn parse(text: &str) -> Option<(String, &str)> {
    let line = text.trim_end().strip_prefix('/').filter(|line| !line.contains('\n'))?;
    let (name, argument) = line.split_once(' ').unwrap_or((line, ""));
    name.bytes().all(|byte| byte.is_ascii_alphabetic()).then(|| (name.to_lowercase(), argument.trim()))
}

pub fn run(ui: &Ui, chat: ChatId, name: &str, argument: &str) {
    ui.spawn(|ui| match COMMANDS.iter().find(|command| command.name == name) {
        Some(command) => (command.run)(ui, chat, argument.into()),
        None => Box::pin(std::future::ready(Err(Error::failed(format_args!(
            "There is no command /{name}. /help lists them; to send that as a message, start it with a space."
        ))))),
    });
}
