use mountbus_protocol::{
    Activity, Code, Ending, Summary, Usage,
    approvals::{Card, Decision},
    memory::{self, NoteId, Proposal, Recalled},
    sessions::Message,
    tools::{Flaw, ToolCall, ToolResult},
    topics::Routed,
};

#[derive(Debug, Default)]
pub struct Reply {
    pub parts: Vec<Part>,
    /// The last activity that it holds.
    pub seq: u64,
    pub model: Option<String>,
    /// Of all its steps.
    pub usage: Option<Usage>,
    pub done: Option<Ending>,
    /// What the turn says that it is waiting for, until its next activity.
    pub status: Option<String>,
    pub routed: Option<Routed>,
    pub recalled: Option<Recalled>,
}

#[derive(Debug)]
pub enum Part {
    Thinking(String),
    Text(String),
    Notice(String),
    Summary(Summary),
    Tool(Box<ToolUse>),
}

#[derive(Debug)]
pub struct ToolUse {
    pub call: ToolCall,
    pub card: Option<Card>,
    pub decision: Option<Decision>,
    pub result: Option<ToolResult>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ToolState {
    /// On its card, or on an earlier call.
    Waiting,
    Running,
    Done,
    Failed,
    Denied,
    CutOff,
}

impl std::fmt::Display for ToolState {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::Waiting => "waiting",
            Self::Running => "running",
            Self::Done => "done",
            Self::Failed => "failed",
            Self::Denied => "denied",
            Self::CutOff => "cut off",
        })
    }
}

impl ToolUse {
    pub fn open_card(&self) -> Option<&Card> {
        self.card.as_ref().filter(|_| self.decision.is_none() && self.result.is_none())
    }
}

impl Reply {
    pub(super) fn add(&mut self, activity: Activity) {
        self.status = None;
        match (activity, self.parts.last_mut()) {
            (Activity::Token { text }, Some(Part::Text(so_far)))
            | (Activity::Thinking { text }, Some(Part::Thinking(so_far))) => so_far.push_str(&text),
            (Activity::Token { text } | Activity::Thinking { text }, _) if text.is_empty() => {}
            (Activity::Token { text }, _) => self.parts.push(Part::Text(text)),
            (Activity::Thinking { text }, _) => self.parts.push(Part::Thinking(text)),
            (Activity::Notice { text, passing: true }, _) => self.status = Some(text),
            (Activity::Notice { text, .. }, _) => self.parts.push(Part::Notice(text)),
            (Activity::Summary(summary), _) => self.parts.push(Part::Summary(summary)),
            (Activity::ToolCall(call), _) => {
                let tool = ToolUse { call: *call, card: None, decision: None, result: None };
                self.parts.push(Part::Tool(Box::new(tool)));
            }
            (Activity::Approval(card), _) => {
                if let Some(tool) = self.unanswered(|tool| tool.call.call_id == card.call_id) {
                    (tool.card, tool.decision) = (Some(*card), None);
                }
            }
            (Activity::Decision(answer), _) => {
                let is_settled = |card: &Card| card.approval_id == answer.approval_id;
                if let Some(tool) = self.unanswered(|tool| tool.card.as_ref().is_some_and(is_settled)) {
                    tool.decision = Some(answer.decision);
                    if let Some(edited) = answer.arguments {
                        tool.call.arguments = edited;
                    }
                }
            }
            (Activity::ToolResult(result), _) => {
                if let Some(tool) = self.unanswered(|tool| tool.call.call_id == result.call_id) {
                    tool.result = Some(*result);
                }
            }
            (Activity::Usage(step), _) => self.usage = Some(self.usage.unwrap_or_default() + step),
            (Activity::Routed(routed), _) => self.routed = Some(*routed),
            (Activity::Recalled(recalled), _) => self.recalled = Some(*recalled),
            (Activity::Done(ending), _) => self.done = Some(ending),
            _ => {}
        }
    }

    fn unanswered(&mut self, is_meant: impl Fn(&ToolUse) -> bool) -> Option<&mut ToolUse> {
        self.parts.iter_mut().find_map(|part| match part {
            Part::Tool(tool) if tool.result.is_none() && is_meant(tool) => Some(&mut **tool),
            _ => None,
        })
    }

    pub fn tools(&self) -> impl Iterator<Item = &ToolUse> {
        self.parts.iter().filter_map(|part| if let Part::Tool(tool) = part { Some(&**tool) } else { None })
    }

    pub fn state_of(&self, tool: &ToolUse) -> ToolState {
        let Some(result) = &tool.result else {
            let is_next = self
                .tools()
                .find(|other| other.result.is_none())
                .is_some_and(|next| std::ptr::eq(next, tool));
            return match tool.open_card() {
                _ if self.done.is_some() => ToolState::CutOff,
                None if is_next => ToolState::Running,
                _ => ToolState::Waiting,
            };
        };
        match result.error.as_ref().map(|error| error.code) {
            None => ToolState::Done,
            Some(Code::Denied) => ToolState::Denied,
            Some(code) if code == Code::Cancelled || tool.call.flaw == Some(Flaw::CutOff) => {
                ToolState::CutOff
            }
            Some(_) => ToolState::Failed,
        }
    }

    /// The first card that waits for a person.
    pub fn open_card(&self) -> Option<&Card> {
        self.tools().find_map(ToolUse::open_card).filter(|_| self.done.is_none())
    }

    /// The notes that the model has proposed, each with the id to save it under.
    pub fn proposals(&self) -> Vec<(NoteId, String)> {
        let proposal = |ToolUse { call, result, .. }: &ToolUse| {
            (call.mount.as_deref()? == memory::MOUNT && call.op.as_deref()? == memory::PROPOSE.name)
                .then_some(())?;
            let Proposal { note_id, .. } = serde_json::from_str(&result.as_ref()?.output).ok()?;
            // Among many tools, it is called by way of `call_tool`.
            let arguments = call.arguments.get("arguments").unwrap_or(&call.arguments);
            Some((note_id, arguments["text"].as_str()?.to_owned()))
        };
        self.tools().filter_map(proposal).collect()
    }

    /// The answer, without thinking, notices or tools.
    pub fn text(&self) -> String {
        let texts = self
            .parts
            .iter()
            .filter_map(|part| if let Part::Text(text) = part { Some(&**text) } else { None });
        texts.collect::<Vec<_>>().join("\n\n")
    }
}

impl From<&Message> for Reply {
    fn from(stored: &Message) -> Self {
        let mut reply = Self::default();
        if !stored.activity.iter().any(|activity| matches!(activity, Activity::Notice { .. })) {
            stored.notices.iter().for_each(|notice| reply.add(Activity::notice(notice)));
        }
        if stored.activity.is_empty() {
            reply.add(Activity::Thinking { text: stored.thinking.clone() });
            reply.add(Activity::Token { text: stored.text.to_string() });
        }
        stored.activity.iter().for_each(|activity| reply.add(activity.clone()));
        Self {
            parts: reply.parts,
            seq: stored.seq.unwrap_or_default(),
            model: stored.model.clone(),
            usage: stored.usage,
            done: stored.done.clone(),
            status: None,
            routed: stored.routed.clone(),
            recalled: stored.recalled.clone(),
        }
    }
}
