//! A frame about one session, card or grant. This node is asked first, so its own sessions never touch NATS.

use futures::{
    FutureExt, StreamExt,
    future::join_all,
    stream::{self, FuturesUnordered},
};
use mountbus_protocol::{
    Answer, Request, SessionId,
    agents::{self, RESUME, Resume},
    builtin::Select,
    sessions::{self, Read, TRANSCRIPT},
};
use mountbus_runtime::{Code, Error, Result, nats::Member};
use tokio::time::timeout;

use super::{
    roster::up,
    sharing::{Answers, Asked, PATIENCE, first, whole},
};

pub fn answer(asked: Asked, misses: &'static [Code]) -> Answers {
    let here = asked.send(None, &asked.request);
    let answers = async move {
        let miss = match first(here).await {
            (Answer::Error(miss), _) if misses.contains(&miss.code) => miss,
            answers => return whole(answers),
        };
        let select: Select = asked.fields();
        let session = select.turn_id.clone().map(|turn| turn.session).or(select.session_id.clone());
        let found = match session {
            // The session is here, and has no such turn.
            Some(_) if miss.code == Code::NoSuchTurn => Err(miss),
            Some(session) => from_owner(&asked, session, miss).await,
            None => from_whoever_has_it(&asked, select, misses, miss).await,
        };
        found.unwrap_or_else(|error| whole((Answer::Error(error), stream::empty().boxed())))
    };
    answers.flatten_stream().boxed()
}

/// Only one node is sent the frame, even if an import has put the same id on two.
async fn from_owner(asked: &Asked, session: SessionId, miss: Error) -> Result<Answers> {
    let (owners, key) = (&asked.sessions.owners, (asked.bus.caller().user.clone(), session.clone()));
    if let Some(name) = owners.get(&key) {
        if asked.down().contains(&name) {
            let message =
                format_args!("session {session} is on node {name}, which is down; try again once it is back");
            return Err(Error::new(Code::Unavailable, message).retryable());
        }
        if let Some(owner) = up(&asked.node).iter().find(|member| member.name == name) {
            match first(asked.send(Some(owner), &asked.request)).await {
                (Answer::Error(error), _) if error.code == Code::NoSuchSession => _ = owners.remove(&key),
                answers => return Ok(whole(answers)),
            }
        }
    }
    let read = Read::latest(session, 0);
    let probe = asked.aside(sessions::MOUNT, TRANSCRIPT.name, read);
    let (owner, _) = first_to_have_it(asked, &probe, &[Code::NoSuchSession], miss).await?;
    owners.insert(key, owner.name.clone());
    Ok(asked.send(Some(&owner), &asked.request))
}

async fn from_whoever_has_it(asked: &Asked, select: Select, misses: &[Code], miss: Error) -> Result<Answers> {
    if let Some(id) = select.request_id.clone() {
        // Two clients may use the same id, each on its own node.
        let probe = asked.aside(agents::MOUNT, RESUME.name, Resume { turn: select, after: 0 });
        let probes = up(&asked.node)
            .into_iter()
            .map(|member| timeout(PATIENCE, first(asked.send(Some(&member), &probe))));
        let turns =
            join_all(probes).await.into_iter().filter(|probed| matches!(probed, Ok((Answer::Ack(_), _))));
        if turns.count() > 1 {
            let message = format_args!("several of your turns have the request id {id}; use `turnId`");
            return Err(Error::new(Code::Ambiguous, message));
        }
    }
    first_to_have_it(asked, &asked.request, misses, miss).await.map(|(_, answers)| answers)
}

async fn first_to_have_it(
    asked: &Asked,
    request: &Request,
    misses: &[Code],
    miss: Error,
) -> Result<(Member, Answers)> {
    let ask = |member: Member| first(asked.send(Some(&member), request)).map(|answers| (member, answers));
    let (mut asking, mut trouble) =
        (up(&asked.node).into_iter().map(ask).collect::<FuturesUnordered<_>>(), None);
    while let Some((member, answers)) = asking.next().await {
        match answers {
            (Answer::Error(error), _) if misses.contains(&error.code) => {}
            // Another node may yet have it.
            (Answer::Error(error), _) => trouble = Some(error),
            answers => return Ok((member, whole(answers))),
        }
    }
    let down = asked.down();
    Err(trouble.unwrap_or_else(|| match down.join(", ") {
        names if names.is_empty() => miss,
        names => {
            let message =
                format_args!("{miss}, on any node that is up; it may be on one that is down: {names}");
            Error::new(Code::Unavailable, message).retryable()
        }
    }))
}
