//! What one user's links may take of the server, so that no client can exhaust it or shut another out.

use std::{
    collections::HashMap,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
};

use bytes::Bytes;
use mountbus_protocol::UserId;
use mountbus_runtime::{Caller, Code, Error, Result};
use parking_lot::Mutex;

const OWNERS: Limits = Limits { links: 16_384, bytes: 512 << 20 };
const OTHERS: Limits = Limits { links: 1024, bytes: 128 << 20 };
/// A link may always hold this much, so that one stuck client leaves its user's others working.
const ASSURED_BYTES: usize = 64 << 10;
/// What an open request costs beside its frame. That covers an answer of this size, so tokens are not counted.
pub const REQUEST_BYTES: usize = 8 << 10;

struct Limits {
    links: usize,
    /// Of frames that are arriving, requests that are open and answers that are unread. One link may take half.
    bytes: usize,
}

/// By user. The owner's has no name.
#[derive(Default)]
pub struct Shares(Mutex<HashMap<Option<UserId>, Arc<Share>>>);

/// Each seat has one reference to it.
struct Share {
    limits: Limits,
    held: AtomicUsize,
}

/// One link's place in its user's share, which is free again once every clone has been dropped.
#[derive(Clone)]
pub struct Seat(Arc<Taken>);

struct Taken {
    share: Arc<Share>,
    held: AtomicUsize,
}

/// Bytes that count against a seat until this is dropped.
pub struct Held {
    seat: Seat,
    bytes: usize,
}

impl Shares {
    pub fn seat(&self, caller: &Caller) -> Result<Seat> {
        let (mut shares, user) = (self.0.lock(), (!caller.is_owner()).then(|| caller.user.clone()));
        if !shares.contains_key(&user) {
            shares.retain(|_, share| Arc::strong_count(share) > 1);
        }
        let limits = if user.is_none() { OWNERS } else { OTHERS };
        let share = shares.entry(user).or_insert_with(|| Arc::new(Share { limits, held: 0.into() }));
        if Arc::strong_count(share) > share.limits.links {
            let message = format!("you have {} links open already; close one first", share.limits.links);
            return Err(Error::new(Code::Overloaded, message).retryable());
        }
        Ok(Seat(Arc::new(Taken { share: share.clone(), held: 0.into() })))
    }
}

impl Seat {
    /// Nothing, so far.
    pub fn hold(&self) -> Held {
        Held { seat: self.clone(), bytes: 0 }
    }

    /// The same bytes, which count until they have been written. If there is no room, they come back with the reason.
    pub fn until_sent(&self, answer: Bytes) -> Result<Bytes, (Bytes, Error)> {
        struct Counted {
            answer: Bytes,
            _held: Held,
        }

        impl AsRef<[u8]> for Counted {
            fn as_ref(&self) -> &[u8] {
                &self.answer
            }
        }

        if answer.len() <= REQUEST_BYTES {
            return Ok(answer);
        }
        let mut held = self.hold();
        match held.resize(answer.len()) {
            Ok(()) => Ok(Bytes::from_owner(Counted { answer, _held: held })),
            Err(full) => {
                let message = format_args!("the request ran, but its answer was dropped: {}", full.message);
                Err((answer, Error::new(full.code, message)))
            }
        }
    }
}

impl Held {
    pub fn seat(&self) -> &Seat {
        &self.seat
    }

    /// While there is any room it may grow by any amount, so that no answer is too large ever to be sent.
    pub fn resize(&mut self, bytes: usize) -> Result<()> {
        let Taken { share, held } = &*self.seat.0;
        let Some(more) = bytes.checked_sub(self.bytes).filter(|&more| more > 0) else {
            self.shrink_to(bytes);
            return Ok(());
        };
        let (of_link, most) = (held.load(Relaxed), share.limits.bytes);
        if of_link + more > ASSURED_BYTES && (of_link >= most / 2 || share.held.load(Relaxed) >= most) {
            let message = format_args!(
                "your links may hold {} MiB of unfinished frames, open requests and unread answers, and one link \
                 half of that; read what you are sent, or send less at once",
                most >> 20
            );
            return Err(Error::new(Code::Overloaded, message).retryable());
        }
        held.fetch_add(more, Relaxed);
        share.held.fetch_add(more, Relaxed);
        self.bytes = bytes;
        Ok(())
    }

    pub fn shrink_to(&mut self, bytes: usize) {
        if bytes < self.bytes {
            self.seat.0.held.fetch_sub(self.bytes - bytes, Relaxed);
            self.seat.0.share.held.fetch_sub(self.bytes - bytes, Relaxed);
            self.bytes = bytes;
        }
    }
}

impl Drop for Held {
    fn drop(&mut self) {
        self.shrink_to(0);
    }
}
