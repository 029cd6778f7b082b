//! Commits a change to a session, and tells those who watch.

use mountbus_protocol::{
    Mount, SessionId,
    config::MOUNT as CONFIG,
    sessions::{Change, ChangeKind, Session},
};
use mountbus_runtime::{Call, Result};

use super::{SessionState, summary};
use crate::{
    config::IN_FORCE,
    store::{Event, Opening, Record, Store},
};

impl SessionState {
    /// Stores a whole new session.
    pub(super) async fn open(
        &self,
        store: &Store,
        mut records: Vec<Record>,
        change: ChangeKind,
        call: &Call,
    ) -> Result<Session> {
        let count = records.len() - 1;
        let Record { session, event: Event::Opened(Opening { target, copied, .. }), .. } = &mut records[0]
        else {
            unreachable!("a session starts with its opening");
        };
        *copied = Some(count);
        let (session, target) = (SessionId::from(*session), target.clone());
        self.commit(store, records, &target, change).await?;
        self.with_session(call, &session, summary::summarise).await
    }

    pub(super) async fn amend(
        &self,
        session: &SessionId,
        event: Event,
        change: ChangeKind,
        call: &Call,
    ) -> Result<Session> {
        let store = self.stores.of(session);
        let head = store.head(call.caller(), session)?;
        self.commit(&store, vec![Record::new(call.caller(), head.session, 0, event)], &head.target, change)
            .await?;
        self.with_session(call, session, summary::summarise).await
    }

    pub(super) async fn commit(
        &self,
        store: &Store,
        records: Vec<Record>,
        target: &Mount,
        change: ChangeKind,
    ) -> Result<()> {
        let (user, session_id) = (records[0].user.clone(), records[0].session.into());
        if change != ChangeKind::Deleted {
            self.stores.make_room_in(store)?;
        }
        store.commit(records).await?;
        self.scope.publish_about(&user, target, Change { session_id, target_key: target.clone(), change });
        Ok(())
    }
}

pub(super) async fn is_ephemeral(is_asked_for: bool, call: &Call) -> Result<bool> {
    Ok(is_asked_for || !call.bus().ask(CONFIG, IN_FORCE, ()).await?.settings.chat.transcripts)
}
