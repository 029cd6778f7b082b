use std::{
    io::{IsTerminal, stderr},
    process::ExitCode,
};

use clap::Args;
use mountbus::{
    Client, Result,
    protocol::{
        Activity, Answer, Numbered, SessionId,
        agents::{self, Ack, Prompt},
        sessions::{self, Named},
    },
};

use super::{
    Interrupts,
    environment::own_model,
    follow::{follow, report},
    input::read_if_dash,
    output::{STDOUT_IS_TERMINAL, aside, note, print},
};

#[derive(Args)]
pub struct Send {
    /// The mount to ask about [default: the chat.target setting, which is the agent itself]
    #[arg(long, short, value_name = "M")]
    mount: Option<String>,
    /// The session to continue [default: a new one]
    #[arg(long, short, value_name = "ID")]
    session: Option<SessionId>,
    /// The project that a new session belongs to
    #[arg(long, short)]
    project: Option<String>,
    /// The model, which the session then keeps [default: the default_model setting]
    #[arg(long, value_name = "PROVIDER/MODEL")]
    model: Option<String>,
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

    pub async fn run(self, client: &mut Client, interrupts: &mut Interrupts) -> Result<ExitCode> {
        let Self { mount, session, project, model, json, text } = self;
        let model = model.or(own_model(client).await?);
        let prompt = Prompt {
            text: text.join("\n\n").into(),
            target: mount,
            session_id: session,
            model,
            project,
            ..Prompt::default()
        };
        let id = client.send(agents::MOUNT, agents::PROMPT.name, prompt).await?;
        let (mut view, mut session) = (View::default(), None);
        let ending = follow(client, interrupts, agents::MOUNT, &id, |answer| {
            if let Answer::Ack(ack) = answer {
                session = serde_json::from_str(ack.get()).ok().map(|ack: Ack| ack.session_id);
            }
            if json { print(&(answer.to_json(Some(&id)) + "\n")) } else { view.show(answer) }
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

/// The answer goes to standard output, and all else to standard error.
#[derive(Default)]
struct View {
    answer_in_mid_line: bool,
    is_thinking: bool,
}

impl View {
    fn show(&mut self, answer: &Answer) -> Result<()> {
        match answer {
            Answer::Activity(Numbered { activity: Activity::Token { text }, .. }) => {
                self.end_thinking();
                self.answer_in_mid_line = !text.ends_with('\n');
                print(text)?;
            }
            Answer::Activity(Numbered { activity: Activity::Thinking { text }, .. })
                if stderr().is_terminal() =>
            {
                if !std::mem::replace(&mut self.is_thinking, true) {
                    aside("Thinking: ");
                }
                aside(text);
            }
            Answer::Activity(Numbered { activity: Activity::Notice { text, .. }, .. }) => {
                self.end_thinking();
                note(format_args!(
                    "{}{text}",
                    if self.answer_in_mid_line && *STDOUT_IS_TERMINAL { "\n" } else { "" }
                ));
            }
            _ => {}
        }
        Ok(())
    }

    fn end_thinking(&mut self) {
        if std::mem::take(&mut self.is_thinking) {
            aside("\n\n");
        }
    }

    fn end_line(&mut self) {
        self.end_thinking();
        if self.answer_in_mid_line {
            _ = print("\n");
        }
    }
}
