mod remote;
mod tmux;
mod view;

use std::{collections::VecDeque, time::Duration};

use mountbus_protocol::{
    UserId, config,
    terminal::{Look, MOUNT, Pane, Typing, View},
};
use mountbus_runtime::{Bus, Call, Code, Error, Result, actor};

use self::tmux::Tmux;
use crate::{config::SECRETS, redaction::Redactor};

const MOST_PANES: usize = 64;
/// How long what was typed has to show its first effect.
const ECHO: Duration = Duration::from_millis(400);

#[derive(Default)]
struct Terminal {
    /// The latest first.
    watched: VecDeque<Watch>,
}

struct Watch {
    user: UserId,
    name: String,
    tmux: Tmux,
}

pub async fn mount(bus: &Bus) -> Result<()> {
    bus.mount(MOUNT, Terminal::default).system().await
}

/// A tmux pane of the user's: its folder or remote host, its screen and its scrollback.
#[actor]
impl Terminal {
    /// Returns the pane as it is now, for a prompt to carry. No pane can be read or typed into until it has been watched.
    #[op(write, admin, people_only)]
    async fn watch(&mut self, pane: Pane, call: &Call) -> Result<View> {
        let (user, tmux) = (call.caller().user.clone(), Tmux::find(pane).await?);
        let name = tmux.name();
        self.watched.retain(|watch| watch.user != user || watch.name != name);
        self.watched.truncate(MOST_PANES - 1);
        self.watched.push_front(Watch { user, name: name.clone(), tmux });
        self.read(Look { pane: name }, call).await
    }

    /// The pane's screen and scrollback, as they are now.
    #[op(read)]
    async fn read(&self, Look { pane }: Look, call: &Call) -> Result<View> {
        let tmux = self.find(&pane, call)?;
        view::of(&pane, tmux, &Redactor(call.bus().ask(config::MOUNT, SECRETS, ()).await?)).await
    }

    /// Types into the pane, as the user would, and returns its screen a moment later.
    #[op(dangerous, name = "type")]
    async fn type_into(&self, typing: Typing, call: &Call) -> Result<View> {
        let Typing { pane, program, remote_host, text, enter } = typing;
        let look = Look { pane };
        // Its card may have waited for hours.
        let now = self.read(look.clone(), call).await?;
        if (&now.program, &now.remote_host) != (&program, &remote_host) {
            return Err(Error::failed(format_args!(
                "nothing was typed: the pane runs {}, not {}; read it again",
                foreground(&now.program, now.remote_host.as_deref()),
                foreground(&program, remote_host.as_deref()),
            )));
        }
        self.find(&look.pane, call)?.type_text(&(text + if enter { "\r" } else { "" })).await?;
        tokio::time::sleep(ECHO).await;
        Ok(View { scrollback: String::new(), ..self.read(look, call).await? })
    }

    /// Whoever asks is not known to be any pane's chat, so this shows none.
    #[snapshot]
    async fn no_pane(&self) -> Result<View> {
        let advice = "a pane is shown only to the chat beside it; inside tmux, run `mountbus chat --dock`";
        Err(Error::new(Code::Unavailable, advice))
    }

    /// Its error names no other pane: knowing a name is what lets a chat read one.
    fn find(&self, name: &str, call: &Call) -> Result<&Tmux> {
        let watch = self.watched.iter().find(|watch| watch.user == call.caller().user && watch.name == name);
        watch.map(|watch| &watch.tmux).ok_or_else(|| {
            Error::new(
                Code::BadPayload,
                format_args!("the pane {name:.80} is not watched; give the whole `pane` of the snapshot"),
            )
        })
    }
}

fn foreground(program: &str, remote_host: Option<&str>) -> String {
    remote_host.map_or_else(|| format!("{program:.80}"), |host| format!("{program:.80} to {host:.80}"))
}
