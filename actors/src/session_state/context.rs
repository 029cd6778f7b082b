//! Remembers the history of sessions in use, so that a turn reads only the one before it.

use std::{cell::RefCell, sync::Arc};

use mountbus_protocol::{
    Activity, Summary, TurnId, agents::Attachment, inference::Message, sessions::Unprompted,
};
use mountbus_runtime::Result;
use quick_cache::{Weighter, unsync::Cache};
use uuid::Uuid;

use super::{
    ops::{Context, Exchange, Parked},
    summary::summarise,
    transcript::{Turn, turns},
};
use crate::{
    off_thread,
    reply::Run,
    steps,
    store::{Head, Prompted, Store},
};

const CACHE_BYTES: u64 = 8 << 20;
/// Many providers demand that the user speak first.
const BEFORE_THE_GREETING: &str = "(The user opens the chat.)";

/// An entry covers turns that have ended. Those change only when one is moved, and it is then forgotten.
pub struct Contexts(RefCell<Cache<Uuid, Context, Bytes>>);

#[derive(Clone)]
struct Bytes;

impl Weighter<Uuid, Context> for Bytes {
    fn weight(&self, _: &Uuid, context: &Context) -> u64 {
        let attached = |attachment: &Attachment| match attachment {
            Attachment::Text { text, .. } => text.len(),
            Attachment::Image { image, .. } => image.data.len(),
        };
        let weigh = |message: &Message| {
            let calls = message.tool_calls.iter().map(|call| 256 + call.arguments.to_string().len());
            96 + message.text.len()
                + message.reasoning.as_ref().map_or(0, |reasoning| reasoning.text.len())
                + calls.sum::<usize>()
        };
        let said = |turn: &Arc<Exchange>| {
            turn.text.len()
                + turn.reply.iter().map(weigh).sum::<usize>()
                + turn.attachments.iter().map(attached).sum::<usize>()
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
        if context.is_final {
            self.0.borrow_mut().insert(session, context.clone());
        }
        Ok(context)
    }

    pub fn forget(&self, head: &Head) {
        self.0.borrow_mut().remove(&head.session);
    }
}

pub fn parked(store: &Store, head: Head) -> Result<Option<Parked>> {
    let context = load(store, &Head { turns: head.turns - 1, ..head.clone() })?;
    Ok(turns(store, &head, head.turns..=head.turns)?.pop().map(|turn| Parked {
        user: head.user,
        turn: TurnId { session: head.session.into(), number: turn.number },
        context,
        prompt: turn.prompt,
        runs: turn.runs,
    }))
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
            is_final: true,
            history: Vec::new(),
        },
    )
}

fn catch_up(store: &Store, head: &Head, mut context: Context) -> Result<Context> {
    if head.bound.is_some() && context.project.is_none() {
        context.project = summarise(store, head)?.project;
    }
    let mut moves = Vec::new();
    for mut turn in turns(store, head, context.turns + 1..=head.turns)? {
        moves.extend(turn.prompt.moved_at.map(|at| (turn.number, at)));
        drop_outdated_summaries(&mut turn, &moves);
        context.is_final = turn.runs.last().is_some_and(Run::is_done);
        let Prompted { text, mut attachments, model, host, unprompted, moved, .. } = turn.prompt;
        attachments.retain(|_| !moved);
        let (mut summary, reply) = steps::since_summary(turn.runs, model.as_deref());
        let (text, reply) = match unprompted {
            _ if moved => Default::default(),
            None => (text, reply),
            Some(Unprompted::Greeting) => (BEFORE_THE_GREETING.into(), reply),
            Some(Unprompted::Background) => (text, Vec::new()),
        };
        if let Some(summary) = &mut summary {
            // In an import that was edited it may claim more, which would hide every turn to come.
            summary.turns = summary.turns.min(turn.number.saturating_sub(1));
            context.history.retain(|earlier| earlier.turn > summary.turns);
        }
        context.history.push(Arc::new(Exchange {
            turn: turn.number,
            summary,
            text,
            attachments,
            reply,
            host,
        }));
    }
    Ok(Context { turns: head.turns, model: head.model.clone(), closed: head.closed, ..context })
}

/// A summary must not stand for a turn that has been moved away since. Without it the model is sent the turns
/// themselves, and makes a new one if it must.
fn drop_outdated_summaries(turn: &mut Turn, moves: &[(u32, u64)]) {
    let is_outdated = |summary: &Summary| {
        let covered = if summary.steps > 0 { turn.number } else { summary.turns };
        moves.iter().any(|&(number, moved_at)| number <= covered && moved_at >= turn.at)
    };
    turn.runs.retain(|run| !matches!(run, Run::Activity(Activity::Summary(summary)) if is_outdated(summary)));
}
