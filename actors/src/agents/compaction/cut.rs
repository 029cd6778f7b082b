//! Where the summary ends and the verbatim part begins: between turns, or between the running turn's steps. So a call
//! is never parted from its result, and the message in hand always stays.

use std::sync::Arc;

use mountbus_protocol::inference::{Message, Role};

use super::summarise::{summary_bytes, summary_tokens};
use crate::{
    agents::{
        history::user_message,
        recollection::after_evidence,
        work::{Recent, Step, Work},
    },
    inference::estimated_tokens,
};

/// How much of the message in hand the summariser is shown, to make sense of its steps.
const TASK_BYTES: usize = 2000;

pub struct Cut {
    pub turns: u32,
    pub steps: u32,
    pub earlier_summary: Option<Arc<str>>,
    /// What lies between that summary and the cut.
    pub messages: Vec<Message>,
}

impl Cut {
    pub fn choose(work: &Work, step: &Step, room: u64) -> Option<Self> {
        let Recent { summary, history, own, summarised_steps } = work.recent();
        // A message from the background, or one that was moved away, is sent to no model.
        let history: Vec<_> = history
            .iter()
            .filter(|turn| !(turn.text.is_empty() && turn.attachments.is_empty() && turn.reply.is_empty()))
            .collect();
        let turns = history.iter().map(|turn| {
            [user_message(&turn.text, &turn.attachments)].into_iter().chain(turn.reply.clone()).collect()
        });
        let steps = own.chunk_by(|_, next| next.role == Role::Tool).map(<[_]>::to_vec);
        let blocks: Vec<Vec<Message>> = turns.chain(steps).collect();
        let sizes: Vec<_> = blocks.iter().map(|block| estimated_tokens(block, &[])).collect();

        let earlier_summary = summary.map(|summary| summary.text);
        let replaced = earlier_summary
            .iter()
            .map(|text| estimated_tokens(&[Message::new(Role::User, text.clone())], &[]));
        let staying = step.tokens.saturating_sub(sizes.iter().copied().chain(replaced).sum());
        // Well under the threshold, or the next turn would need another summary. The very latest may take more.
        let target = room * u64::from(step.toolbox.settings().chat.compact_at) / 100 * 2 / 3;
        let mut filled = staying + summary_tokens(room);
        let fits = |&(place, size): &(usize, &u64)| {
            filled += size;
            filled <= if place == 0 { room * 9 / 10 } else { target }
        };
        let covered = blocks.len() - sizes.iter().rev().enumerate().take_while(fits).count();
        // One that was written for a larger context has to be shortened, even if all that follows it fits.
        let is_outgrown = earlier_summary.as_ref().is_some_and(|text| text.len() > summary_bytes(room));
        // No summary could make room for a message that is itself too long.
        if (covered == 0 && !is_outgrown) || staying * 3 > room * 4 {
            return None;
        }

        let own_steps = covered.saturating_sub(history.len());
        let mut blocks = blocks;
        blocks.truncate(covered);
        if own_steps > 0 {
            // The user's words come last. What was recalled must not outlive its deletion in a summary.
            let text = after_evidence(&work.prompt.text);
            let task = &text[text.floor_char_boundary(text.len().saturating_sub(TASK_BYTES))..];
            blocks.insert(history.len(), vec![Message::new(Role::User, task)]);
        }
        Some(Self {
            turns: history.get(covered).map_or(work.calls.id.number, |first_kept| first_kept.turn) - 1,
            steps: summarised_steps + own_steps as u32,
            earlier_summary,
            messages: blocks.concat(),
        })
    }
}
