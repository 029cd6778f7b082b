//! Erases a session, and what other actors keep of it.

use mountbus_protocol::{
    SessionId, agents, approvals,
    builtin::{CANCEL, Select},
    memory,
    sessions::{ChangeKind, Deleted},
};
use mountbus_runtime::{Call, Result};

use super::SessionState;
use crate::{
    approvals::ops::FORGET,
    store::{Event, Record},
};

impl SessionState {
    pub(super) async fn erase(&self, session_id: SessionId, call: &Call) -> Result<Deleted> {
        let store = self.stores.of(&session_id);
        let head = store.head(call.caller(), &session_id)?;
        let no_backup = store.between_readings().await?;
        // First, so that a deletion which is cut short can be asked for again.
        call.bus().ask(memory::MOUNT, crate::memory::ops::FORGET, session_id.clone()).await?;
        self.commit(
            &store,
            vec![Record::new(call.caller(), head.session, 0, Event::Deleted)],
            &head.target,
            ChangeKind::Deleted,
        )
        .await?;
        drop(no_backup);
        self.contexts.forget(&head);
        // A turn that is waiting on a silent provider would not find out for itself.
        let running = Select { session_id: Some(session_id.clone()), ..Select::default() };
        _ = call.bus().ask(agents::MOUNT, CANCEL, running).await;
        _ = call.bus().ask(approvals::MOUNT, FORGET, session_id.clone()).await;
        // A note may have been saved from it since the first time.
        _ = call.bus().ask(memory::MOUNT, crate::memory::ops::FORGET, session_id.clone()).await;
        drop(store);
        self.stores.drop_deserted();
        Ok(Deleted { deleted: session_id })
    }
}
