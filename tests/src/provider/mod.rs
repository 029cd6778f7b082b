//! A server of every wire format on loopback, which plays scripts and is as strict as the hosted ones.

mod connection;
mod formats;
mod rules;
mod schemas;
mod script;
mod split;

use std::{collections::VecDeque, sync::Arc};

use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::{net::TcpListener, sync::watch, task::JoinSet};

pub use self::formats::{Format, Reply};
pub use self::script::{Script, event, token};
pub use self::split::however_split;
use crate::soon;

/// It has one model, `small`. With no script left, it answers `re: ` and the prompt's last line.
pub struct Provider {
    /// Ends in `/v1`.
    pub url: String,
    shared: Arc<Shared>,
    _listening: JoinSet<()>,
}

#[derive(Clone, Debug)]
pub struct Received {
    /// The method and the path.
    pub line: String,
    pub authorization: Option<String>,
    /// From the header in which the request's format carries it.
    pub key: Option<String>,
    pub body: Value,
    end: Option<End>,
}

/// How a response ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum End {
    Finished,
    ClosedByClient,
    /// The script dropped the connection.
    Disconnected,
}

#[derive(Default)]
struct Shared {
    plan: Mutex<Plan>,
    received: watch::Sender<Vec<Received>>,
}

#[derive(Default)]
struct Plan {
    scripts: VecDeque<Script>,
    improvise: Option<fn(&str) -> Script>,
    key: Option<String>,
    refuse_unknown_fields: bool,
    /// The most tokens that it takes, and whether its refusal says so.
    context: Option<(usize, bool)>,
    /// The responses so far that held a signature.
    sent: Vec<u8>,
}

impl Provider {
    pub async fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.expect("a free port");
        let url = format!("http://{}/v1", listener.local_addr().expect("it is bound"));
        let (shared, mut listening) = (Arc::<Shared>::default(), JoinSet::new());
        let served = shared.clone();
        listening.spawn(async move {
            let mut connections = JoinSet::new();
            while let Ok((connection, _)) = listener.accept().await {
                connections.spawn(connection::serve(connection, served.clone()));
            }
        });
        Self { url, shared, _listening: listening }
    }

    /// TOML that names it `mock`, and makes its model the default.
    pub fn settings(&self) -> String {
        format!("default_model = \"mock/small\"\nproviders.mock.base_url = {:?}\n", self.url)
    }

    /// Queues the response to a request that passes the rules.
    pub fn will(&self, script: Script) -> &Self {
        self.shared.plan.lock().scripts.push_back(script);
        self
    }

    /// What to play, given the prompt's last line, when nothing is queued.
    pub fn improvise(&self, script: fn(&str) -> Script) {
        self.shared.plan.lock().improvise = Some(script);
    }

    pub fn require_key(&self, key: &str) {
        self.shared.plan.lock().key = Some(key.into());
    }

    pub fn refuse_unknown_fields(&self) {
        self.shared.plan.lock().refuse_unknown_fields = true;
    }

    /// It counts a token for every two bytes of text, which is denser than mountbus supposes.
    pub fn limit_context(&self, tokens: usize, says_so: bool) {
        self.shared.plan.lock().context = Some((tokens, says_so));
    }

    /// Drops the bodies of the requests so far, of which a long run would keep gigabytes.
    pub fn forget_bodies(&self) {
        self.shared.received.send_modify(|all| all.iter_mut().for_each(|request| request.body = Value::Null));
        self.shared.plan.lock().sent.clear();
    }

    pub fn requests(&self) -> Vec<Received> {
        self.shared.received.borrow().clone()
    }

    pub fn last(&self) -> Received {
        self.shared.received.borrow().last().expect("the provider has been asked").clone()
    }

    /// Waits for the response to the request at `place`, from 0, to end.
    pub async fn end_of(&self, place: usize) -> End {
        let end = |received: &Vec<Received>| received.get(place)?.end;
        let mut received = self.shared.received.subscribe();
        let ended = soon("a response to end", received.wait_for(|received| end(received).is_some())).await;
        end(&ended.expect("the sender is ours")).expect("it has ended")
    }
}

impl Shared {
    /// Records the request, and returns its place and its response.
    fn receive(&self, request: Received) -> (usize, Script) {
        let (mut plan, mut place) = (self.plan.lock(), 0);
        let script = plan.respond(&request);
        plan.sent.extend(script.signed_body());
        self.received.send_modify(|received| {
            place = received.len();
            received.push(request);
        });
        (place, script)
    }
}

impl Plan {
    fn check(&self, format: Format, body: &Value) -> Result<(), String> {
        rules::check(&format.as_chat_completion(body)?, self.refuse_unknown_fields)?;
        rules::check_signatures(body, &String::from_utf8_lossy(&self.sent))
    }

    fn respond(&mut self, request: &Received) -> Script {
        if self.key.is_some() && self.key != request.key {
            // Some providers repeat the key.
            return Script::error(
                401,
                &format!("Incorrect API key provided: {}", request.key.as_deref().unwrap_or_default()),
            );
        }
        let model = |name: &str, method: &str| json!({"name": name, "supportedGenerationMethods": [method]});
        match (&*request.line, request.format()) {
            ("GET /v1/models" | "GET /v1/models?limit=1000", _) => {
                Script::json(200, &json!({"data": [{"id": "small"}]}))
            }
            ("GET /v1/models?pageSize=1000", _) => Script::json(
                200,
                &json!({"models": [model("models/small", "generateContent"), model("models/vectors", "embedContent")]}),
            ),
            (_, None) => Script::error(404, "no such path"),
            _ if let Some((limit, says_so)) = self.context
                && request.tokens() > limit =>
            {
                let figures =
                    format!("maximum context length is {limit} tokens; you sent {}", request.tokens());
                Script::error(400, if says_so { &figures } else { "context_length_exceeded" })
            }
            (_, Some(format)) => match self.check(format, &request.body) {
                Err(complaint) => Script::error(400, &complaint),
                Ok(()) => {
                    self.scripts.pop_front().unwrap_or_else(|| self.improvised(request)).in_format(format)
                }
            },
        }
    }

    fn improvised(&self, request: &Received) -> Script {
        let prompt = request.prompt();
        let line = prompt.lines().last().unwrap_or_default();
        match self.improvise {
            Some(improvise) => improvise(line),
            None if request.format() == Some(Format::ChatCompletions) => Script::says(&format!("re: {line}")),
            None => Script::replies(Reply::new("", &format!("re: {line}"), &[])),
        }
    }
}

impl Received {
    pub fn format(&self) -> Option<Format> {
        Format::of(&self.line)
    }

    /// In the shape of Chat Completions, whatever the format.
    pub fn messages(&self) -> Vec<Value> {
        let mut chat = self
            .format()
            .expect("a request for a completion")
            .as_chat_completion(&self.body)
            .expect("a valid request");
        serde_json::from_value(chat["messages"].take()).expect("a list")
    }

    /// The messages after the system prompt, as lines: `user: one`.
    pub fn dialogue(&self) -> Vec<String> {
        let spoken = self.messages().into_iter().filter(|message| message["role"] != "system");
        spoken.map(|message| format!("{}: {}", text(&message["role"]), text(&message["content"]))).collect()
    }

    pub fn tokens(&self) -> usize {
        self.messages().iter().map(|message| text(&message["content"]).len() / 2 + 4).sum()
    }

    pub fn system_prompt(&self) -> String {
        text(&self.messages()[0]["content"])
    }

    /// The text of the last message.
    pub fn prompt(&self) -> String {
        text(&self.messages().last().expect("a message")["content"])
    }

    /// The `snapshotTree` that came with the prompt.
    #[track_caller]
    pub fn snapshot(&self) -> Value {
        let prompt = self.prompt();
        let tree = prompt.strip_prefix("<snapshot>").and_then(|rest| rest.split_once("</snapshot>"));
        serde_json::from_str(tree.unwrap_or_else(|| panic!("no snapshot in {prompt}")).0).expect("JSON")
    }
}

/// A string, or the text of a list of parts.
fn text(content: &Value) -> String {
    match content {
        Value::Array(parts) => parts.iter().map(|part| text(&part["text"])).collect(),
        _ => content.as_str().unwrap_or_default().into(),
    }
}
