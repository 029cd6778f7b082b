//! What a request can do without, when a provider refuses it for that.

use std::sync::Arc;

use mountbus_protocol::{inference::Role, tools::Tool};

use super::{Request, history, schema};
use crate::config::Thinking;

#[derive(Clone, PartialEq)]
pub enum Concession {
    Field(&'static str),
    /// The model can call none.
    Tools,
    Tool(Arc<Tool>),
    /// All but the plainest keywords of the tools' schemas.
    SchemaDetail,
    /// One of the tools on offer is refused, and the provider does not say which.
    TheseTools,
    CallIds,
    /// The provider takes a call only with the reasoning behind it.
    UnreasonedCalls,
    /// The provider binds reasoning to the exact messages before it, and those of earlier turns have changed.
    ReasoningOfEarlierTurns,
    Reasoning,
    WayToThink {
        level: Thinking,
        place: usize,
        is_last: bool,
    },
    /// The model takes tools only when it is told not to think.
    ThinkingWithTools,
    TokensBeyond(u32),
    Images,
}

impl Concession {
    /// Whether it would be demanded of the next request too.
    pub fn lasts(&self) -> bool {
        !matches!(self, Self::TheseTools | Self::Reasoning | Self::Images)
    }

    /// What the person should know is left out.
    pub fn loss(&self) -> Option<String> {
        match self {
            Self::Tools | Self::TheseTools => Some("tools".into()),
            Self::Tool(tool) => Some(format!("the tool {}", tool.name)),
            Self::SchemaDetail => Some("the details of its tools' schemas".into()),
            Self::Reasoning => Some("its earlier reasoning".into()),
            Self::WayToThink { level, is_last: true, .. } if *level != Thinking::Auto => {
                Some("the `thinking` setting".into())
            }
            Self::ThinkingWithTools => Some("thinking".into()),
            Self::Images => Some("the images".into()),
            _ => None,
        }
    }
}

impl Request {
    pub fn concede(&mut self, concession: Concession) {
        let Self { tools, messages, .. } = self;
        match &concession {
            Concession::Field(_) | Concession::WayToThink { .. } | Concession::UnreasonedCalls => {}
            Concession::Tools | Concession::TheseTools => tools.clear(),
            Concession::Tool(refused) => tools.retain(|tool| tool.given != *refused),
            Concession::SchemaDetail => {
                tools.iter_mut().for_each(|tool| schema::strip(&mut tool.fitted.parameters))
            }
            Concession::CallIds => history::renumber_calls(messages, |_| false),
            Concession::ReasoningOfEarlierTurns => {
                let earlier = messages.iter_mut().rev().skip_while(|message| message.role != Role::User);
                earlier.for_each(|message| message.reasoning = None);
            }
            Concession::Reasoning => messages.iter_mut().for_each(|message| message.reasoning = None),
            Concession::ThinkingWithTools if tools.is_empty() => {}
            Concession::ThinkingWithTools => self.thinking = Thinking::Off,
            Concession::TokensBeyond(limit) => self.max_tokens = self.max_tokens.map(|most| most.min(*limit)),
            Concession::Images => messages.iter_mut().for_each(|message| message.images.clear()),
        }
        self.conceded.push(concession);
        if self.tools.is_empty() {
            history::put_calls_in_words(&mut self.messages, |_| true);
        } else if self.conceded.contains(&Concession::UnreasonedCalls) {
            history::put_calls_in_words(&mut self.messages, |step| step.reasoning.is_none());
        }
    }
}
