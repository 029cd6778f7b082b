//! A conversation is what its frames and stored transcripts add up to. Nothing here does I/O or draws.

mod reply;

use std::{collections::BTreeMap, sync::Arc};

use mountbus_protocol::{
    Activity, Answer, Ending, Numbered, Reason, RequestId, SessionId, TurnId,
    agents::{Ack, Attachment},
    sessions::{Message, Session, Transcript, Unprompted},
};

pub use self::reply::{Part, Reply, ToolState, ToolUse};

#[derive(Default)]
pub struct Conversation {
    /// A new conversation has none until its first `$ack`.
    pub session_id: Option<SessionId>,
    pub session: Option<Session>,
    /// The model that the user named, and that the session keeps.
    pub model: Option<String>,
    /// The latest turns, without gaps. A prompt that is sent but not yet stored comes last.
    turns: Vec<Turn>,
    pending: Option<RequestId>,
    /// The request whose activity is being folded, and its turn.
    stream: Option<(RequestId, TurnId)>,
    editions: u64,
}

pub struct Turn {
    pub number: u32,
    /// Absent until the prompt is stored.
    pub id: Option<TurnId>,
    pub prompt: Question,
    /// Then the prompt is blank.
    pub unprompted: Option<Unprompted>,
    pub reply: Reply,
    /// While this stays the same, the reply's text has only grown, so what was drawn of it still holds.
    pub edition: u64,
}

#[derive(Clone, Debug, Default)]
pub struct Question {
    pub text: Arc<str>,
    pub attachments: Vec<Attachment>,
}

impl Conversation {
    pub fn of(session_id: Option<SessionId>) -> Self {
        Self { session_id, ..Self::default() }
    }

    pub fn turns(&self) -> &[Turn] {
        &self.turns
    }

    /// The turns that began with a prompt.
    pub fn asked(&self) -> impl DoubleEndedIterator<Item = &Turn> {
        self.turns.iter().filter(|turn| turn.unprompted.is_none())
    }

    pub fn running(&self) -> Option<&Turn> {
        self.turns.last().filter(|turn| turn.reply.done.is_none())
    }

    /// The id of the `$prompt` that has not been acknowledged.
    pub fn pending(&self) -> Option<&RequestId> {
        self.pending.as_ref()
    }

    pub fn sent(&mut self, id: RequestId, prompt: Question) {
        self.refused();
        self.pending = Some(id);
        let edition = self.next_edition();
        self.push_pending(Turn {
            number: 0,
            id: None,
            prompt,
            unprompted: None,
            reply: Reply::default(),
            edition,
        });
    }

    /// Takes back the pending prompt.
    pub fn refused(&mut self) -> Option<Question> {
        self.pending = None;
        self.pop_pending().map(|turn| turn.prompt)
    }

    /// Ends a turn that can no longer be followed.
    pub fn abandon(&mut self, id: &TurnId, ending: Ending) {
        if let Some(reply) = unfinished(&mut self.turns, id) {
            reply.add(Activity::Done(ending));
        }
    }

    /// Folds in an answer to a `$prompt` or a `$resume`.
    pub fn hear(&mut self, request: &RequestId, answer: Answer) {
        match answer {
            Answer::Ack(ack) => {
                if let Ok(ack) = serde_json::from_str(ack.get()) {
                    self.acknowledge(request, ack);
                }
            }
            Answer::Activity(Numbered { seq, activity }) => {
                // After a crash the server may have kept less than was seen, so an ending counts whatever its `seq`.
                if let Some((_, id)) = self.stream.as_ref().filter(|(followed, _)| followed == request)
                    && let Some(reply) = unfinished(&mut self.turns, id)
                    && (seq > reply.seq || matches!(activity, Activity::Done(_)))
                {
                    reply.seq = seq;
                    reply.add(activity);
                }
            }
            Answer::Reply(_) | Answer::Error(_) => {}
        }
    }

    fn acknowledge(&mut self, request: &RequestId, Ack { session_id, turn_id }: Ack) {
        if self.pending.take_if(|pending| pending == request).is_some()
            && let Some(turn) = self.pop_pending()
        {
            // The message has gone to another topic, and the conversation follows it.
            if self.session_id.as_ref() != Some(&session_id) {
                (self.turns, self.session, self.model) = Default::default();
            }
            self.merge(vec![Turn { number: turn_id.number, id: Some(turn_id.clone()), ..turn }]);
        }
        (self.session_id, self.stream) = (Some(session_id), Some((request.clone(), turn_id)));
    }

    /// Folds in any page of the stored transcript.
    pub fn read(&mut self, Transcript { session, model, messages, .. }: Transcript) {
        // It was asked for before the conversation moved to another topic.
        if self.session_id.as_ref().is_some_and(|own| *own != session.session_id) {
            return;
        }
        let mut stored = Vec::new();
        for turn in messages.chunk_by(|a, b| a.turn == b.turn) {
            let Some((answered, asked)) = turn.split_last() else { continue };
            // The pending prompt's own stream will deliver that turn, from its start.
            if self.pending.is_none() || turn[0].request_id != self.pending {
                stored.push(Turn::stored(asked.first(), answered, self.next_edition()));
            }
        }
        let pending = self.pop_pending();
        self.merge(stored);
        pending.into_iter().for_each(|turn| self.push_pending(turn));
        (self.session_id, self.session, self.model) =
            (Some(session.session_id.clone()), Some(session), model);
    }

    fn merge(&mut self, incoming: Vec<Turn>) {
        let mut turns: BTreeMap<_, _> = self.turns.drain(..).map(|turn| (turn.number, turn)).collect();
        for turn in incoming {
            match turns.get_mut(&turn.number) {
                Some(shown) if shown.outranks(&turn) => shown.reply.model = turn.reply.model,
                _ => drop(turns.insert(turn.number, turn)),
            }
        }
        self.turns.extend(turns.into_values());
        let gap = self.turns.windows(2).rposition(|pair| pair[0].number + 1 != pair[1].number);
        self.turns.drain(..gap.map_or(0, |before| before + 1));
    }

    fn pop_pending(&mut self) -> Option<Turn> {
        self.turns.pop_if(|turn| turn.id.is_none())
    }

    fn push_pending(&mut self, turn: Turn) {
        let number = self.turns.last().map_or(1, |last| last.number + 1);
        self.turns.push(Turn { number, ..turn });
    }

    fn next_edition(&mut self) -> u64 {
        self.editions += 1;
        self.editions
    }
}

fn unfinished<'a>(turns: &'a mut [Turn], id: &TurnId) -> Option<&'a mut Reply> {
    let turn = turns.iter_mut().rfind(|turn| turn.id.as_ref() == Some(id))?;
    Some(&mut turn.reply).filter(|reply| reply.done.is_none())
}

impl Turn {
    fn stored(asked: Option<&Message>, answered: &Message, edition: u64) -> Self {
        let prompt =
            asked.map(|asked| Question { text: asked.text.clone(), attachments: asked.attachments.clone() });
        Self {
            number: answered.turn,
            id: Some(answered.turn_id.clone()),
            prompt: prompt.unwrap_or_default(),
            unprompted: answered.unprompted,
            reply: answered.into(),
            edition,
        }
    }

    /// A reply on screen belongs to its stream until the store has all of it. But `interrupted` is the store's to
    /// confirm: a turn that waits on a card outlives the server that said so.
    fn outranks(&self, stored: &Self) -> bool {
        match &self.reply.done {
            Some(ending) => ending.reason != Reason::Interrupted,
            None => stored.reply.done.is_none(),
        }
    }
}
