//! A program's request for permission ends its step with a call of an op here. So it meets the same policy, card and
//! audit log as any tool, and the next step gives the program the answer.

use std::sync::Arc;

use mountbus_protocol::tools::ToolCall;
use mountbus_runtime::{Bus, Code, Error, Mount, Result, actor};
use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use slab::Slab;

/// What a program wants to do, in its own words.
#[derive(Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Request {
    pub title: String,
    #[serde(default, skip_serializing_if = "Value::is_null")]
    pub input: Value,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub details: Vec<Value>,
    pub id: String,
}

#[derive(Clone, Default)]
pub struct Requests(Arc<Mutex<Slab<Waiting>>>);

struct Waiting {
    op: &'static str,
    request: Request,
    is_allowed: bool,
}

pub struct Pending {
    requests: Requests,
    key: usize,
}

impl Requests {
    pub fn add(&self, name: &str, op: &'static str, request: Request) -> Result<(Pending, ToolCall)> {
        let call = ToolCall::new("", "permission", &serde_json::to_string(&request).map_err(Error::failed)?);
        let call = ToolCall { mount: Some(mount_of(name)?), op: Some(op.into()), by_provider: true, ..call };
        Ok((
            Pending {
                requests: self.clone(),
                key: self.0.lock().insert(Waiting { op, request, is_allowed: false }),
            },
            call,
        ))
    }

    fn allow(&self, op: &str, request: &Request) -> Result<&'static str> {
        match self
            .0
            .lock()
            .iter_mut()
            .find(|(_, waiting)| waiting.op == op && waiting.request.id == request.id)
        {
            Some((_, waiting)) if waiting.request == *request => {
                waiting.is_allowed = true;
                Ok("Allowed.")
            }
            Some(_) => {
                Err(Error::new(Code::Denied, "a program's request cannot be edited, so it was denied"))
            }
            None => Err(Error::failed("the process that asked has ended, so this was not done")),
        }
    }
}

impl Pending {
    pub fn is_allowed(&self) -> bool {
        self.requests.0.lock()[self.key].is_allowed
    }
}

impl Drop for Pending {
    fn drop(&mut self) {
        self.requests.0.lock().remove(self.key);
    }
}

pub fn mount_of(name: &str) -> Result<Mount> {
    Mount::parse(&format!("programs.{name}"))
}

pub async fn mount(bus: &Bus, name: &str, requests: &Requests) -> Result<()> {
    let requests = requests.clone();
    match bus.mount(&mount_of(name)?, move || AgentProgram(requests.clone())).system().await {
        Err(error) if error.code != Code::AlreadyMounted => Err(error),
        _ => Ok(()),
    }
}

struct AgentProgram(Requests);

/// An agent program. Each op allows one thing that it has asked to do.
#[actor]
impl AgentProgram {
    /// Lets it read or search files.
    #[op(write)]
    fn read(&self, request: Request) -> Result<&'static str> {
        self.0.allow("read", &request)
    }

    /// Lets it fetch from the network.
    #[op(write)]
    fn fetch(&self, request: Request) -> Result<&'static str> {
        self.0.allow("fetch", &request)
    }

    /// Lets it change, move or delete files.
    #[op(dangerous)]
    fn edit(&self, request: Request) -> Result<&'static str> {
        self.0.allow("edit", &request)
    }

    /// Lets it run a command, or use any other tool.
    #[op(dangerous)]
    fn run(&self, request: Request) -> Result<&'static str> {
        self.0.allow("run", &request)
    }
}
