//! The step around every completion: hold it to the caps, price it, and count it.

mod book;
mod caps;
mod meter;
mod price;
mod report;
mod size;
mod tally;

use std::{path::Path, pin::pin, sync::Arc};

use async_stream::try_stream;
use futures::{Stream, StreamExt, future::join};
use mountbus_protocol::{
    Activity, Reason, Usage,
    inference::Completion,
    usage::{Query, Report},
};
use mountbus_runtime::{Caller, Result};
use tokio::sync::OnceCell;

pub use self::size::{estimated_tokens, held_back};
use self::{
    book::{Book, Entry},
    meter::Meter,
    price::Price,
    size::Size,
};
use crate::{
    config::{ModelName, Settings},
    off_thread,
};

pub struct Spend {
    book: Book,
    list_prices: OnceCell<()>,
}

impl Spend {
    pub fn new(home: Option<&Path>) -> Self {
        Self { book: Book::new(home.map(|home| home.join("usage.jsonl"))), list_prices: OnceCell::new() }
    }

    /// The stream of `reply`, which is called only if the caps allow it. Nothing happens until it is polled.
    pub fn meter<Reply, Start>(
        self: &Arc<Self>,
        settings: &Settings,
        caller: &Caller,
        model: &ModelName,
        mut completion: Completion,
        reply: Start,
    ) -> impl Stream<Item = Result<Activity>> + use<Reply, Start>
    where
        Start: FnOnce(Completion) -> Reply,
        Reply: Stream<Item = Result<Activity>>,
    {
        let price = Price::of(settings, model);
        let caps = if let Price::Free = price {
            Vec::new()
        } else {
            caps::on(&settings.spend, caller.agent.as_ref())
        };
        let (asked, usual) = (completion.max_output_tokens, settings.spend.max_output_tokens.get());
        let entry = Entry {
            call: self.book.next_call(),
            at: book::now(),
            user: caller.user.clone(),
            agent: caller.agent.clone(),
            session_id: completion.session_id.clone(),
            model: model.to_string(),
            open: true,
            usage: None,
        };
        let (spend, mut meter) =
            (self.clone(), Meter::new(self.clone(), entry, price, Size::of(&completion)));
        try_stream! {
            let (mut bound, mut has_waited) = (None, false);
            while !caps.is_empty() && bound.is_none() {
                let closing = spend.book.closings.notified();
                bound = Box::pin(meter.reserve(&caps, asked.unwrap_or(usual))).await?;
                if bound.is_none() {
                    if !std::mem::replace(&mut has_waited, true) {
                        yield Activity::passing("Waiting for other replies to end: together they could pass a spend cap.");
                    }
                    closing.await;
                }
            }
            completion.max_output_tokens = bound.or(asked);

            let mut reply = pin!(reply(completion));
            let (mut next, ()) = join(reply.next(), meter.note_sent()).await;
            let ending = loop {
                match next {
                    Some(Ok(Activity::Done(ending))) => break Ok(ending),
                    Some(Ok(mut held @ Activity::Usage(Usage { estimated: true, .. }))) => meter.note(&mut held),
                    Some(Ok(mut activity)) => {
                        meter.note(&mut activity);
                        yield activity;
                    }
                    Some(Err(error)) => break Err(error),
                    None => break Ok(Reason::Complete.into()),
                }
                next = reply.next().await;
            };
            if let Some(estimate) = meter.close(ending.as_ref().map_or_else(Some, |ending| ending.error.as_ref())) {
                yield Activity::Usage(estimate);
            }
            let ending = ending?;
            if let Some(tokens) = bound.filter(|_| ending.reason == Reason::Length && bound != asked) {
                let cure = if tokens < asked.unwrap_or(usual) { "the cap" } else { "`spend.max_output_tokens`" };
                yield Activity::notice(format!("A spend cap held this reply to {tokens} tokens. Raise {cure} for more."));
            }
            yield Activity::Done(ending);
        }
    }

    pub async fn report(
        self: &Arc<Self>,
        settings: Arc<Settings>,
        caller: &Caller,
        query: Query,
    ) -> Result<Report> {
        let (spend, user) = (self.clone(), caller.user.clone());
        off_thread(move || report::report(&spend.book, &settings.spend, &user, &query)).await
    }

    /// The table of list prices takes tens of milliseconds to load.
    async fn prepare(&self, price: &Price) {
        if let Price::Listed { .. } = price {
            self.list_prices.get_or_init(|| off_thread(|| _ = genai_prices::Calculator::bundled())).await;
        }
    }
}
