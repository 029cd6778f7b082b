//! The embedding model, which is in memory only while it is in use, and for a while after.

use std::{
    path::Path,
    sync::{Arc, Weak},
    time::Duration,
};

use mountbus_engine::{Encoder, Error as Cause};
use mountbus_protocol::local::{EMBEDDING_MODEL, Embed};
use mountbus_runtime::{Code, Error, Result};
use tokio::sync::Mutex;
use tokio_util::task::AbortOnDropHandle;

use super::{Name, shelf::Shelf};
use crate::{off_thread, relevance::WIDTH};

#[derive(Default)]
pub struct Embedder {
    loaded: Mutex<Option<Loaded>>,
    /// The turns on the encoder's two threads. A call that is cancelled leaves the queue.
    foreground: Mutex<()>,
    background: Mutex<()>,
}

struct Loaded {
    encoder: Weak<Encoder>,
    _keeper: AbortOnDropHandle<()>,
}

impl Embedder {
    pub async fn embed(&self, shelf: Arc<Shelf>, wanted: Embed, keep_for: Duration) -> Result<Vec<Vec<f32>>> {
        let (encoder, Embed { texts, at_leisure }) = (self.encoder(shelf, keep_for).await?, wanted);
        let (queue, encode): (_, fn(&Encoder, &str) -> _) = match at_leisure {
            true => (&self.background, Encoder::encode_at_leisure),
            false => (&self.foreground, Encoder::encode),
        };
        let mut vectors = Vec::new();
        for text in texts {
            let (_turn, encoder) = (queue.lock().await, encoder.clone());
            vectors.push(off_thread(move || encode(&encoder, &text)).await.map_err(explain)?);
        }
        Ok(vectors)
    }

    pub async fn release(&self) {
        self.loaded.lock().await.take();
    }

    async fn encoder(&self, shelf: Arc<Shelf>, keep_for: Duration) -> Result<Arc<Encoder>> {
        let mut loaded = self.loaded.lock().await;
        let encoder = match loaded.as_ref().and_then(|loaded| loaded.encoder.upgrade()) {
            Some(encoder) => encoder,
            None => {
                let name = Name::parse(EMBEDDING_MODEL)?;
                Arc::new(off_thread(move || load(shelf.find(&name)?.path.as_ref()).map_err(explain)).await?)
            }
        };
        let kept = encoder.clone();
        let keeper = tokio::spawn(async move {
            tokio::time::sleep(keep_for).await;
            drop(kept);
        });
        *loaded = Some(Loaded { encoder: Arc::downgrade(&encoder), _keeper: AbortOnDropHandle::new(keeper) });
        Ok(encoder)
    }
}

pub fn load(folder: &Path) -> Result<Encoder, Cause> {
    let encoder = Encoder::load(folder)?;
    match encoder.width() {
        WIDTH => Ok(encoder),
        width => Err(Cause::Unsupported(format!("its vectors have {width} numbers, and not {WIDTH}"))),
    }
}

fn explain(cause: Cause) -> Error {
    let advice = "`mountbus memory setup` fetches a sound copy";
    Error::new(Code::ProviderFailed, format_args!("{EMBEDDING_MODEL} {cause}; {advice}"))
}
