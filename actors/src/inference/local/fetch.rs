//! Gets one file, going on from whatever is on disk.

use std::{path::PathBuf, time::Duration};

use async_stream::try_stream;
use futures::Stream;
use mountbus_runtime::{Code, Error, Result};
use reqwest::{Response, StatusCode};
use tokio::time::{Instant, sleep};

use super::{
    hub::{Hub, HubFile},
    part::{PIECE_BYTES, Part},
};

/// In a row, with nothing gained.
const MAX_ATTEMPTS: u32 = 4;
const FIRST_PAUSE: Duration = Duration::from_millis(250);
/// On a slow line, what has come is written at least this often.
const MAX_GATHERING: Duration = Duration::from_millis(100);

/// Yields how many of its bytes are in hand. If it ends well, the file's `.part` is sound, or else it has none and
/// the file in place is.
pub fn fetch(
    hub: &Hub,
    repository: &str,
    file: &HubFile,
    folder: PathBuf,
) -> impl Stream<Item = Result<u64>> {
    try_stream! {
        let (in_place, mut part) = (folder.join(&file.path), None);
        let candidates = Some(in_place.clone()).filter(|path| path.exists()).into_iter().chain([Part::path(&folder, file)]);
        for path in candidates {
            let mut candidate = Part::open(path, file).await?;
            let mut before = None;
            while before.replace(candidate.length) != Some(candidate.length) {
                yield candidate.length.min(file.size);
                candidate = candidate.then(Part::recall).await?;
            }
            if candidate.path == in_place && candidate.is(file) {
                _ = std::fs::remove_file(Part::path(&folder, file));
                return;
            }
            part = Some(candidate);
        }

        let (mut part, mut attempts) = (part.expect("the last candidate"), 0);
        while part.length < file.size {
            let had = part.length;
            let outcome = match hub.open(repository, file, had).await {
                Err(error) => Err(error),
                Ok(mut response) => {
                    let mut repeated = if response.status() == StatusCode::PARTIAL_CONTENT { 0 } else { had };
                    loop {
                        let mut piece = Vec::new();
                        let outcome = gather(hub, &mut response, &mut piece).await;
                        repeated -= piece.drain(..repeated.min(piece.len() as u64) as usize).len() as u64;
                        piece.truncate((file.size - part.length).try_into().unwrap_or(usize::MAX));
                        part = part.then(move |part| part.append(&piece)).await?;
                        yield part.length;
                        if outcome.is_err() || part.length == file.size {
                            break outcome;
                        }
                    }
                }
            };
            attempts = if part.length > had { 0 } else { attempts + 1 };
            match outcome {
                Err(error) if !error.retryable || attempts == MAX_ATTEMPTS => Err(error)?,
                _ if attempts > 0 => sleep(FIRST_PAUSE * 2u32.pow(attempts - 1)).await,
                _ => {}
            }
        }
        let is_sound = part.is(file);
        part.then(move |part| if is_sound { part.sync() } else { std::fs::remove_file(&part.path) }).await?;
        if !is_sound {
            let digest = if file.is_large() { "SHA-256" } else { "SHA-1" };
            let message = format!("{} does not have the {digest} that the hub lists, so it was deleted; pull again", file.path);
            Err(Error::new(Code::ProviderFailed, message).retryable())?;
        }
    }
}

/// The end of the answer is an error too, which matters only if the file is not whole.
async fn gather(hub: &Hub, response: &mut Response, piece: &mut Vec<u8>) -> Result<()> {
    let until = Instant::now() + MAX_GATHERING;
    while piece.len() < PIECE_BYTES {
        let next = hub.patiently(response.chunk());
        let chunk = match piece.is_empty() {
            true => next.await,
            false => match tokio::time::timeout_at(until, next).await {
                Ok(chunk) => chunk,
                Err(_) => break,
            },
        };
        piece.extend_from_slice(&chunk?.ok_or_else(|| hub.lost("the file stopped short"))?);
    }
    Ok(())
}
