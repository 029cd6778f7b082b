mod choice;
mod correction;
pub mod ops;
mod reports;
mod route;

use mountbus_protocol::{
    agents::Ack,
    projects::folded,
    sessions::{self, Hit, Hits, Message, Session, Transcript},
    topics::{self, Fetch, Fetched, Found, List, MOUNT, Move, Past, Said, Search},
};
use mountbus_runtime::{Bus, Call, Caller, Code, Error, Result, actor};
use serde_json::{Value, json};
use tokio::sync::Mutex;

use self::ops::{Route, Routing};
use crate::{config::settings_in_force, session_state::ops::read_turns};

const MAX_FOUND: usize = 10;
const TURNS_FETCHED: u32 = 10;

#[derive(Default)]
struct Topics {
    /// So that a move which is sent twice is made once.
    moving: Mutex<()>,
}

pub async fn mount(bus: &Bus) -> Result<()> {
    bus.mount(MOUNT, Topics::default).system().await
}

/// Sorts the messages to an agent into sessions, one for each user and topic.
#[actor]
impl Topics {
    /// The status reports of the caller's latest topics with an agent.
    #[op(read, personal, people_only)]
    async fn list(&self, List { agent, project }: List, call: &Call) -> Result<topics::Topics> {
        let project = project.or_else(|| call.caller().project.clone());
        let bus = call.bus().with_caller(Caller { project, ..call.caller().clone() });
        Ok(topics::Topics { topics: reports::latest(&bus, &agent, route::RECENT_TOPICS).await? })
    }

    /// Asks a message again in another topic, or in a new one.
    #[op(write, personal, people_only, name = "move")]
    async fn move_message(&self, wanted: Move, call: &Call) -> Result<Ack> {
        let _held = self.moving.lock().await;
        correction::move_message(call.bus(), wanted).await
    }

    /// Finds the user's past conversations with you, by their words and by their meaning.
    #[op(read, personal)]
    async fn search(&self, Search { query }: Search, call: &Call) -> Result<Found> {
        let project = Some(call.caller().project.clone().unwrap_or_default());
        let (target_key, limit) = (call.caller().agent.clone(), Some(MAX_FOUND));
        let among = sessions::List { target_key, project, limit, ..sessions::List::default() };
        let Hits { hits, related, .. } =
            call.bus().ask(sessions::MOUNT, sessions::SEARCH, sessions::Search { query, among }).await?;
        let past = |Hit { session, turn_id, snippet }| Past {
            session_id: session.session_id,
            title: session.title,
            turn: turn_id.map(|turn| turn.number),
            snippet,
        };
        let own = hits.into_iter().chain(related).filter(|hit| is_open_to(&hit.session, call.caller()));
        Ok(Found { sessions: own.take(MAX_FOUND).map(past).collect() })
    }

    /// Reads one of the user's past conversations with you.
    #[op(read, personal)]
    async fn fetch(&self, Fetch { session_id, last_turn }: Fetch, call: &Call) -> Result<Fetched> {
        let Transcript { session, messages, .. } =
            read_turns(call.bus(), &session_id, TURNS_FETCHED, last_turn).await?;
        if !is_open_to(&session, call.caller()) {
            let message = format_args!("session {session_id} is with another agent, or in another project");
            return Err(Error::new(Code::Forbidden, message));
        }
        let kept =
            messages.chunk_by(|a, b| a.turn == b.turn).filter(|turn| !reports::is_moved(turn)).flatten();
        let said =
            |message: &Message| Said { turn: message.turn, role: message.role, text: message.text.clone() };
        Ok(Fetched { title: session.title, turns: session.turns, messages: kept.map(said).collect() })
    }

    #[op(read, internal)]
    async fn route(&self, message: Route, call: &Call) -> Result<Option<Routing>> {
        route::route(call.bus(), message).await
    }

    #[snapshot]
    async fn overview(&self, call: &Call) -> Result<Value> {
        let settings = settings_in_force(call.bus()).await?;
        let agents = settings.topics.agents.iter().filter(|agent| call.caller().reaches(agent));
        Ok(json!({"agents": agents.collect::<Vec<_>>()}))
    }
}

/// An agent sees only what was said to it, in the project that it works in.
fn is_open_to(session: &Session, caller: &Caller) -> bool {
    let [its, ours] =
        [&session.project, &caller.project].map(|name| folded(name.as_deref().unwrap_or_default()));
    caller.agent.as_ref().is_none_or(|agent| *agent == session.target_key && its == ours)
}
