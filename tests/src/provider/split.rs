//! Where a stream is cut must make no difference.

use std::fmt::Debug;

use super::Script;

/// Has `play` take the body whole, one byte a write, and cut in two at every byte. Returns the one result.
pub async fn however_split<T: Debug + PartialEq>(body: &str, play: impl AsyncFn(Script) -> T) -> T {
    let bytes = body.as_bytes();
    let run = async |writes: Vec<&[u8]>| play(writes.into_iter().fold(Script::stream(), Script::write)).await;
    let whole = run(vec![bytes]).await;
    assert_eq!(run(bytes.chunks(1).collect()).await, whole, "one byte a write");
    for cut in 1..bytes.len() {
        assert_eq!(run(vec![&bytes[..cut], &bytes[cut..]]).await, whole, "cut at byte {cut}");
    }
    whole
}
