//! A completion, made fit for one model of one provider.

mod concession;
mod history;
mod schema;

use std::sync::Arc;

use mountbus_protocol::{
    inference::{Completion, Message},
    tools::Tool,
};

pub use self::concession::Concession;
use super::Endpoint;

pub struct Request {
    /// Without the provider's name.
    pub model: String,
    pub messages: Vec<Message>,
    pub tools: Vec<OfferedTool>,
    no_more_calls: bool,
    pub conceded: Vec<Concession>,
}

pub struct OfferedTool {
    given: Arc<Tool>,
    pub fitted: Tool,
}

impl Request {
    pub fn new(endpoint: &Endpoint, model: String, completion: Completion) -> Self {
        let Completion { mut messages, tools, no_more_calls, .. } = completion;
        history::keep_own_reasoning(&mut messages, &endpoint.name, &model);
        if tools.is_empty() {
            history::put_calls_in_words(&mut messages, |_| true);
        }
        history::mend_calls(&mut messages, endpoint.format().id_punctuation);
        let offer = |given: Arc<Tool>| {
            let (name, description) = (given.name.clone(), given.description.clone());
            OfferedTool {
                fitted: Tool { name, description, parameters: schema::fit(&given.parameters) },
                given,
            }
        };
        let tools = tools.into_iter().map(offer).collect();
        let mut request = Self { model, messages, tools, no_more_calls, conceded: Vec::new() };
        endpoint.concessions(&request.model).into_iter().for_each(|known| request.concede(known));
        request
    }

    /// Whether this optional field has not been refused.
    pub fn may_send(&self, field: &'static str) -> bool {
        !self.conceded.contains(&Concession::Field(field))
    }

    pub fn forbids_calls(&self) -> bool {
        self.no_more_calls && !self.tools.is_empty() && self.may_send("tool_choice")
    }
}
