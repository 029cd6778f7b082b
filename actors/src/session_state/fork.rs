//! Forks, and the branches that they make. A fork is a copy, so that deleting either session erases its text and
//! leaves the other whole.

use std::collections::BTreeMap;

use mountbus_protocol::{TurnId, sessions::Branch};
use mountbus_runtime::{Caller, Code, Error, Result};
use uuid::Uuid;

use super::{
    summary::summarise,
    transcript::{Turn, turns},
};
use crate::store::{Event, Head, Lineage, Opening, Record, Store};

/// The records of a new session that holds the first `keep` turns.
pub fn copy(store: &Store, head: &Head, keep: Option<u32>) -> Result<Vec<Record>> {
    let keep = keep.unwrap_or(head.turns);
    if keep > head.turns {
        return Err(Error::new(
            Code::NoSuchTurn,
            format_args!("cannot keep {keep} turns: the session has {}", head.turns),
        ));
    }
    let original = summarise(store, head)?;
    let owner =
        Caller { agent: Some(original.agent), project: original.project, ..Caller::user(&original.user.0) };
    let forked_from = Some(TurnId { session: original.session_id, number: keep });
    let opening = Opening {
        target: original.target_key,
        title: original.title,
        forked_from,
        lineage: lineage(head, keep),
        copied: None,
    };
    Ok(Turn::rewrite(
        &owner,
        Record::new(&owner, Uuid::now_v7(), 0, Event::Opened(opening)),
        turns(store, head, 1..=keep)?,
    ))
}

fn lineage(parent: &Head, keep: u32) -> Lineage {
    let mut lineage: Lineage = parent.lineage.iter().copied().take_while(|&(_, last)| last < keep).collect();
    lineage.push((origin(parent, keep), keep));
    lineage
}

/// The session in which this turn was first written.
fn origin(head: &Head, turn: u32) -> Uuid {
    head.lineage.iter().find(|&&(_, last)| last >= turn).map_or(head.session, |&(session, _)| session)
}

pub fn branches(store: &Store, head: &Head) -> Result<Vec<Branch>> {
    let mut related = store.family(head)?;
    related.sort_by_key(|member| member.session);
    let mut branches = Vec::new();
    for turn in 1..=head.turns {
        related.retain(|member| member.turns >= turn && origin(member, turn - 1) == origin(head, turn - 1));
        // Ids sort by time, so each version is shown by the oldest session that has it.
        let mut versions: BTreeMap<_, _> =
            related.iter().rev().map(|member| (origin(member, turn), member.session)).collect();
        versions.insert(origin(head, turn), head.session);
        if versions.len() > 1 {
            let current = versions.range(..origin(head, turn)).count();
            branches.push(Branch {
                turn,
                sessions: versions.into_values().map(Into::into).collect(),
                current,
            });
        }
    }
    Ok(branches)
}
