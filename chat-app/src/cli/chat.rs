use std::{
    io::{IsTerminal, stdin, stdout},
    process::ExitCode,
};

use clap::Args;
use mountbus::{
    Code, Error, Home, Mount, Result,
    protocol::{SessionId, terminal},
};

use super::{
    dock,
    environment::own_model,
    on_demand::connect,
    output::note,
    pane::{needs_tmux, own_pane},
    projects::for_new_chat,
};
use crate::terminal::{Opening, prepare, run};

#[derive(Args)]
pub struct Chat {
    /// The mount to aim at [default: the chat.target setting, which is the agent itself]
    #[arg(long, short, value_name = "M")]
    mount: Option<Mount>,
    /// The session to continue [default: a new one]
    #[arg(long, short, value_name = "ID")]
    session: Option<SessionId>,
    /// The project of new chats; "" for scratch threads [default: the one that you have switched to]
    #[arg(long, short)]
    project: Option<String>,
    /// The model, which the session then keeps [default: the default_model setting]
    #[arg(long, value_name = "PROVIDER/MODEL")]
    model: Option<String>,
    /// Write nothing of the conversations to disk
    #[arg(long)]
    ephemeral: bool,
    /// In tmux, open in a split beside this pane, and show the model that pane
    #[arg(long, conflicts_with_all = ["mount", "pane"])]
    dock: bool,
    /// Show the model this tmux pane, such as %3
    #[arg(long, value_name = "ID", conflicts_with = "mount")]
    pane: Option<String>,
}

impl Chat {
    pub async fn run(self, home: &Home) -> Result<ExitCode> {
        let Self { mount, session, project, model, ephemeral, dock, pane } = self;
        let pane = if dock { own_pane().map(|own| own.id) } else { pane };
        let mount = if dock || pane.is_some() { Some(Mount::parse(terminal::MOUNT)?) } else { mount };
        if dock && pane.is_none() {
            return Err(needs_tmux());
        }
        let has_terminal = stdin().is_terminal() && stdout().is_terminal();
        if !dock && !has_terminal {
            return Err(Error::new(
                Code::BadPayload,
                "`chat` needs a terminal; in a script or a pipe, use `mountbus send`",
            ));
        }
        // A docked chat's server is started from here, because a new pane lacks this shell's variables.
        let (client, owner) = connect(home).await?;
        let model = model.or(own_model(&client).await?);
        let project = for_new_chat(&client, project).await?;
        let opening = Opening { mount, session, project, model, ephemeral, pane };
        if dock {
            // Here its errors can still be read. A pane would close on them.
            prepare(client, opening.clone()).await?;
            let named = [
                opening.session.map(|id| format!("--session={id}")),
                Some(format!("--project={}", opening.project.unwrap_or_default())),
                opening.model.map(|model| format!("--model={model}")),
            ];
            let arguments = named.into_iter().flatten().chain(ephemeral.then(|| "--ephemeral".into()));
            return dock::split(home, arguments.collect()).map(|()| ExitCode::SUCCESS);
        }
        let (session, signal) = run(home, client, owner, opening).await?;
        session.inspect(|id| note(format_args!("To continue: mountbus chat --session {id}")));
        Ok(signal.map_or(0, |signal| 128 + signal).into())
    }
}
