//! Remembers the history of sessions in use, so that a turn reads only the one before it.

use std::{cell::RefCell, sync::Arc};

use mountbus_protocol::agents::Attachment;
use mountbus_runtime::Result;
use quick_cache::{Weighter, unsync::Cache};
use uuid::Uuid;

use super::{
    ops::{Context, Exchange},
    summary::summarise,
    transcript::turns,
};
use crate::{
    off_thread,
    store::{Head, Store},
};

const CACHE_BYTES: u64 = 8 << 20;

/// An entry cannot go stale: it covers turns that have ended, and those never change.
pub struct Contexts(RefCell<Cache<Uuid, Context, Bytes>>);

#[derive(Clone)]
struct Bytes;

impl Weighter<Uuid, Context> for Bytes {
    fn weight(&self, _: &Uuid, context: &Context) -> u64 {
        let attached = |attachment: &Attachment| match attachment {
            Attachment::Text { text, .. } => text.len(),
            Attachment::Image { image, .. } => image.data.len(),
        };
        let said = |turn: &Arc<Exchange>| {
            turn.text.len() + turn.answer.len() + turn.attachments.iter().map(attached).sum::<usize>()
        };
        256 + context.history.iter().map(|turn| 128 + said(turn) as u64).sum::<u64>()
    }
}

impl Default for Contexts {
    fn default() -> Self {
        Self(RefCell::new(Cache::with_weighter(1024, CACHE_BYTES, Bytes)))
    }
}

impl Contexts {
    /// Only for a session with no turn running.
    pub async fn get(&self, store: &Store, head: Head) -> Result<Context> {
        let session = head.session;
        let cached = self.0.borrow_mut().remove(&session);
        let context = match cached {
            // What is missing was written moments ago, and reading it costs less than a change of thread.
            Some((_, context)) => catch_up(store, &head, context)?,
            None => {
                let store = store.clone();
                off_thread(move || load(&store, &head)).await?
            }
        };
        self.0.borrow_mut().insert(session, context.clone());
        Ok(context)
    }

    pub fn forget(&self, head: &Head) {
        self.0.borrow_mut().remove(&head.session);
    }
}

fn load(store: &Store, head: &Head) -> Result<Context> {
    let project = summarise(store, head)?.project;
    catch_up(
        store,
        head,
        Context {
            target: head.target.clone(),
            project,
            turns: 0,
            model: None,
            closed: false,
            history: Vec::new(),
        },
    )
}

fn catch_up(store: &Store, head: &Head, mut context: Context) -> Result<Context> {
    for turn in turns(store, head, context.turns + 1..=head.turns)? {
        let answer = turn.answer().into();
        context.history.push(Arc::new(Exchange {
            text: turn.prompt.text,
            attachments: turn.prompt.attachments,
            answer,
        }));
    }
    Ok(Context { turns: head.turns, model: head.model.clone(), closed: head.closed, ..context })
}
