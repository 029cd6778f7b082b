//! The ways to reach mountbus, behind one face, so that each is given the same work.

mod command;
mod wire;

use std::{net::SocketAddr, path::PathBuf};

use anyhow::{Context, Result, bail, ensure};
use futures::{StreamExt, TryStreamExt, stream::BoxStream};
use mountbus::{
    Bus,
    protocol::{
        Activity, Answer, Numbered, Op, Reason, SessionId, StreamOp,
        agents::{self, Ack, Prompt},
    },
};
use serde::{Serialize, de::DeserializeOwned};

use self::wire::Wire;
use crate::script::{Reception, Script, Timing};

#[derive(Clone)]
pub struct Endpoint {
    pub address: SocketAddr,
    pub token: String,
}

/// Where a link can be opened.
#[derive(Clone)]
pub enum Door {
    Socket(Endpoint),
    Frames(Endpoint),
    /// The `mountbus` command, in this home.
    Command(PathBuf),
    Embedded(Bus),
}

/// One client, which does one thing at a time.
pub enum Link {
    Wire(Box<Wire>),
    Command(PathBuf),
    Embedded(Bus),
}

impl Door {
    pub async fn open(&self) -> Result<Link> {
        Ok(match self {
            Self::Socket(endpoint) => Link::Wire(Box::new(Wire::socket(endpoint).await?)),
            Self::Frames(endpoint) => Link::Wire(Box::new(Wire::frames(endpoint).await?)),
            Self::Command(home) => Link::Command(home.clone()),
            Self::Embedded(bus) => Link::Embedded(bus.clone()),
        })
    }
}

pub fn prompt(script: &Script) -> Prompt {
    Prompt { text: script.prompt().into(), ..Prompt::default() }
}

impl Link {
    pub async fn ask<I, O>(&mut self, to: &str, op: Op<'_, I, O>, input: I) -> Result<O>
    where
        I: Serialize + Send + 'static,
        O: DeserializeOwned + 'static,
    {
        match self {
            Self::Embedded(bus) => Ok(bus.ask(to, op, input).await?),
            Self::Command(home) => command::call(home, to, op.name, &input).await,
            Self::Wire(wire) => match wire.request(to, op.name, &input).await?.try_next().await? {
                Some(Answer::Reply(reply)) => Ok(serde_json::from_str(reply.get())?),
                other => bail!("{} was answered with {other:?}", op.name),
            },
        }
    }

    /// Sends `$prompt` or `$resume`, and returns once it is acknowledged.
    pub async fn follow<I: Serialize + Send + 'static>(
        &mut self,
        op: StreamOp<'_, I, Ack, Numbered>,
        input: I,
        script: Script,
    ) -> Result<Following<'_>> {
        let reception = Reception::of(script);
        let (ack, activity) = match self {
            Self::Command(_) => bail!("the command line shows a turn as text only"),
            Self::Embedded(bus) => {
                let streamed = bus.stream(agents::MOUNT, op, input).await?;
                (streamed.ack.clone(), streamed.err_into().boxed())
            }
            Self::Wire(wire) => {
                let mut answers = wire.request(agents::MOUNT, op.name, &input).await?;
                let ack = match answers.try_next().await? {
                    Some(Answer::Ack(ack)) => serde_json::from_str(ack.get())?,
                    other => bail!("{} was answered with {other:?}", op.name),
                };
                let activity = answers.map(|answer| match answer? {
                    Answer::Activity(numbered) => Ok(numbered),
                    other => bail!("{other:?} came in the middle of a turn"),
                });
                (ack, activity.boxed())
            }
        };
        Ok(Following { ack, activity, reception })
    }

    /// A whole turn, with its text checked.
    pub async fn turn(&mut self, prompt: Prompt, script: Script) -> Result<(SessionId, Timing)> {
        if let Self::Command(home) = self {
            return command::send(home, prompt, script).await;
        }
        let following = self.follow(agents::PROMPT, prompt, script).await?;
        Ok((following.ack.session_id.clone(), following.complete().await?))
    }

    /// The first turn of a new session.
    pub async fn recite(&mut self, script: Script) -> Result<Timing> {
        Ok(self.turn(prompt(&script), script).await?.1)
    }
}

pub struct Following<'a> {
    pub ack: Ack,
    activity: BoxStream<'a, Result<Numbered>>,
    pub reception: Reception,
}

impl Following<'_> {
    pub async fn first_token(&mut self) -> Result<()> {
        while !self.reception.has_begun() {
            ensure!(self.step().await?.is_none(), "the turn ended before its first token");
        }
        Ok(())
    }

    pub async fn complete(mut self) -> Result<Timing> {
        self.until_done(Reason::Complete).await?;
        self.reception.check_whole()
    }

    pub async fn until_done(&mut self, expected: Reason) -> Result<()> {
        loop {
            if let Some(reason) = self.step().await? {
                ensure!(reason == expected, "the turn ended as {reason:?}, not {expected:?}");
                return Ok(());
            }
        }
    }

    async fn step(&mut self) -> Result<Option<Reason>> {
        match self.activity.try_next().await?.context("the turn had no `done`")?.activity {
            Activity::Token { text } => self.reception.push(&text),
            Activity::Done(ending) => {
                return ending.error.map_or(Ok(Some(ending.reason)), |error| Err(error.into()));
            }
            _ => {}
        }
        Ok(None)
    }
}
