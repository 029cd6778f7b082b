use std::process::ExitCode;

use clap::Args;
use mountbus::{
    Client, Mount, Result,
    protocol::{
        Answer, Pattern, SessionId,
        agents::{self, Ack, Prompt},
        sessions::{self, Named, Read},
        terminal,
    },
};

use super::{
    Interrupts,
    cards::Cards,
    environment::own_model,
    follow::{follow, report},
    input::read_if_dash,
    model::picker,
    output::note,
    pane::{needs_tmux, own_pane, snapshot_of},
    projects::for_new_chat,
    view::View,
};

#[derive(Args)]
pub struct Send {
    /// The mount to ask about [default: the chat.target setting, which is the agent itself]
    #[arg(long, short, value_name = "M")]
    mount: Option<String>,
    /// The session to continue [default: a new one]
    #[arg(long, short, value_name = "ID")]
    session: Option<SessionId>,
    /// The project of a new session; "" for a scratch thread [default: the one that you have switched to]
    #[arg(long, short)]
    project: Option<String>,
    /// The model, which the session then keeps [default: the default_model setting]
    #[arg(long, value_name = "PROVIDER/MODEL")]
    model: Option<String>,
    /// Allow these ops without asking, dangerous ones too: `shop.*`, `shop.orders:refund`
    #[arg(long, value_name = "PATTERN", value_delimiter = ',')]
    allow: Vec<Pattern>,
    /// Write nothing of the conversation to disk
    #[arg(long)]
    ephemeral: bool,
    /// With topics on, start one, whatever the prompt is about
    #[arg(long, conflicts_with = "session")]
    new_topic: bool,
    /// Print the frames, a line each
    #[arg(long)]
    json: bool,
    /// The prompt. A - stands for standard input
    #[arg(required = true)]
    text: Vec<String>,
}

impl Send {
    pub fn read_input(&mut self) -> Result<()> {
        let mut paragraphs = Vec::new();
        for words in self.text.chunk_by(|a, b| a != "-" && b != "-") {
            read_if_dash(paragraphs.push_mut(words.join(" ")))?;
        }
        self.text = paragraphs;
        Ok(())
    }

    pub async fn run(self, client: &Client, interrupts: &mut Interrupts) -> Result<ExitCode> {
        let Self { mount, session, project, model, allow, ephemeral, new_topic, json, text } = self;

        if let Some(session) = &session
            && super::runs::take_as_note(client, session.clone(), &text.join("\n\n")).await?
        {
            return Ok(ExitCode::SUCCESS);
        }
        let pane = if is_aimed_at_terminal(client, mount.as_deref(), session.as_ref()).await {
            Some(client.ask(terminal::MOUNT, terminal::WATCH, own_pane().ok_or_else(needs_tmux)?).await?)
        } else {
            None
        };
        let model = match model.or(own_model(client).await?) {
            None if !json => {
                picker::if_needed(client, interrupts, mount.as_deref(), session.as_ref()).await?
            }
            model => model,
        };
        let project =
            if session.is_none() { interrupts.unless(for_new_chat(client, project)).await? } else { project };
        let prompt = Prompt {
            text: text.join("\n\n").into(),
            target: mount,
            session_id: session,
            model,
            project,
            ephemeral,
            route: new_topic.then_some(false),
            snapshot_tree: pane.map(snapshot_of),
            ..Prompt::default()
        };
        let exchange = client.send(agents::MOUNT, agents::PROMPT.name, prompt).await?;
        let (mut view, mut session) = (View::new(json.then(|| exchange.id.clone())), None);
        let ending =
            follow(client, interrupts, agents::MOUNT, exchange, Some(Cards::allowing(allow)), |answer| {
                if let Answer::Ack(ack) = answer {
                    session = serde_json::from_str(ack.get()).ok().map(|ack: Ack| ack.session_id);
                }
                view.show(answer)
            });
        let ending = ending.await;
        view.end_line();
        let code = ending.map(|ending| report(&ending));
        if let Some(session_id) = session {
            note(format_args!("session {session_id}"));
            if code.is_ok() {
                _ = interrupts
                    .unless(client.ask(sessions::MOUNT, sessions::MARK_READ, Named { session_id }))
                    .await;
            }
        }
        code
    }
}

/// What is wrong with either argument is left for the prompt to say.
async fn is_aimed_at_terminal(client: &Client, mount: Option<&str>, session: Option<&SessionId>) -> bool {
    let target = match (mount, session) {
        (Some(mount), _) => Mount::parse(mount).ok(),
        (None, Some(id)) if own_pane().is_some() => {
            let read = Read::latest(id.clone(), 0);
            client
                .ask(sessions::MOUNT, sessions::TRANSCRIPT, read)
                .await
                .ok()
                .map(|read| read.session.target_key)
        }
        _ => None,
    };
    target.is_some_and(|target| *target == *terminal::MOUNT)
}
