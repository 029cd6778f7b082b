//! What goes between a chat and the machine that the person is at: files, and the clipboard.

use std::{
    fs::{File, OpenOptions},
    io::{self, Read, Write},
    os::unix::fs::OpenOptionsExt,
    path::PathBuf,
};

use base64::prelude::{BASE64_STANDARD, Engine};
use crossterm::{clipboard::CopyToClipboard, execute};
use mountbus::{
    Error, Result,
    protocol::{
        MAX_FRAME_BYTES, Request,
        agents::Attachment,
        inference::Image,
        sessions::{self, Export, Import},
    },
};

use super::{chats, sessions::current};
use crate::{
    cli::input::read_text,
    terminal::{chat::ChatId, dialog::Choice, field::Field, theme::GOOD, ui::Ui},
};

pub async fn attach(ui: Ui, id: ChatId, typed: String) -> Result<()> {
    let (name, bytes) = read(&ui, "The file to attach", typed).await?;
    let attachment =
        match infer::get(&bytes).filter(|_| infer::is_image(&bytes) && str::from_utf8(&bytes).is_err()) {
            Some(kind) => {
                let image =
                    Image { media_type: kind.mime_type().into(), data: BASE64_STANDARD.encode(bytes).into() };
                Attachment::Image { name, image }
            }
            None => Attachment::Text { text: read_text(&*bytes, &name)?.into(), name },
        };
    ui.chat(id, |chat| chat.composer.attachments.push(attachment))
}

pub async fn import(ui: Ui, _: ChatId, typed: String) -> Result<()> {
    let (name, bytes) = read(&ui, "The JSON file to import", typed).await?;
    let document = read_text(&*bytes, &name)?;
    let session = ui
        .ask(
            sessions::MOUNT,
            sessions::IMPORT,
            Import { document, ephemeral: ui.quietly(|state| state.is_ephemeral()) },
        )
        .await?;
    ui.with(|state| chats::open(&ui, state, session, false));
    Ok(())
}

/// The file's name and its bytes. A path may come in quotes, as when a file is dropped on the terminal.
async fn read(ui: &Ui, title: &str, mut typed: String) -> Result<(String, Vec<u8>)> {
    if typed.is_empty() {
        typed = ui.question(title, Vec::new(), Field::line("")).await?;
    }
    let typed = typed.trim_matches(['\'', '"']).replace("\\ ", " ");
    let in_home = typed.strip_prefix("~/").zip(std::env::home_dir()).map(|(rest, home)| home.join(rest));
    let (path, mut bytes) = (in_home.unwrap_or_else(|| PathBuf::from(&typed)), Vec::new());
    let mut read = || {
        // Opening a pipe would hold the screen.
        let file = if path.metadata()?.is_file() {
            File::open(&path)?
        } else {
            Err(io::Error::other("it is no file"))?
        };
        file.take(MAX_FRAME_BYTES as u64 + 1).read_to_end(&mut bytes)
    };
    if read().map_err(|cause| Error::failed(format_args!("cannot read {typed}: {cause}")))? > MAX_FRAME_BYTES
    {
        return Err(Request::too_large());
    }
    Ok((path.file_name().unwrap_or_default().to_string_lossy().into(), bytes))
}

pub async fn export(ui: Ui, id: ChatId, typed: String) -> Result<()> {
    let session_id = current(&ui, id).await?.session_id;
    let mut extension = typed.to_lowercase();
    if extension.is_empty() {
        let enabled =
            ui.quietly(|state| state.settings.export.clone()).into_iter().filter(|(_, is_on)| *is_on);
        let choices: Vec<_> =
            enabled.rev().map(|(format, _)| Choice::new(format.clone(), "", format)).collect();
        extension = ui.pick("Export as", &choices).await?;
    }
    let format = serde_json::from_value(extension.clone().into())
        .map_err(|_| Error::failed(format_args!("There is no format “{typed}”. Choose md, json or html.")))?;
    save(
        &ui,
        "chat",
        &extension,
        &ui.ask(sessions::MOUNT, sessions::EXPORT, Export { session_id, format }).await?.content,
    )
}

/// In this folder, with the time in its name.
pub fn save(ui: &Ui, stem: &str, extension: &str, content: &str) -> Result<()> {
    let time = jiff::tz::TimeZone::system()
        .to_datetime(jiff::Timestamp::now())
        .strftime("%Y-%m-%d-%H%M%S")
        .to_string();
    let path = std::path::absolute(format!("{stem}-{time}.{extension}")).map_err(Error::failed)?;
    let file = OpenOptions::new().write(true).create_new(true).mode(0o600).open(&path);
    file.and_then(|mut file| file.write_all(content.as_bytes()))
        .map_err(|cause| Error::failed(format_args!("cannot write {}: {cause}", path.display())))?;
    ui.with(|state| state.say(format!("Saved {}", path.display()), GOOD));
    Ok(())
}

/// The terminal does the copying, so it works over SSH.
pub async fn copy(ui: Ui, id: ChatId, _: String) -> Result<()> {
    let text = ui.chat(id, |chat| {
        chat.conversation.turns().iter().rev().map(|turn| turn.reply.text()).find(|text| !text.is_empty())
    })?;
    let text = text.ok_or_else(|| Error::failed("There is no reply to copy yet."))?;
    execute!(io::stdout(), CopyToClipboard::to_clipboard_from(&*crate::cli::output::harmless(&text)))
        .map_err(Error::failed)?;
    ui.with(|state| state.say("The last reply was sent to the terminal's clipboard.", GOOD));
    Ok(())
}
