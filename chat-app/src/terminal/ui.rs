//! A task's handle on the screen and the server.

use std::{cell::RefCell, rc::Rc};

use mountbus::{
    Client, Code, Error, Exchange, Result,
    protocol::{Activity, Answer, Numbered, Op, builtin::SUBSCRIBE},
};
use serde::{Serialize, de::DeserializeOwned};
use tokio::{
    sync::{Notify, watch},
    task::{AbortHandle, spawn_local},
};

use super::{
    chat::{Chat, ChatId},
    state::State,
    theme::DANGER,
};

#[derive(Clone)]
pub struct Ui {
    state: Rc<RefCell<State>>,
    changed: Rc<Notify>,
    client: watch::Sender<Client>,
}

/// The end of a task that nobody wants any more. It is not reported.
pub fn dismissed() -> Error {
    Error::new(Code::Cancelled, "dismissed")
}

impl Ui {
    pub fn new(client: Client, state: State) -> Self {
        Self {
            state: Rc::new(RefCell::new(state)),
            changed: Rc::default(),
            client: watch::Sender::new(client),
        }
    }

    /// Changes the state, which is then drawn again. Calls of this must not nest.
    pub fn with<R>(&self, change: impl FnOnce(&mut State) -> R) -> R {
        self.changed.notify_one();
        self.quietly(change)
    }

    pub fn quietly<R>(&self, look: impl FnOnce(&mut State) -> R) -> R {
        look(&mut self.state.borrow_mut())
    }

    /// Fails if that chat has been put away.
    pub fn chat<R>(&self, id: ChatId, change: impl FnOnce(&mut Chat) -> R) -> Result<R> {
        self.with(|state| state.chats.iter_mut().find(|chat| chat.id == id).map(change)).ok_or_else(dismissed)
    }

    pub async fn changed(&self) {
        self.changed.notified().await;
    }

    /// Runs a task, and shows its failure.
    pub fn spawn<F: Future<Output = Result<()>> + 'static>(
        &self,
        task: impl FnOnce(Self) -> F,
    ) -> AbortHandle {
        let (ui, task) = (self.clone(), task(self.clone()));
        let report = async move {
            let failure = task.await.err().filter(|error| error.code != Code::Cancelled);
            ui.with(|state| failure.map(|error| state.say(error, DANGER)));
        };
        spawn_local(report).abort_handle()
    }

    pub fn client(&self) -> Client {
        self.client.borrow().clone()
    }

    pub fn reconnected(&self, client: Client) {
        self.client.send_replace(client);
    }

    /// Waits for a connection, if there is none.
    pub async fn online(&self) -> Client {
        _ = self.client.subscribe().wait_for(|client| !client.is_lost()).await;
        self.client()
    }

    /// Fails at once while there is no connection.
    pub async fn ask<I: Serialize, O: DeserializeOwned>(
        &self,
        to: &str,
        op: Op<'_, I, O>,
        input: I,
    ) -> Result<O> {
        self.client().ask(to, op, input).await
    }

    /// Hears a mount's events for good. `None` comes whenever some may have been missed, and at the start.
    pub async fn listen<T: DeserializeOwned>(
        &self,
        mount: &str,
        mut hear: impl FnMut(Option<T>),
    ) -> Result<()> {
        loop {
            let client = self.online().await;
            let hear_all = async |mut events: Exchange| loop {
                match events.next().await? {
                    Answer::Ack(_) => hear(None),
                    Answer::Activity(Numbered { activity: Activity::Item { value }, .. }) => {
                        hear(serde_json::from_value(value).ok());
                    }
                    _ => return Ok::<_, Error>(()),
                }
            };
            _ = futures::TryFutureExt::and_then(client.send(mount, SUBSCRIBE, ()), hear_all).await;
            super::connection::pause(&client).await;
        }
    }
}
