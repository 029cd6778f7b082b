use clap::{Args, ValueEnum};
use mountbus::{
    Client, Result,
    protocol::{
        SessionId, inference,
        sessions::{self, Read},
        usage::{Cap, Facet, Query, Report, Row, Spent, USAGE},
    },
};

use super::output::{note, print, print_json, print_table};

const FIGURES: [&str; 5] = ["CALLS", "IN", "CACHED", "OUT", "COST"];

#[derive(Args)]
pub struct Usage {
    /// How many days to look back, with today [default: 30, or the whole of a session]
    #[arg(long, short, value_name = "N")]
    days: Option<u16>,
    /// What tells the rows apart, with commas [default: day,agent, or a session's replies]
    #[arg(long, short, value_delimiter = ',', ignore_case = true)]
    by: Vec<By>,
    /// Only this session
    #[arg(long, short, value_name = "ID")]
    session: Option<SessionId>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum By {
    Day,
    Agent,
    Model,
    Session,
}

impl Usage {
    pub async fn run(self, client: &Client) -> Result<()> {
        let Self { days, mut by, session, json } = self;
        let replies_of = session.clone().filter(|_| by.is_empty() && days.is_none());
        if by.is_empty() {
            by = vec![By::Day, By::Agent];
        }
        let days = days.or(session.is_none().then_some(30));
        let query = Query { days, session_id: session, by: by.iter().map(|by| by.facet()).collect() };
        let report = client.ask(inference::MOUNT, USAGE, query).await?;
        if json {
            return print_json(&report);
        }
        let (heading, rows) = match replies_of {
            Some(session) => (vec!["REPLY", "MODEL"], replies(client, session).await?),
            None => {
                let cells = |row: &Row| (by.iter().map(|by| by.cell(row)).collect(), row.spent);
                (by.iter().map(|by| by.heading()).collect(), report.rows.iter().map(cells).collect())
            }
        };
        print_report(&heading, rows, &report)
    }
}

impl By {
    fn facet(self) -> Facet {
        [Facet::Day, Facet::Agent, Facet::Model, Facet::Session][self as usize]
    }

    fn heading(self) -> &'static str {
        ["DAY", "AGENT", "MODEL", "SESSION"][self as usize]
    }

    fn cell(self, Row { key, .. }: &Row) -> String {
        let cell = match self {
            Self::Day => key.day.clone(),
            Self::Agent => key.agent.as_ref().map(ToString::to_string),
            Self::Model => key.model.clone(),
            Self::Session => key.session_id.as_ref().map(ToString::to_string),
        };
        cell.unwrap_or_else(|| "-".into())
    }
}

async fn replies(client: &Client, session_id: SessionId) -> Result<Vec<(Vec<String>, Spent)>> {
    let read = Read::whole(session_id);
    let messages = client.ask(sessions::MOUNT, sessions::TRANSCRIPT, read).await?.messages.into_iter();
    let row =
        |reply: sessions::Message| Some((vec![reply.turn.to_string(), reply.model?], reply.usage?.into()));
    Ok(messages.filter_map(row).collect())
}

fn print_report(
    heading: &[&str],
    rows: Vec<(Vec<String>, Spent)>,
    Report { total, caps, .. }: &Report,
) -> Result<()> {
    if total.calls == 0 && rows.is_empty() {
        note("No model has been used in that time.");
    } else {
        let mut label = vec![String::new(); heading.len()];
        label[0] = "total".into();
        let line = |(keys, spent): (Vec<String>, Spent)| {
            let counts = [spent.calls, spent.input_tokens, spent.cached_tokens, spent.output_tokens];
            [keys, counts.map(|count| count.to_string()).into(), vec![spent.describe_cost()]].concat()
        };
        print_table(
            [heading, &FIGURES].concat(),
            rows.into_iter().chain((total.calls > 0).then_some((label, *total))).map(line),
        )?;
    }
    if total.estimated_calls > 0 {
        note(format_args!("Calls that reported no usage, and are estimated: {}.", total.estimated_calls));
    }
    if total.unpriced_calls > 0 {
        note(format_args!(
            "Calls whose price is unknown: {}. The setting `spend.prices` gives prices.",
            total.unpriced_calls
        ));
    }
    caps.iter().try_for_each(|Cap { agent, limit, spent, .. }| {
        let whose = agent.as_ref().map(|agent| format!(" for {agent}")).unwrap_or_default();
        print(&format!("Today's cap{whose}: {spent} of {limit} spent\n"))
    })
}
