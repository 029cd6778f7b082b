//! Where the summary ends and the verbatim part begins: between turns, or between the running turn's steps. So a call
//! is never parted from its result, and the message in hand always stays.

use std::sync::Arc;

use mountbus_protocol::inference::{Message, Role};

use super::summarise::summary_tokens;
use crate::{
    agents::{
        history::user_message,
        work::{Recent, Step, Work},
    },
    inference::estimated_tokens,
};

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
        // No summary could make room for a message that is itself too long.
        if covered == 0 || staying * 3 > room * 4 {
            return None;
        }

        let own_steps = covered.saturating_sub(history.len());
        let mut blocks = blocks;
        blocks.truncate(covered);
        if own_steps > 0 {
            blocks
                .insert(history.len(), vec![Message::new(Role::User, format!("{:.2000}", work.prompt.text))]);
        }
        Some(Self {
            turns: history.get(covered).map_or(work.calls.id.number, |first_kept| first_kept.turn) - 1,
            steps: summarised_steps + own_steps as u32,
            earlier_summary,
            messages: blocks.concat(),
        })
    }
}
