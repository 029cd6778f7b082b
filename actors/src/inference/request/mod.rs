//! A completion, made fit for one model of one provider.

mod blame;
mod concession;
mod history;
mod schema;

use std::sync::Arc;

use mountbus_protocol::{
    SessionId,
    inference::{Completion, Message},
    tools::Tool,
};
use serde_json::Value;

pub use self::concession::Concession;
use super::{Endpoint, wire::Format};
use crate::config::Thinking;

pub struct Request {
    pub format: &'static Format,
    /// The name of the provider's preset, or nothing.
    pub vendor: &'static str,
    /// Without the provider's name.
    pub model: String,
    pub messages: Vec<Message>,
    pub thinking: Thinking,
    pub max_tokens: Option<u32>,
    pub conceded: Vec<Concession>,
    tools: Vec<OfferedTool>,
    no_more_calls: bool,
    session_id: Option<SessionId>,
}

struct OfferedTool {
    given: Arc<Tool>,
    fitted: Tool,
}

impl Request {
    pub fn new(endpoint: &Endpoint, model: String, completion: Completion) -> Self {
        let Completion { mut messages, tools, no_more_calls, max_output_tokens, session_id, .. } = completion;
        let format = endpoint.format();
        history::keep_own_reasoning(&mut messages, &endpoint.name, &model);
        history::mend_calls(&mut messages, format.id_punctuation);
        if tools.is_empty() {
            history::put_calls_in_words(&mut messages, |_| true);
        }
        let offer = |given: Arc<Tool>| {
            let (name, description) = (given.name.clone(), given.description.clone());
            OfferedTool {
                fitted: Tool { name, description, parameters: schema::fit(&given.parameters) },
                given,
            }
        };
        let mut request = Self {
            format,
            vendor: endpoint.preset().map_or("", |preset| preset.name),
            model,
            messages,
            thinking: endpoint.provider.thinking,
            max_tokens: max_output_tokens.or(format.default_max_tokens),
            conceded: Vec::new(),
            tools: tools.into_iter().map(offer).collect(),
            no_more_calls,
            session_id,
        };
        endpoint.concessions(&request.model).into_iter().for_each(|known| request.concede(known));
        request
    }

    pub fn tools(&self) -> impl Iterator<Item = &Tool> {
        self.tools.iter().map(|tool| &tool.fitted)
    }

    /// Whether this optional field has not been refused.
    pub fn may_send(&self, field: &'static str) -> bool {
        !self.conceded.contains(&Concession::Field(field))
    }

    pub fn forbids_calls(&self) -> bool {
        self.no_more_calls && !self.tools.is_empty() && self.may_send("tool_choice")
    }

    /// It leads a session's requests to the machine that has cached them.
    pub fn cache_key(&self) -> Option<String> {
        self.session_id.as_ref().filter(|_| self.may_send("prompt_cache_key")).map(ToString::to_string)
    }

    /// The best that has not been refused.
    pub fn way_to_think(&self) -> Option<Value> {
        (self.format.ways_to_think)(self).into_iter().nth(self.refused_ways_to_think())
    }

    fn refused_ways_to_think(&self) -> usize {
        let is_of_this_level = |known: &&Concession| matches!(known, Concession::WayToThink { level, .. } if *level == self.thinking);
        self.conceded.iter().filter(is_of_this_level).count()
    }
}
