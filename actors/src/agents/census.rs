//! How many turns there are, and how the others have ended.

use mountbus_protocol::{Ending, Reason};
use mountbus_runtime::Code;
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
pub struct Census {
    pub running: usize,
    /// On a card.
    pub waiting: usize,
    pub endings: Endings,
}

/// Since the process started.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Endings(pub Vec<(Reason, Option<Code>, u64)>);

impl Endings {
    pub(super) fn count(&mut self, Ending { reason, error }: &Ending) {
        let kind = (*reason, error.as_ref().map(|error| error.code));
        match self.0.iter_mut().find(|(reason, code, _)| (*reason, *code) == kind) {
            Some((.., count)) => *count += 1,
            None => self.0.push((kind.0, kind.1, 1)),
        }
    }
}
