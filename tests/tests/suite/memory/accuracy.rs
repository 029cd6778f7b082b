//! Recall and routing on the held-out sets, with the model and by keywords alone. `--nocapture` prints the figures.

use std::{collections::HashMap, fs};

use mountbus_tests::{AGENTS, Chat, SESSIONS, Script, eventually, outside};
use serde_json::json;

use super::{TOPICS, add_model, keep, recall, whole_turn};

fn fixture(name: &str) -> String {
    let text =
        fs::read_to_string(outside::in_repository(&format!("tests/fixtures/relevance/{name}.txt"))).unwrap();
    text.split_once('\n').expect("a comment, and then the data").1.into()
}

#[derive(Debug, Default)]
struct Recalls {
    answerable: usize,
    came_first: usize,
    was_recalled: usize,
    unanswerable: usize,
    recalled_nothing: usize,
    notes_recalled: usize,
}

async fn recalls(chat: &Chat, set: &str) -> Recalls {
    let (mut messages, mut note, mut score) = (Vec::new(), None, Recalls::default());
    for line in set.lines() {
        match line.strip_prefix("  ") {
            Some(message) => messages.push((message, note)),
            None if line == "-" => note = None,
            None => {
                keep(chat, line).await;
                note = Some(line);
            }
        }
    }
    for (message, note) in messages {
        let found: Vec<String> =
            serde_json::from_value(recall(chat, json!({"text": message})).await).unwrap();
        let place = found.iter().position(|text| Some(&**text) == note);
        score.answerable += usize::from(note.is_some());
        score.came_first += usize::from(place == Some(0));
        score.was_recalled += usize::from(place.is_some());
        score.unanswerable += usize::from(note.is_none());
        score.recalled_nothing += usize::from(note.is_none() && found.is_empty());
        score.notes_recalled += found.len();
    }
    score
}

/// Each kind of message, as how many were right and how many there were.
#[derive(Debug, Default)]
struct Routes {
    stays: [usize; 2],
    returns: [usize; 2],
    starts: [usize; 2],
}

impl Routes {
    fn right(&self) -> usize {
        self.stays[0] + self.returns[0] + self.starts[0]
    }
}

/// A wrong choice is corrected, as a user would, before the next message.
async fn routes(chat: &Chat, set: &str) -> Routes {
    chat.set("topics.agents", json!([AGENTS])).await;
    let mut score = Routes::default();
    for (number, block) in set.split("\n\n").enumerate() {
        let (user, mut sessions, mut current) =
            (chat.as_user(&format!("user-{number}")), HashMap::new(), None);
        for line in block.lines() {
            let [topic, message, reply] = line.split(" | ").collect::<Vec<_>>()[..] else { panic!("{line}") };
            chat.provider.will(Script::says(reply));
            let turn = whole_turn(&user, json!({"text": message})).await;
            let (mut session, meant): (_, Option<&String>) = (turn.session(), sessions.get(topic));
            let is_right =
                meant.map_or(turn.all_of("routed")[0]["choice"] == "new", |meant| *meant == session);
            let tally = match meant {
                None => &mut score.starts,
                Some(_) if current == Some(topic) => &mut score.stays,
                Some(_) => &mut score.returns,
            };
            // The first message has nowhere else to go.
            if current.replace(topic).is_some() {
                *tally = [tally[0] + usize::from(is_right), tally[1] + 1];
            }
            if !is_right {
                chat.provider.will(Script::says(reply));
                let ack = user.ask(TOPICS, "move", json!({"turnId": turn.turn(), "to": meant})).await;
                user.send(AGENTS, "$resume", json!({"turnId": ack["turnId"]})).await.outcome().await;
                session = ack["sessionId"].as_str().unwrap().into();
            }
            sessions.insert(topic, session);
            let search = json!({"query": "anything"});
            eventually("the exchange to be embedded", async || {
                user.ask(SESSIONS, "search", search.clone()).await["isBehind"].is_null()
            })
            .await;
        }
    }
    score
}

#[tokio::test]
async fn meaning_recalls_more_than_keywords_alone() {
    let (chat, set) = (Chat::on_disk().await, fixture("recall-held-out"));
    if add_model(&chat).await {
        let (together, alone) = (recalls(&chat, &set).await, recalls(&Chat::start().await, &set).await);
        println!("with meaning: {together:?}\nkeywords alone: {alone:?}");
        assert!(together.came_first > alone.came_first && together.was_recalled > alone.was_recalled);
    }
}

#[tokio::test]
async fn meaning_routes_better_than_keywords_alone() {
    let (chat, set) = (Chat::on_disk().await, fixture("routing-held-out"));
    if add_model(&chat).await {
        let (together, alone) = (routes(&chat, &set).await, routes(&Chat::start().await, &set).await);
        println!("with meaning: {together:?}\nkeywords alone: {alone:?}");
        assert!(together.right() > alone.right());
    }
}
