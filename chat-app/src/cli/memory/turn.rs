//! The notes that one turn recalled, or proposed.

use mountbus::{
    Client, Code, Error, Result,
    conversation::Reply,
    protocol::{
        TurnId,
        memory::{self, MOUNT, Save, Source},
        sessions::{self, Read},
    },
};

use super::save;
use crate::cli::output::{note, print_json, print_table};

async fn reply_of(client: &Client, turn: &TurnId) -> Result<Reply> {
    let before = Some(TurnId { number: turn.number.saturating_add(1), ..turn.clone() });
    let read = Read { before, ..Read::latest(turn.session.clone(), 1) };
    let transcript = client.ask(sessions::MOUNT, sessions::TRANSCRIPT, read).await?;
    let reply = transcript.messages.last().filter(|reply| reply.turn_id == *turn);
    reply
        .map(Reply::from)
        .ok_or_else(|| Error::new(Code::NoSuchTurn, format_args!("there is no turn {turn}")))
}

pub async fn recalled(client: &Client, turn: &TurnId, json: bool) -> Result<()> {
    let recalled = reply_of(client, turn).await?.recalled.unwrap_or_default();
    if json {
        return print_json(&recalled);
    }
    note(&recalled);
    let notes = client.ask(MOUNT, memory::GET, recalled.query()).await?.notes;
    let rows = recalled.among(&notes).map(|(seen, note)| {
        let [source, line] = note.map_or([String::new(), "(deleted)".into()], |note| {
            [note.source.to_string(), note.first_line().into()]
        });
        [if seen { "yes" } else { "no" }.to_owned(), source, line]
    });
    print_table(["SEEN", "SOURCE", "FIRST LINE"], rows)
}

pub async fn accept(client: &Client, turn_id: TurnId) -> Result<()> {
    let proposals = reply_of(client, &turn_id).await?.proposals();
    if proposals.is_empty() {
        return Err(Error::new(Code::BadPayload, format_args!("turn {turn_id} proposed no note")));
    }
    for (id, text) in proposals {
        save(
            client,
            Save {
                text,
                note_id: Some(id),
                source: Source::Turn { turn_id: turn_id.clone() },
                project: None,
            },
        )
        .await?;
    }
    Ok(())
}
