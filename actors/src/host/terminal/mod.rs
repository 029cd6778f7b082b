mod remote;
mod tmux;
mod view;

use std::{collections::VecDeque, time::Duration};

use mountbus_protocol::{
    UserId, config,
    terminal::{Look, MOUNT, Pane, Typing, View, Watched},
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
    /// Makes this the pane that messages carry. No pane can be read or typed into until it has been watched.
    #[op(write, people_only)]
    async fn watch(&mut self, pane: Pane, call: &Call) -> Result<Watched> {
        let (user, tmux) = (call.caller().user.clone(), Tmux::find(pane).await?);
        let known = self.watched.iter().position(|watch| watch.user == user && watch.tmux == tmux);
        let watch = known.and_then(|place| self.watched.remove(place)).unwrap_or_else(|| {
            let is_taken = self.find(Some(&tmux.pane.id), call).is_ok();
            let name =
                if is_taken { format!("{}@{}", tmux.pane.id, tmux.server) } else { tmux.pane.id.clone() };
            Watch { user, name, tmux }
        });
        self.watched.truncate(MOST_PANES - 1);
        Ok(Watched { pane: self.watched.push_front_mut(watch).name.clone() })
    }

    /// The pane's screen and scrollback, as they are now.
    #[op(read)]
    async fn read(&self, Look { pane }: Look, call: &Call) -> Result<View> {
        let Watch { name, tmux, .. } = self.find(pane.as_deref(), call)?;
        view::of(name, tmux, &Redactor(call.bus().ask(config::MOUNT, SECRETS, ()).await?)).await
    }

    /// Types into the pane, as the user would, and returns its screen a moment later.
    #[op(dangerous, name = "type")]
    async fn type_into(&self, Typing { pane, text, enter }: Typing, call: &Call) -> Result<View> {
        self.find(Some(&pane), call)?.tmux.type_text(&(text + if enter { "\r" } else { "" })).await?;
        tokio::time::sleep(ECHO).await;
        Ok(View { scrollback: String::new(), ..self.read(Look { pane: Some(pane) }, call).await? })
    }

    #[snapshot]
    async fn latest(&self, call: &Call) -> Result<View> {
        self.read(Look::default(), call).await
    }

    fn find(&self, name: Option<&str>, call: &Call) -> Result<&Watch> {
        let mut theirs = self.watched.iter().filter(|watch| watch.user == call.caller().user).peekable();
        let advice = "no pane is watched; inside tmux, run `mountbus chat --dock`";
        let latest = &theirs.peek().ok_or_else(|| Error::new(Code::Unavailable, advice))?.name;
        let name = name.unwrap_or(latest);
        theirs.find(|watch| watch.name == name).ok_or_else(|| {
            Error::new(
                Code::BadPayload,
                format_args!("the pane {name:.80} is not watched; the watched one is {latest}"),
            )
        })
    }
}
