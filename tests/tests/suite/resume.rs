//! `$resume`, and watchers that come, go and dawdle.

use mountbus::Code;
use mountbus_tests::{
    AGENTS, Chat, Exchange, Folder, Gate, Link, Outcome, Provider, Script, assert_error, eventually,
};
use serde_json::{Value, json};

const PIECES: [&str; 4] = ["中", "🙂 ", "and ", "more"];

/// Starts a turn with a frame for each piece, which then waits at the gate that is returned.
async fn piecemeal(provider: &Provider, link: &Link) -> (Exchange, Gate) {
    let gates = PIECES.map(|_| Gate::default());
    let script = PIECES
        .iter()
        .zip(&gates)
        .fold(Script::stream().thinking("hm"), |script, (piece, gate)| script.token(piece).wait(gate));
    provider.will(script.token(".").finish());
    let mut turn = link.send_as("b", AGENTS, "$prompt", json!({"text": "hi"})).await;
    for (place, gate) in gates.iter().enumerate() {
        turn.until_text(&PIECES[..=place].concat()).await;
        if place + 1 < gates.len() {
            gate.open();
        }
    }
    let [.., last] = gates;
    (turn, last)
}

/// One watcher for each `seq` that `turn` has seen, and one from the start.
async fn resume_from_every_seq(link: &Link, turn: &Exchange) -> Vec<Exchange> {
    let mut watchers = Vec::new();
    for after in 0..=turn.seq() {
        let select = json!({"sessionId": turn.session(), "requestId": "b", "after": after});
        watchers.push(link.send(AGENTS, "$resume", select).await.acknowledged().await);
    }
    watchers
}

/// What a client had, with what it is sent on resuming, is the whole turn.
async fn check(watchers: Vec<Exchange>, seen: &[Value], whole: &Outcome) {
    for (after, mut watcher) in watchers.into_iter().enumerate() {
        watcher.outcome().await;
        assert_eq!(watcher.frames[0]["payload"], seen[0]["payload"]);
        assert_eq!(watcher.frames[1]["seq"], after + 1);
        assert_eq!(&Outcome::of(&[&seen[..=after], &watcher.frames].concat()), whole, "after {after}");
    }
}

fn whole(reason: &str, end: &str) -> Outcome {
    Outcome { thinking: "hm".into(), ..Outcome::ended(reason, &(PIECES.concat() + end)) }
}

#[tokio::test]
async fn a_running_turn_is_resumed_from_every_seq_and_followed_live() {
    let chat = Chat::start().await;
    let (turn, gate) = piecemeal(&chat.provider, &chat).await;
    let watchers = resume_from_every_seq(&chat, &turn).await;
    gate.open();
    check(watchers, &turn.frames, &whole("complete", ".")).await;
}

#[tokio::test]
async fn a_stored_turn_is_resumed_from_every_seq() {
    let chat = Chat::on_disk().await;
    let (mut turn, gate) = piecemeal(&chat.provider, &chat).await;
    gate.open();
    turn.outcome().await;
    chat.follow_up(&turn.session(), "a later turn").await;
    let chat = chat.restart().await;
    check(resume_from_every_seq(&chat, &turn).await, &turn.frames, &whole("complete", ".")).await;
}

#[tokio::test]
async fn a_turn_that_a_crash_cut_short_is_resumed_from_every_seq() {
    let provider = Provider::start().await;
    let folder = Folder::using(&provider);
    let server = folder.serve().await;
    let link = server.link().await;
    let (turn, _gate) = piecemeal(&provider, &link).await;
    eventually("the text", async || {
        link.transcript(&turn.session()).await["messages"][1]["seq"].as_u64() >= Some(turn.seq())
    })
    .await;
    server.kill().await;

    let server = folder.serve().await;
    let link = server.link().await;
    check(resume_from_every_seq(&link, &turn).await, &turn.frames, &whole("interrupted", "")).await;
    // A client may have seen more than reached the disk.
    let mut ahead = link.send(AGENTS, "$resume", json!({"turnId": turn.turn(), "after": 99})).await;
    assert_eq!(ahead.outcome().await, Outcome::ended("interrupted", ""));
}

#[tokio::test]
async fn a_reload_reads_the_transcript_and_resumes_where_that_ends() {
    let chat = Chat::start().await;
    let (turn, gate) = piecemeal(&chat.provider, &chat).await;
    let reply = async || chat.transcript(&turn.session()).await["messages"][1].clone();
    eventually("some text", async || reply().await["text"] != "").await;
    let stored = reply().await;
    let mut rest =
        chat.send(AGENTS, "$resume", json!({"turnId": stored["turnId"], "after": stored["seq"]})).await;
    gate.open();
    assert_eq!(
        stored["text"].as_str().unwrap().to_owned() + &rest.outcome().await.text,
        PIECES.concat() + "."
    );
}

#[tokio::test]
async fn a_watcher_that_reads_nothing_holds_up_nobody_and_misses_nothing() {
    let mut chat = Chat::start().await;
    let (slow_link, gate) = (Link::post(&chat.serve()), Gate::default());
    // More than the sockets between the server and the watcher can hold.
    let (piece, pieces) = ("x".repeat(32 << 10), 400);
    let script = (0..pieces).fold(Script::stream().wait(&gate), |script, _| script.token(&piece));
    chat.provider.will(script.finish());
    let mut slow = slow_link.prompt(json!({"text": "hi"})).await;
    let mut quick = chat.send(AGENTS, "$resume", json!({"turnId": slow.turn()})).await.acknowledged().await;
    gate.open();

    let expected = Outcome::complete(&piece.repeat(pieces));
    assert!(quick.outcome().await == expected, "the quick watcher was sent other text");
    assert!(slow.outcome().await == expected, "the slow watcher was sent other text");
}

#[tokio::test]
async fn a_turn_that_never_was_is_refused() {
    let chat = Chat::start().await;
    let session = chat.begin("hi").await;
    for (select, code) in [
        (json!({"turnId": format!("{session}.2")}), Code::NoSuchTurn),
        (json!({"turnId": format!("{session}.0")}), Code::NoSuchTurn),
        (json!({"sessionId": session, "requestId": "other"}), Code::NoSuchTurn),
        (json!({"sessionId": "other"}), Code::NoSuchSession),
        (json!({"turnId": "other"}), Code::BadPayload),
        (json!({}), Code::BadPayload),
    ] {
        for op in ["$resume", "$cancel"] {
            assert_error(&chat.refusal(AGENTS, op, select.clone()).await, code, &[]);
        }
    }
}
