//! Answers that come as a stream.

use std::{
    any::{Any, TypeId},
    panic::AssertUnwindSafe,
    pin::{Pin, pin},
    task::{Context, Poll},
};

use futures::{
    FutureExt, Stream, StreamExt,
    future::{BoxFuture, ready},
    stream::{self, AbortRegistration, Abortable, BoxStream},
};
use mountbus_protocol::{Activity, Code, Ending, Error, Numbered, Reason, Result};
use serde::{Serialize, de::DeserializeOwned};
use tokio::{runtime::Handle, sync::mpsc};

use crate::{
    mailbox::OpenStream,
    packet::{Packet, not_json},
    restarts::panic_text,
};

/// How far a producer on another thread may run ahead of its reader.
const READ_AHEAD: usize = 32;

/// An answer in two parts: an acknowledgement at once, then items. Dropping it cancels the producer.
pub struct Streamed<Ack, Item> {
    pub ack: Ack,
    items: BoxStream<'static, Result<Item>>,
    feeder: Option<Feeder>,
}

impl<Ack, Item> Streamed<Ack, Item> {
    /// The stream ends at its first error.
    pub fn new(ack: Ack, items: impl Stream<Item = Result<Item>> + Send + 'static) -> Self {
        Self { ack, items: items.boxed(), feeder: None }
    }

    /// Adds the task that produces the items, which runs to its end whether or not anyone reads them.
    ///
    /// When a system actor answers a link, the task runs on the link's thread, so that items cross no thread.
    #[must_use]
    pub fn fed_by(self, task: impl Future<Output = ()> + Send + 'static) -> Self {
        Self { feeder: Some(Feeder { task: Some(task.boxed()), runs_on: Handle::current() }), ..self }
    }
}

impl<Ack, Item> Unpin for Streamed<Ack, Item> {}

impl<Ack, Item> Stream for Streamed<Ack, Item> {
    type Item = Result<Item>;

    fn poll_next(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        self.items.poll_next_unpin(cx)
    }
}

/// Starts its task when dropped, so that no path can lose it.
struct Feeder {
    task: Option<BoxFuture<'static, ()>>,
    runs_on: Handle,
}

impl Drop for Feeder {
    fn drop(&mut self) {
        if let Some(task) = self.task.take() {
            self.runs_on.spawn(task);
        }
    }
}

/// A [`Streamed`] of any types.
pub trait AnyStream: Any + Send {
    /// Ties the stream to its mount, whose `$cancel` and unmount then end it.
    fn tie(self: Box<Self>, open: OpenStream, closed: AbortRegistration) -> Box<dyn AnyStream>;
    /// The stream as a link sends it: numbered, with exactly one `done`.
    fn into_activity(self: Box<Self>) -> (Packet, BoxStream<'static, Numbered>);
}

impl<Ack: Serialize + Send + 'static, Item: Serialize + Send + 'static> AnyStream for Streamed<Ack, Item> {
    fn tie(self: Box<Self>, open: OpenStream, closed: AbortRegistration) -> Box<dyn AnyStream> {
        let Self { ack, items, feeder } = *self;
        if open.cell.policy.system || open.cell.policy.residence.is_elsewhere() {
            return Box::new(Self { ack, items: until_closed(items, open, closed).boxed(), feeder });
        }
        // A host's code may block, so it stays on its own thread.
        let (sender, mut receiver) = mpsc::channel(READ_AHEAD);
        actix::spawn(async move {
            let forward = async {
                let mut items = pin!(until_closed(items, open, closed));
                while let Some(item) = items.next().await
                    && sender.send(item).await.is_ok()
                {}
            };
            tokio::select! { () = forward => {}, () = sender.closed() => {} }
        });
        Box::new(Self::new(ack, stream::poll_fn(move |cx| receiver.poll_recv(cx))))
    }

    fn into_activity(self: Box<Self>) -> (Packet, BoxStream<'static, Numbered>) {
        let Self { ack, mut items, feeder } = *self;
        if let (Some(mut feeder), Ok(here)) = (feeder, Handle::try_current()) {
            feeder.runs_on = here;
        }
        let (mut last_seq, mut ended) = (0, false);
        let activity = stream::poll_fn(move |cx| {
            if ended {
                return Poll::Ready(None);
            }
            let seq = last_seq + 1;
            let done = |ending: Ending| Numbered { seq, activity: Activity::Done(ending) };
            let next = match std::task::ready!(items.poll_next_unpin(cx)) {
                Some(item) => {
                    item.and_then(|item| number(item, seq)).unwrap_or_else(|error| done(error.into()))
                }
                None => done(Reason::Complete.into()),
            };
            (last_seq, ended) = (next.seq, matches!(next.activity, Activity::Done(_)));
            Poll::Ready(Some(next))
        });
        (Packet::new(ack), activity.boxed())
    }
}

fn until_closed<Item>(
    items: BoxStream<'static, Result<Item>>,
    open: OpenStream,
    closed: AbortRegistration,
) -> impl Stream<Item = Result<Item>> {
    let mut live = Some((Abortable::new(AssertUnwindSafe(items).catch_unwind(), closed), open));
    stream::poll_fn(move |cx| {
        let Some((items, open)) = &mut live else { return Poll::Ready(None) };
        let next = match std::task::ready!(items.poll_next_unpin(cx)) {
            None => items.is_aborted().then(|| Err(open.why_closed())),
            Some(Ok(item)) => Some(item),
            Some(Err(panic)) => {
                let message = format!("a stream of {} panicked: {}", open.cell.mount, panic_text(&*panic));
                Some(Err(Error::new(Code::Panicked, message)))
            }
        };
        if !matches!(next, Some(Ok(_))) {
            live = None;
        }
        Poll::Ready(next)
    })
}

fn number<Item: Serialize + 'static>(item: Item, seq: u64) -> Result<Numbered> {
    cast(item).or_else(|item| {
        let activity =
            cast(item).or_else(|item| serde_json::to_value(item).map(|value| Activity::Item { value }));
        Ok(Numbered { seq, activity: activity.map_err(not_json)? })
    })
}

fn cast<From: 'static, To: 'static>(value: From) -> Result<To, From> {
    let mut slot = Some(value);
    let cast = (&mut slot as &mut dyn Any).downcast_mut::<Option<To>>().and_then(Option::take);
    cast.ok_or_else(|| slot.expect("a failed cast takes nothing"))
}

/// The stream with the types that a caller in this process asked for.
pub(crate) fn typed<Ack, Item>(stream: Box<dyn AnyStream>) -> Result<Streamed<Ack, Item>>
where
    Ack: DeserializeOwned + 'static,
    Item: DeserializeOwned + Send + 'static,
{
    if (&*stream as &dyn Any).is::<Streamed<Ack, Item>>() {
        let stream = (stream as Box<dyn Any>).downcast().expect("the type was just checked");
        return Ok(Streamed { feeder: None, ..*stream });
    }
    let (ack, activity) = stream.into_activity();
    let wants = |id| TypeId::of::<Item>() == id;
    let items = activity.filter_map(move |next| {
        ready(match next.activity {
            _ if wants(TypeId::of::<Numbered>()) => Some(Packet::new(next).into_reply()),
            activity if wants(TypeId::of::<Activity>()) => Some(Packet::new(activity).into_reply()),
            Activity::Item { value } => Some(Packet::new(value).into_reply()),
            Activity::Done(ending) => ending.error.map(Err),
            activity => Some(Packet::new(activity).into_reply()),
        })
    });
    Ok(Streamed::new(ack.into_reply()?, items))
}
