//! Stores a turn as it goes: its prompt, its reply, and that it has moved.

use mountbus_protocol::{TurnId, sessions::ChangeKind};
use mountbus_runtime::{Call, Code, Error, Result};

use super::{
    SessionState,
    changes::is_ephemeral,
    ops::{Append, Begin},
    post, summary,
};
use crate::{
    off_thread,
    reply::Run,
    store::{Event, Opening, Record},
};

impl SessionState {
    pub(super) async fn store_prompt(
        &self,
        Begin { turn, target, is_new, ephemeral, mut prompt }: Begin,
        call: &Call,
    ) -> Result<()> {
        (prompt.rights, prompt.claims) = (call.caller().rights.clone(), call.caller().claims.clone());
        prompt.token_id.clone_from(&call.caller().token_id);
        let ephemeral = is_ephemeral(ephemeral, call).await?;
        let store =
            if is_new { self.stores.for_new_session(ephemeral)? } else { self.stores.of(&turn.session) };
        if ephemeral && !store.is_ephemeral {
            let advice = "is on disk, and this message must not be; fork it, or start a new session";
            return Err(Error::new(Code::Forbidden, format_args!("session {} {advice}", turn.session)));
        }
        let opening = is_new.then(|| Opening {
            target: target.clone(),
            title: summary::first_title(&prompt),
            forked_from: None,
            lineage: Vec::new(),
            copied: None,
        });
        let opened = opening.map(|opening| Record { turn: 0, ..record(call, &turn, Event::Opened(opening)) });
        let records = opened.into_iter().chain([record(call, &turn, Event::Prompted(prompt))]).collect();
        self.commit(&store, records, &target, ChangeKind::Prompted).await
    }

    pub(super) async fn store_post(&self, begin: Begin, runs: Vec<Run>, call: &Call) -> Result<()> {
        let store = match begin.is_new {
            true => self.stores.for_new_session(is_ephemeral(begin.ephemeral, call).await?)?,
            false => self.stores.of(&begin.turn.session),
        };
        let target = begin.target.clone();
        self.commit(&store, post::records(begin, runs, call), &target, ChangeKind::Answered).await
    }

    pub(super) async fn store_runs(&self, Append { turn, target, runs }: Append, call: &Call) -> Result<()> {
        let ends = runs.last().is_some_and(Run::is_done);
        let records = vec![record(call, &turn, Event::Streamed(runs))];
        let store = self.stores.of(&turn.session);
        if ends {
            self.commit(&store, records, &target, ChangeKind::Answered).await?;
            self.follower.follow_topics(call.bus()).await;
            Ok(())
        } else {
            self.stores.make_room_in(&store)?;
            store.commit(records).await
        }
    }

    pub(super) async fn store_move(&self, turn: TurnId, call: &Call) -> Result<()> {
        let store = self.stores.of(&turn.session);
        let head = store.head(call.caller(), &turn.session)?;
        self.commit(&store, vec![record(call, &turn, Event::Moved)], &head.target, ChangeKind::Moved).await?;
        self.contexts.forget(&head);
        off_thread(move || store.forget_meaning(head.session, turn.number)).await
    }
}

pub(super) fn record(call: &Call, turn: &TurnId, event: Event) -> Record {
    Record::new(
        call.caller(),
        turn.session.uuid().expect("a turn runs only in a session that the runtime named"),
        turn.number,
        event,
    )
}
