//! Turns that are cut short by a cancel, a stop or `kill -9`, and what is there afterwards.

use mountbus_tests::{AGENTS, Folder, Link, Outcome, Provider, SESSIONS, Script, eventually};
use serde_json::json;

#[tokio::test]
async fn after_a_kill_in_mid_stream_the_prompt_and_the_partial_reply_are_there() {
    let provider = Provider::start().await;
    let folder = Folder::using(&provider);
    let server = folder.serve().await;
    let link = server.link().await;
    let session = link.begin("one").await;
    provider.will(Script::stream().token("the first half").hang());
    let prompt = json!({"text": "two", "sessionId": session});
    let _turn = link.send_as("second", AGENTS, "$prompt", prompt.clone()).await;
    eventually("the text to be on disk", async || !folder.files_holding("the first half").is_empty()).await;
    server.kill().await;

    let server = folder.serve().await;
    let link = server.link().await;
    assert_eq!(
        link.dialogue(&session).await,
        ["user: one", "complete: re: one", "user: two", "interrupted: the first half"]
    );
    let mut resent = link.send_as("second", AGENTS, "$prompt", prompt).await;
    assert_eq!(resent.outcome().await, Outcome::ended("interrupted", "the first half"));
    assert_eq!(provider.requests().len(), 2);
}

/// Stops a turn in the given way at each of its steps, and then prompts again. The provider refuses any history
/// that a hosted one would.
async fn check_interrupt(how: &str, reason: &str) {
    let provider = Provider::start().await;
    let folder = Folder::using(&provider);
    let mut server = folder.serve().await;
    for (thinking, text, history) in [
        ("", "", &["user: one\n\ntwo"][..]),
        ("hm", "", &["user: one\n\ntwo"]),
        ("hm", "\n", &["user: one\n\ntwo"]),
        ("hm", "half", &["user: one", "assistant: half", "user: two"]),
    ] {
        let (link, asked) = (server.link().await, provider.requests().len());
        provider.will(Script::stream().thinking(thinking).token(text).hang());
        let mut turn = link.prompt(json!({"text": "one"})).await;
        let session = turn.session();
        eventually("the request", async || provider.requests().len() > asked).await;
        // Leading blank space is held back, in case a `<think>` follows.
        turn.until(|so_far| so_far.thinking == thinking && so_far.text.trim() == text.trim()).await;
        match how {
            "cancel" => _ = link.ask(AGENTS, "$cancel", json!({"turnId": turn.turn()})).await,
            "stop" => {
                server.stop().await;
                assert_eq!(turn.outcome().await.reason, reason);
                server = folder.serve().await;
            }
            _ => {
                eventually("the save", async || {
                    link.transcript(&session).await["messages"][1]["seq"].as_u64() >= Some(turn.seq())
                })
                .await;
                server.kill().await;
                server = folder.serve().await;
            }
        }
        let link = server.link().await;
        assert_eq!(link.follow_up(&session, "two").await, Outcome::complete("re: two"));
        assert_eq!(provider.last().dialogue(), history);
        assert_eq!(link.dialogue(&session).await[1].trim(), format!("{reason}: {text}").trim());
    }
}

#[tokio::test]
async fn a_session_goes_on_after_a_cancel_at_any_step() {
    check_interrupt("cancel", "cancelled").await;
}

#[tokio::test]
async fn a_session_goes_on_after_a_stop_at_any_step() {
    check_interrupt("stop", "interrupted").await;
}

#[tokio::test]
async fn a_session_goes_on_after_a_kill_at_any_step() {
    check_interrupt("kill", "interrupted").await;
}

/// One change to one of the sessions, or a new session.
async fn change(link: &Link, sessions: &mut Vec<String>, random: &mut fastrand::Rng) {
    let text = random.u32(..).to_string();
    if sessions.len() < 3 || random.u8(..3) == 0 {
        return sessions.push(link.begin(&text).await);
    }
    let place = random.usize(..sessions.len());
    let payload = json!({"sessionId": sessions[place], "title": text, "format": "json", "closed": false});
    let ask = async |op| link.ask(SESSIONS, op, payload.clone()).await;
    // Deletions are rare, because each brings the index on disk up to date.
    match random.u8(..40) {
        0 => {
            sessions.swap_remove(place);
            ask("delete").await;
        }
        1 => {
            let document = ask("export").await["content"].take();
            ask("delete").await;
            link.ask(SESSIONS, "import", json!({"document": document})).await;
        }
        2..8 => sessions.push(link.fork(&sessions[place], 1).await),
        8..20 => _ = ask(["rename", "mark_read", "close"][random.usize(..3)]).await,
        _ => _ = link.follow_up(&sessions[place], &text).await,
    }
}

#[tokio::test]
async fn after_any_mix_of_changes_a_kill_leaves_every_session_as_it_was() {
    let provider = Provider::start().await;
    let (folder, mut random) = (Folder::using(&provider), fastrand::Rng::with_seed(4));
    let (mut server, mut sessions) = (folder.serve().await, Vec::new());
    let state =
        async |link: &Link| (link.transcripts().await, link.ask(SESSIONS, "unread", json!(null)).await);
    for (changes, keeps_index) in [(5, true), (40, true), (300, true), (40, false), (40, true)] {
        let link = server.link().await;
        for _ in 0..changes {
            change(&link, &mut sessions, &mut random).await;
        }
        let before = state(&link).await;
        assert_eq!(before.0.len(), sessions.len());
        server.kill().await;
        if !keeps_index {
            crate::store::remove_index(&folder);
        }
        server = folder.serve().await;
        assert_eq!(state(&server.link().await).await, before);
    }
}
