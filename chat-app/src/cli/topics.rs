use std::process::ExitCode;

use clap::{Args, Subcommand};
use mountbus::{
    Client, Error, Mount, Result,
    protocol::{
        SessionId, TurnId, agents,
        config::{self, Get, Set},
        topics::{self, List, MOUNT, Move, Topic},
    },
};
use serde_json::{Value, json};

use super::{
    Interrupts,
    follow::resume,
    output::{local_time, note, print_json, print_table},
    projects::for_new_chat,
};

#[derive(Args)]
pub struct Topics {
    /// The agent
    #[arg(long, short, value_name = "M", default_value = agents::MOUNT, global = true)]
    mount: Mount,
    /// The project whose topics are listed; "" for none [default: the one that you have switched to]
    #[arg(long, short)]
    project: Option<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(Subcommand)]
enum Action {
    /// Sort each message to the agent into the session of its topic
    On,
    /// Leave messages where they are sent
    Off,
    /// Ask a message again in another topic, and stream the answer
    Move {
        /// The turn: its session's id, a dot and its number, counted from 1
        turn: TurnId,
        /// The topic's session [default: a new topic]
        session: Option<SessionId>,
    },
}

impl Topics {
    pub async fn run(mut self, client: &Client, interrupts: &mut Interrupts) -> Result<ExitCode> {
        match self.action.take() {
            None => interrupts.unless(self.list(client)).await?,
            Some(Action::On) => interrupts.unless(switch(client, self.mount, true)).await?,
            Some(Action::Off) => interrupts.unless(switch(client, self.mount, false)).await?,
            Some(Action::Move { turn, session }) => {
                return move_message(client, interrupts, Move { turn_id: turn, to: session }).await;
            }
        }
        Ok(ExitCode::SUCCESS)
    }

    pub fn calls_tools(&self) -> bool {
        matches!(self.action, Some(Action::Move { .. }))
    }

    async fn list(self, client: &Client) -> Result<()> {
        let project = for_new_chat(client, self.project).await?;
        let topics = client.ask(MOUNT, topics::LIST, List { agent: self.mount, project }).await?.topics;
        if self.json {
            return print_json(&topics);
        }
        let row = |Topic { session_id, title, count, updated_at, asked, .. }| {
            [session_id.to_string(), local_time(updated_at), count.to_string(), title, format!("{asked:.60}")]
        };
        print_table(["SESSION", "UPDATED", "TURNS", "TOPIC", "LATEST"], topics.into_iter().map(row))
    }
}

pub fn setting() -> Get {
    Get { key: Some(topics::SETTING.into()) }
}

/// The change to the [`setting`], given its value now.
pub fn switched(now: Value, agent: Mount, is_on: bool) -> Result<Set> {
    let mut agents: Vec<Mount> = serde_json::from_value(now).map_err(Error::failed)?;
    agents.retain(|other| *other != agent);
    agents.extend(is_on.then_some(agent));
    Ok(Set { key: topics::SETTING.into(), value: json!(agents) })
}

async fn switch(client: &Client, agent: Mount, is_on: bool) -> Result<()> {
    let now = client.ask(config::MOUNT, config::GET, setting()).await?;
    client.ask(config::MOUNT, config::SET, switched(now, agent, is_on)?).await.map(drop)
}

async fn move_message(client: &Client, interrupts: &mut Interrupts, wanted: Move) -> Result<ExitCode> {
    let ack = interrupts.unless(client.ask(MOUNT, topics::MOVE, wanted)).await?;
    let code = resume(client, interrupts, ack.turn_id, 0, false).await;
    note(format_args!("session {}", ack.session_id));
    code
}
