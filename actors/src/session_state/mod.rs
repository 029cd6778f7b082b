mod changes;
mod context;
mod delete;
mod export;
mod find;
mod fork;
mod import;
mod markdown;
mod meanings;
pub mod ops;
mod post;
mod readers;
mod search;
mod signature;
mod stores;
pub mod summary;
mod transcript;
mod turns;

use std::{path::PathBuf, sync::Arc};

use mountbus_protocol::{
    Mount, RequestId, SessionId, TurnId,
    builtin::Select,
    config::MOUNT as CONFIG,
    projects,
    sessions::{
        Branches, ChangeKind, Close, Deleted, Export, Exported, Fork, Format, Hits, Import, List, MOUNT,
        Named, Page, Read, Rename, Search, Session, Transcript, Unread,
    },
};
use mountbus_runtime::{Bus, Call, Code, Error, Result, Scope, actor};
use parking_lot::Mutex;
use serde_json::{Value, json};
use uuid::Uuid;

pub use self::summary::one_line;
use self::{
    changes::is_ephemeral,
    context::Contexts,
    meanings::Follower,
    ops::{Append, Begin, Closest, Condition, Context, Parked, Stored},
    stores::Stores,
};
use crate::{
    config::IN_FORCE,
    off_thread,
    projects::ENSURE,
    relevance::Vector,
    reply::Run,
    store::{self, Digest, Event, Head, Store},
};

struct SessionState {
    readers: readers::Readers,
    scope: Scope,
    stores: Stores,
    contexts: Contexts,
    follower: Follower,
    /// Searches wait for it without a thread, and one that is cancelled leaves the queue.
    signing: Arc<tokio::sync::Mutex<()>>,
}

pub async fn mount(bus: &Bus, folder: Option<PathBuf>) -> Result<()> {
    // The store stays open across the actor's restarts.
    let open = Arc::new(Mutex::new(None));
    let factory = move |scope: Scope| {
        let (open, folder) = (open.clone(), folder.clone());
        async move {
            let store = off_thread(move || {
                let mut open = open.lock();
                let store = open.take().map_or_else(|| Store::open(folder.as_deref()), Ok)?;
                Result::<Store>::Ok(open.insert(store).clone())
            });
            let store = store.await?;
            let (follower, signing) = (Follower::new(scope.bus().clone(), store.clone()), Arc::default());
            Ok(SessionState {
                readers: <_>::default(),
                scope,
                stores: Stores::new(store),
                contexts: Contexts::default(),
                follower,
                signing,
            })
        }
    };
    bus.mount_with(MOUNT, factory).system().await
}

/// The stored conversations. Each user sees only their own.
#[actor]
impl SessionState {
    /// A session's transcript: all of it, or a page of its latest turns.
    #[op(read, personal)]
    async fn read(&self, query: Read, call: &Call) -> Result<Transcript> {
        self.with_session(call, &query.session_id, move |store, head| {
            let last =
                query.before.map_or(head.turns, |before| head.turns.min(before.number.saturating_sub(1)));
            transcript::read(store, head, last.saturating_sub(query.limit.unwrap_or(last)) + 1..=last)
        })
        .await
    }

    /// A page of sessions, the most recently prompted first.
    #[op(read, personal)]
    async fn list(&self, query: List, call: &Call) -> Result<Page> {
        let (store, caller) = (self.stores.lasting.clone(), call.caller().clone());
        off_thread(move || summary::list(&store, &caller, &query)).await
    }

    /// Sessions that hold all the words of a query, and those that are close to it in meaning.
    #[op(read, personal)]
    async fn search(&self, mut query: Search, call: &Call) -> Result<Hits> {
        let (store, signing, caller) =
            (self.stores.lasting.clone(), self.signing.clone(), call.caller().clone());
        if caller.agent.is_some() {
            query.among.project = Some(caller.project.clone().unwrap_or_default());
        }
        let by_meaning = self.follower.search(query.clone(), call);
        let by_words = async move {
            let signing = signing.lock_owned().await;
            off_thread(move || search::search(&store, signing, &caller, &query)).await
        };
        let (found, (mut related, is_behind)) = tokio::try_join!(by_words, by_meaning)?;
        let is_listed = |id: &SessionId| found.hits.iter().any(|hit| hit.session.session_id == *id);
        related.retain(|hit| found.next.is_none() && !is_listed(&hit.session.session_id));
        Ok(Hits { related, is_behind, ..found })
    }

    /// How many replies are unread, by target.
    #[op(read, personal)]
    async fn unread(&self, call: &Call) -> Result<Unread> {
        let (store, caller) = (self.stores.lasting.clone(), call.caller().clone());
        Ok(Unread { targets: off_thread(move || store.unread(&caller)).await? })
    }

    /// The turns of a session that have other versions in its forks or ancestors.
    #[op(read, personal)]
    async fn branches(&self, Named { session_id }: Named, call: &Call) -> Result<Branches> {
        Ok(Branches { branches: self.with_session(call, &session_id, fork::branches).await? })
    }

    /// A session as a Markdown, JSON or HTML document.
    #[op(read, personal)]
    async fn export(&self, Export { session_id, format }: Export, call: &Call) -> Result<Exported> {
        let allowed = &call.bus().ask(CONFIG, IN_FORCE, ()).await?.settings.export;
        let (is_allowed, setting) = match format {
            Format::Md => (allowed.md, "export.md"),
            Format::Json => (allowed.json, "export.json"),
            Format::Html => (allowed.html, "export.html"),
        };
        if !is_allowed {
            return Err(Error::new(
                Code::Forbidden,
                format_args!("that format is switched off by the setting `{setting}`"),
            ));
        }
        let write = move |store: &Store, head: &Head| {
            Ok(export::write(transcript::read(store, head, 1..=head.turns)?, format))
        };
        self.with_session(call, &session_id, write).await
    }

    /// Stores a JSON export as a session. It keeps its id, unless that is taken.
    #[op(write, open)]
    async fn import(&self, Import { document, ephemeral }: Import, call: &Call) -> Result<Session> {
        let importer = call.caller().clone();
        let mut records =
            self.readers.run(&call.caller().user, move || import::records(&importer, &document)).await?;
        if let Some(named) = records[0].project.clone() {
            let project = call.bus().ask(projects::MOUNT, ENSURE, named).await?.name;
            records.iter_mut().for_each(|record| record.project = Some(project.clone()));
        }
        if self.stores.of(&records[0].session.into()).has(records[0].session)? {
            let copy = Uuid::now_v7();
            records.iter_mut().for_each(|record| record.session = copy);
        }
        let store = self.stores.for_new_session(is_ephemeral(ephemeral, call).await?)?;
        self.open(&store, records, ChangeKind::Imported, call).await
    }

    /// Gives a session another title.
    #[op(write, personal)]
    async fn rename(&self, Rename { session_id, title }: Rename, call: &Call) -> Result<Session> {
        self.amend(&session_id, Event::Renamed(summary::chosen_title(&title)?), ChangeKind::Renamed, call)
            .await
    }

    /// Closes a session, which then takes no prompt, or opens it again.
    #[op(write, personal)]
    async fn close(&self, Close { session_id, closed }: Close, call: &Call) -> Result<Session> {
        self.amend(&session_id, Event::Closed(closed), ChangeKind::Closed, call).await
    }

    /// Sets a session's unread count to zero.
    #[op(write, open)]
    async fn mark_read(&self, Named { session_id }: Named, call: &Call) -> Result<Session> {
        match self.stores.of(&session_id).head(call.caller(), &session_id)?.unread {
            0 => self.with_session(call, &session_id, summary::summarise).await,
            _ => self.amend(&session_id, Event::Read, ChangeKind::Read, call).await,
        }
    }

    /// Copies a session's first turns into a new session, which then stands alone.
    #[op(write, personal)]
    async fn fork(&self, Fork { session_id, turns, ephemeral }: Fork, call: &Call) -> Result<Session> {
        let records =
            self.with_session(call, &session_id, move |store, head| fork::copy(store, head, turns)).await?;
        let store = match self.stores.of(&session_id) {
            // Beside the original, so that each is a branch of the other.
            store if store.is_ephemeral => store,
            _ => self.stores.for_new_session(is_ephemeral(ephemeral, call).await?)?,
        };
        self.open(&store, records, ChangeKind::Forked, call).await
    }

    /// Erases a session from the disk for good, with the notes that were saved from it. A turn that is running in it fails.
    #[op(dangerous, personal)]
    async fn delete(&self, Named { session_id }: Named, call: &Call) -> Result<Deleted> {
        self.erase(session_id, call).await
    }

    #[op(read, internal)]
    async fn context(&self, session: SessionId, call: &Call) -> Result<Context> {
        let store = self.stores.of(&session);
        self.contexts.get(&store, store.head(call.caller(), &session)?).await
    }

    #[op(read, internal)]
    fn target(&self, session: SessionId, call: &Call) -> Result<Mount> {
        Ok(self.stores.of(&session).head(call.caller(), &session)?.target)
    }

    #[op(read, internal)]
    fn parked(&self) -> Result<Vec<Parked>> {
        // A damaged session must not keep the others from going on.
        let read = |head| {
            context::parked(&self.stores.lasting, head)
                .inspect_err(|error| tracing::warn!(%error, "a card is lost"))
                .ok()?
        };
        Ok(self.stores.lasting.waiting()?.into_iter().filter_map(read).collect())
    }

    #[op(write, internal)]
    async fn begin(&self, begin: Begin, call: &Call) -> Result<()> {
        self.store_prompt(begin, call).await
    }

    #[op(write, internal)]
    async fn post(&self, (begin, runs): (Begin, Vec<Run>), call: &Call) -> Result<()> {
        self.store_post(begin, runs, call).await
    }

    #[op(write, internal)]
    async fn bind(&self, session: SessionId, call: &Call) -> Result<Session> {
        let found = self.with_session(call, &session, summary::summarise).await?;
        match &found.project {
            None => self.amend(&session, Event::Bound, ChangeKind::Bound, call).await,
            same if *same == call.caller().project => Ok(found),
            Some(other) => Err(Error::new(
                Code::BadPayload,
                format_args!(
                    "session {session} is in the project {other:?}; only a scratch thread can be bound"
                ),
            )),
        }
    }

    #[op(write, internal)]
    async fn append(&self, append: Append, call: &Call) -> Result<()> {
        self.store_runs(append, call).await
    }

    #[op(write, internal)]
    async fn withdraw(&self, turn: TurnId, call: &Call) -> Result<()> {
        self.store_move(turn, call).await
    }

    #[op(read, internal)]
    async fn closest(
        &self,
        (meaning, wanted, among): (Vector, Vec<SessionId>, List),
        call: &Call,
    ) -> Result<Closest> {
        let (store, caller) = (self.stores.lasting.clone(), call.caller().clone());
        off_thread(move || meanings::closest(&store, &caller, &meaning, &wanted, &among)).await
    }

    #[op(read, internal)]
    async fn find(&self, select: Select, call: &Call) -> Result<Stored> {
        self.find_turn(select, call).await
    }

    #[op(read, internal)]
    async fn recall(&self, (request, payload): (RequestId, Digest), call: &Call) -> Result<Option<Stored>> {
        let Some(turn) = self.recent(call, &request, Some(payload))?.pop() else {
            return Ok(None);
        };
        self.find(Select { turn_id: Some(turn), ..Select::default() }, call).await.map(Some)
    }

    #[op(read, internal)]
    fn namesakes(&self, (request, payload): (RequestId, Digest), call: &Call) -> Result<Vec<TurnId>> {
        let mut turns = self.recent(call, &request, None)?;
        let same = self.recent(call, &request, Some(payload))?;
        turns.retain(|turn| !same.contains(turn));
        Ok(turns)
    }

    #[op(read, internal, admin, deadline_secs = 5)]
    async fn condition(&self) -> Condition {
        let store = &self.stores.lasting;
        Condition { can_write: store.probe().await, journal_bytes: store.bytes() }
    }

    #[snapshot]
    async fn overview(&self, call: &Call) -> Result<Value> {
        let latest = self.list(List { limit: Some(20), ..List::default() }, call).await?;
        Ok(
            json!({"store": self.stores.lasting.describe(), "format": store::FORMAT, "latestSessions": latest.sessions}),
        )
    }

    #[on_stop]
    async fn close_store(&mut self) {
        self.follower.stop().await;
        self.stores.lasting.close().await;
    }

    async fn with_session<T: Send + 'static>(
        &self,
        call: &Call,
        session: &SessionId,
        read: impl FnOnce(&Store, &Head) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (store, caller, session) = (self.stores.of(session), call.caller().clone(), session.clone());
        self.readers.run(&call.caller().user, move || read(&store, &store.head(&caller, &session)?)).await
    }
}
