//! The terminal chat: a client that only sends frames and draws them.
//!
//! One thread does it all. `state` is what is on screen, `view` draws it, `events` changes it at a key or a click, and
//! whatever must wait, for the server or for a person, is a task with a [`Ui`].

mod chat;
mod commands;
mod composer;
mod connection;
mod dialog;
mod events;
mod field;
mod flows;
mod input;
mod keys;
mod markdown;
mod row;
mod screen;
mod state;
mod sync;
mod theme;
mod ui;
mod view;

use std::{io, time::Duration};

use mountbus::{Announcement, Client, Error, Home, Mount, Result, protocol::SessionId};
use signal_hook::consts::signal as number;
use tokio::{
    signal::unix::{SignalKind, signal},
    task::LocalSet,
    time::{Instant, sleep_until},
};

use self::{
    screen::Screen,
    state::{Leaving, State},
    ui::Ui,
};

/// What arrives faster than this is drawn together.
const FRAME: Duration = Duration::from_millis(16);

/// The signals that would end the process with the terminal still taken over.
const ENDINGS: [i32; 12] = {
    use number::*;
    [
        SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM, SIGVTALRM, SIGPROF, SIGXCPU, SIGXFSZ,
        SIGABRT,
    ]
};

/// What the chat opens on.
#[derive(Clone)]
pub struct Opening {
    pub mount: Option<Mount>,
    pub session: Option<SessionId>,
    pub project: Option<String>,
    pub model: Option<String>,
    pub ephemeral: bool,
    /// The pane that `host.terminal` is to watch.
    pub pane: Option<String>,
}

/// Finds what is wrong with the arguments, before the terminal is taken over. Returns the mount to aim at.
pub async fn prepare(client: Client, opening: Opening) -> Result<(Ui, Mount)> {
    let ui = Ui::new(client, State::new(&opening));
    let mount = flows::start::first_target(&ui, opening).await?;
    Ok((ui, mount))
}

/// Returns the session that was on screen, if it can be opened again, and the signal that ended the chat, if one did.
pub async fn run(
    home: &Home,
    client: Client,
    owner: Announcement,
    opening: Opening,
) -> Result<(Option<SessionId>, Option<u8>)> {
    let (ui, mount) = prepare(client, opening.clone()).await?;
    let chat = async {
        flows::start::open_first_chat(&ui, mount, opening);
        ui.spawn(|ui| connection::keep(ui, home.clone(), owner));
        let signal = show(&ui)
            .await
            .map_err(|cause| Error::failed(format_args!("cannot use the terminal: {cause}")))?;
        Ok((ui.with(|state| state.chat().stored_session()), signal))
    };
    LocalSet::new().run_until(chat).await
}

async fn show(ui: &Ui) -> io::Result<Option<u8>> {
    let catch = |number| signal(SignalKind::from_raw(number));
    let (mut stopped, mut continued) = (catch(number::SIGTSTP)?, catch(number::SIGCONT)?);
    let mut signals = ENDINGS.map(catch).into_iter().collect::<io::Result<Vec<_>>>()?;
    let mut signalled = futures::future::select_all(signals.iter_mut().map(|signal| Box::pin(signal.recv())));
    let mut screen = Screen::enter()?;
    let mut input = input::listen()?;
    loop {
        let began = Instant::now();
        screen.draw(|frame| ui.quietly(|state| view::draw(frame, state, ui)))?;
        // A huge block is drawn less often, rather than take all of the time.
        let next_frame = began + FRAME.max(4 * began.elapsed());
        let is_animated = ui.quietly(|state| {
            state.chat().is_working() || state.chat().runs.iter().any(|run| run.ended_at.is_none())
        });
        let changed = async {
            tokio::select! { () = ui.changed() => {}, () = sleep_until(began + view::SPIN), if is_animated => {} }
            sleep_until(next_frame).await;
        };
        tokio::select! {
            biased;
            (_, which, _) = &mut signalled => return Ok(Some(ENDINGS[which] as u8)),
            _ = stopped.recv() => screen.suspend()?,
            _ = continued.recv() => screen.take_back()?,
            burst = input.recv() => {
                let Some(burst) = burst else { return Ok(None) };
                events::handle(ui, burst).await;
            }
            () = changed => {}
        }
        match ui.quietly(|state| state.leaving.take()) {
            Some(Leaving::ForGood) => return Ok(None),
            Some(Leaving::ForNow) => screen.suspend()?,
            None => {}
        }
    }
}
