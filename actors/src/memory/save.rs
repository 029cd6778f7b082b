//! `save`: a new note, or a new text for one.

use mountbus_protocol::{
    memory::{MAX_NOTE_BYTES, Note, NoteId, Save, Source},
    projects,
};
use mountbus_runtime::{Call, Code, Error, Result};
use uuid::Uuid;

use super::library::Library;
use crate::{
    projects::ENSURE,
    relevance::{clipped, embed_one},
    session_state::ops::read_turns,
    store::now,
};

const MAX_LABEL_CHARS: usize = 200;

pub async fn save(
    library: &Library,
    Save { text, note_id, source, project }: Save,
    call: &Call,
) -> Result<Note> {
    let (text, user) = (tidied(&text)?, &call.caller().user);
    let vector = embed_one(call.bus(), &text).await;
    // A note from a turn must not slip in while that turn's session is being deleted.
    let may_clash = note_id.is_some() || matches!(source, Source::Turn { .. });
    let _held = if may_clash { Some(library.for_change().await) } else { None };
    let old = library.glance(user, |shelf| shelf.get(note_id?).cloned()).await;
    let note = match old {
        Some(old) => Note { text: text.into(), updated_at: now(), ..old },
        None => {
            let ((source, project), created_at) = (origin(source, project, call).await?, now());
            let note_id = note_id.unwrap_or_else(|| NoteId(Uuid::now_v7()));
            Note { note_id, text: text.into(), project, source, created_at, updated_at: created_at }
        }
    };
    library.put(user, note.clone(), vector).await?;
    Ok(note)
}

pub fn tidied(typed: &str) -> Result<String> {
    match typed.trim_start_matches('\u{feff}').trim().replace("\r\n", "\n") {
        text if text.is_empty() => Err(Error::new(Code::BadPayload, "a note's `text` is blank")),
        text if text.len() > MAX_NOTE_BYTES => Err(Error::new(
            Code::TooLarge,
            format_args!("a note holds at most {} KiB; split it into several", MAX_NOTE_BYTES >> 10),
        )),
        text => Ok(text),
    }
}

/// Its source, and its project.
async fn origin(source: Source, project: Option<String>, call: &Call) -> Result<(Source, Option<String>)> {
    let source = match source {
        Source::Turn { turn_id } => {
            let session = read_turns(call.bus(), &turn_id.session, 0, None).await?.session;
            // Nothing on disk may point at an ephemeral chat.
            return Ok((
                if session.ephemeral { Source::User } else { Source::Turn { turn_id } },
                session.project,
            ));
        }
        Source::Mount { mount, label } => Source::Mount { mount, label: clipped(&label, MAX_LABEL_CHARS) },
        Source::User => Source::User,
    };
    match super::project_of(project, call)? {
        Some(name) => Ok((source, Some(call.bus().ask(projects::MOUNT, ENSURE, name).await?.name))),
        None => Ok((source, None)),
    }
}
