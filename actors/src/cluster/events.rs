//! One subscription to the same mount on every node, those that join later included.

use std::collections::HashMap;

use async_stream::stream;
use futures::{StreamExt, stream::SelectAll};
use mountbus_protocol::{Activity, Answer, Ending, Numbered};
use mountbus_runtime::{Code, nats::Member};

use super::sharing::{Answers, Asked};

/// It ends when this node's own does. A node that is lost has no events until it is back.
pub fn merge(asked: Asked) -> Answers {
    let (mut here, mut members) = (asked.send(None, &asked.request), asked.node.members());
    let mut others = Others::default();
    others.join(&asked, members.borrow_and_update().iter());
    let merged = stream! {
        let mut seq = 0;
        let Some(first) = here.next().await else { return };
        let mut has_ended = first.is_last();
        yield first;
        while !has_ended {
            let answer = tokio::select! {
                Some(answer) = here.next() => Some(answer),
                Some(answer) = others.events.next() => Some(answer).filter(concerns_the_subscriber),
                Ok(()) = members.changed() => {
                    others.join(&asked, members.borrow_and_update().iter());
                    None
                }
                else => return,
            };
            let activity = match answer {
                Some(Answer::Activity(Numbered { activity, .. })) => activity,
                Some(Answer::Error(error)) => Activity::Done(error.into()),
                _ => continue,
            };
            (seq, has_ended) = (seq + 1, matches!(activity, Activity::Done(_)));
            yield Answer::Activity(Numbered { seq, activity });
        }
    };
    merged.boxed()
}

#[derive(Default)]
struct Others {
    events: SelectAll<Answers>,
    subscribed: HashMap<u64, Member>,
}

impl Others {
    fn join<'a>(&mut self, asked: &Asked, members: impl Iterator<Item = (&'a u64, &'a Member)>) {
        self.subscribed.retain(|_, member| !member.is_lost());
        // Under an id of its own, so that a `$cancel` on that node cannot take it for a subscription made there.
        let request = asked.aside(&asked.request.to, &asked.request.op, ());
        for (&id, member) in members.filter(|(_, member)| member.shares) {
            if self.subscribed.insert(id, member.clone()).is_none() {
                self.events.push(asked.send(Some(member), &request));
            }
        }
    }
}

/// Of all the ways in which another node's part can end, only falling behind leaves a gap that nothing else shows.
fn concerns_the_subscriber(answer: &Answer) -> bool {
    match answer {
        Answer::Error(error)
        | Answer::Activity(Numbered {
            activity: Activity::Done(Ending { error: Some(error), .. }), ..
        }) => error.code == Code::Overloaded,
        answer => !answer.is_last(),
    }
}
