use std::process::ExitCode;

use clap::Subcommand;
use mountbus::{
    Client, Result,
    protocol::{
        approvals::{self, Answer, AuditEntry, Card, Decision, Grant, MOUNT, ReadAudit, Revoke},
        sessions::{self, Read},
    },
};
use serde_json::{Value, json};

use super::{
    Interrupts,
    follow::resume,
    output::{local_time, print, print_json, print_table, visible_json},
    parsing::{Family, named},
};

pub type Approvals = Family<Action>;

#[derive(Subcommand)]
pub enum Action {
    /// Settle a card, and stream the rest of its turn
    Answer {
        /// The card's id, which `mountbus approvals` lists
        card: String,
        /// once, chat, always or deny
        #[arg(value_parser = named::<Decision>)]
        decision: Decision,
        /// Run it with these arguments instead
        #[arg(long, value_name = "JSON", value_parser = |json: &str| json.parse::<Value>())]
        arguments: Option<Value>,
    },
    /// Take a grant back
    Revoke {
        /// The grant's id, which `mountbus approvals` lists
        grant: String,
    },
    /// List the latest decisions and calls
    Audit {
        /// How many to list
        #[arg(long, short = 'n', default_value_t = 50)]
        limit: usize,
    },
}

impl Approvals {
    pub async fn run(self, client: &Client, interrupts: &mut Interrupts) -> Result<ExitCode> {
        match self.action {
            Some(Action::Answer { card, decision, arguments }) => {
                return answer(
                    client,
                    interrupts,
                    Answer { approval_id: card, decision, arguments },
                    self.json,
                )
                .await;
            }
            None => interrupts.unless(list(client, self.json)).await?,
            Some(Action::Revoke { grant }) => {
                interrupts
                    .unless(client.ask(MOUNT, approvals::REVOKE, Revoke { grant_id: grant }))
                    .await
                    .map(drop)?;
            }
            Some(Action::Audit { limit }) => interrupts.unless(audit(client, limit, self.json)).await?,
        }
        Ok(ExitCode::SUCCESS)
    }
}

async fn list(client: &Client, json: bool) -> Result<()> {
    let cards = client.ask(MOUNT, approvals::WAITING, ()).await?.cards;
    let grants = client.ask(MOUNT, approvals::GRANTS, ()).await?.grants;
    if json {
        return print_json(&json!({"cards": cards, "grants": grants}));
    }
    if cards.is_empty() {
        print("No card is waiting.\n\n")?;
    }
    for Card { approval_id, mount, op, arguments, why, .. } in cards {
        print(&format!(
            "Card {approval_id}: {} on {mount}. {why}\n{}\n\n",
            visible_json(&op),
            visible_json(&arguments)
        ))?;
    }
    let row = |Grant { grant_id, agent, mount, op, session_id, .. }| {
        let scope = session_id.map_or_else(|| "always".into(), |session| format!("session {session}"));
        [grant_id, agent.to_string(), format!("{mount}:{op}"), scope]
    };
    print_table(["GRANT", "AGENT", "TOOL", "HOLDS"], grants.into_iter().map(row))
}

async fn answer(
    client: &Client,
    interrupts: &mut Interrupts,
    answer: Answer,
    json: bool,
) -> Result<ExitCode> {
    let cards = client.ask(MOUNT, approvals::WAITING, ()).await?.cards;
    let Some(card) =
        cards.into_iter().find(|card| card.approval_id.eq_ignore_ascii_case(answer.approval_id.trim()))
    else {
        // The server says why.
        return client.ask(MOUNT, approvals::ANSWER, answer).await.map(|_| ExitCode::SUCCESS);
    };
    let read = Read::latest(card.turn_id.session.clone(), 1);
    let seen = client
        .ask(sessions::MOUNT, sessions::TRANSCRIPT, read)
        .await?
        .messages
        .pop()
        .and_then(|reply| reply.seq);
    client.ask(MOUNT, approvals::ANSWER, answer).await?;

    resume(client, interrupts, card.turn_id, seen.unwrap_or(0) as u32, json).await
}

async fn audit(client: &Client, limit: usize, json: bool) -> Result<()> {
    let (mut cursor, mut entries) = (None, Vec::new());
    while entries.len() < limit {
        let page = client
            .ask(MOUNT, approvals::AUDIT, ReadAudit { cursor, limit: Some(limit - entries.len()) })
            .await?;
        entries.extend(page.entries);
        let Some(next) = page.next else { break };
        cursor = Some(next);
    }
    if json {
        return print_json(&entries);
    }
    let row = |AuditEntry { at, agent, mount, op, event, turn_id, .. }| {
        let event =
            json!(event).to_string().replace(['"', '{', '}'], "").replace('_', " ").replace(':', ": ");
        let session = turn_id.map(|turn| turn.session.to_string()).unwrap_or_default();
        [local_time(at), agent.to_string(), format!("{mount}:{op}"), event, session]
    };
    print_table(["TIME", "AGENT", "TOOL", "EVENT", "SESSION"], entries.into_iter().map(row))
}
