//! Gathers the topics that a message may belong to, and has one chosen.

use mountbus_protocol::{
    sessions::{self, List},
    topics::{Routed, Topic},
};
use mountbus_runtime::{Bus, Result};

use super::{
    choice::{Candidate, choose},
    ops::{Liberty, Route, Routing},
    reports,
};
use crate::{
    relevance::{Vector, embed, embed_one, exchange},
    session_state::ops::{CLOSEST, Closest, read_turns},
};

pub const RECENT_TOPICS: usize = 20;
const OTHERS_SHOWN: usize = 3;
/// How many topics' latest exchanges are embedded while the user waits, if the background has not come to them.
const MAX_EMBEDDED_AT_ONCE: usize = 3;

pub async fn route(bus: &Bus, Route { text, agent, session, liberty }: Route) -> Result<Option<Routing>> {
    let count = if liberty == Liberty::None { OTHERS_SHOWN + 1 } else { RECENT_TOPICS };
    let mut topics = reports::latest(bus, &agent, count).await?;
    let recent = topics.clone();
    if let Some(id) = &session {
        let current = read_turns(bus, id, 0, None).await?.session;
        if current.ephemeral {
            return Ok(None);
        }
        topics.retain(|topic| topic.session_id != *id && topic.title != current.title);
        topics.splice(..0, reports::report(bus, &current).await);
    }

    let (chosen, routed) = if liberty == Liberty::None {
        let title = topics.first().filter(|_| session.is_some()).map(|topic| topic.title.clone());
        (session, title.map_or(Routed::New, |title| Routed::Chosen { title }))
    } else {
        let has_current = session.is_some() || liberty == Liberty::FromLatest;
        let candidate =
            |(place, topic)| Candidate { topic, similarity: None, is_current: has_current && place == 0 };
        let mut candidates: Vec<_> = topics.into_iter().enumerate().map(candidate).collect();
        if !candidates.is_empty()
            && let Some(meaning) = embed_one(bus, &text).await
        {
            let project = Some(bus.caller().project.clone().unwrap_or_default());
            let among = List { target_key: Some(agent), project, ..List::default() };
            if let Err(error) = compare(bus, meaning, among, &mut candidates).await {
                tracing::warn!(%error, "a message is routed by keywords alone");
            }
        }
        // A session that holds only a greeting has no topic yet, so a new one starts there.
        let unused =
            session.filter(|_| candidates.first().is_some_and(|current| current.topic.asked.is_empty()));
        choose(&text, &candidates).map_or((unused, Routed::New), |Topic { session_id, title, .. }| {
            (Some(session_id.clone()), Routed::Matched { title: title.clone() })
        })
    };
    let others = recent
        .into_iter()
        .filter(|topic| Some(&topic.session_id) != chosen.as_ref() && !topic.asked.is_empty());
    Ok(Some(Routing { others: others.take(OTHERS_SHOWN).collect(), session: chosen, routed }))
}

/// Gives each candidate its similarity, and adds the older topics that are close to the message.
async fn compare(bus: &Bus, meaning: Vector, among: List, candidates: &mut Vec<Candidate>) -> Result<()> {
    let wanted = candidates.iter().map(|candidate| candidate.topic.session_id.clone()).collect();
    let Closest { of_wanted, others } =
        bus.ask(sessions::MOUNT, CLOSEST, (meaning.clone(), wanted, among)).await?;
    let mut behind = Vec::new();
    for (candidate, likeness) in candidates.iter_mut().zip(of_wanted) {
        candidate.similarity = likeness.map(|likeness| likeness.similarity);
        if likeness.is_none_or(|likeness| likeness.embedded_turns < candidate.topic.count) {
            behind.push(candidate);
        }
    }
    behind.truncate(MAX_EMBEDDED_AT_ONCE);
    let latest: Vec<_> =
        behind.iter().map(|each| exchange(&each.topic.asked, &each.topic.answered)).collect();
    let vectors =
        embed(bus, &latest.iter().map(String::as_str).collect::<Vec<_>>()).await.unwrap_or_default();
    for (candidate, vector) in behind.into_iter().zip(vectors) {
        let latest = vector.map(|vector| meaning.similarity(&vector));
        candidate.similarity = latest.into_iter().chain(candidate.similarity).reduce(f32::max);
    }

    for (session, similarity) in others {
        // An older version of a topic has its title.
        if !session.closed && !candidates.iter().any(|candidate| candidate.topic.title == session.title) {
            let topic = reports::report(bus, &session).await;
            candidates.extend(topic.map(|topic| Candidate {
                topic,
                similarity: Some(similarity),
                is_current: false,
            }));
        }
    }
    Ok(())
}
