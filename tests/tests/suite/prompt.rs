//! `$prompt`: its frames, its session, and when it is refused or joins another.

use futures::future::join_all;
use mountbus::Code;
use mountbus_tests::{AGENTS, Chat, Gate, Link, Outcome, SESSIONS, Script, assert_error, eventually};
use serde_json::json;

#[tokio::test]
async fn a_turn_is_an_ack_then_numbered_activity_then_one_done() {
    let mut chat = Chat::start().await;
    let server = chat.serve();
    for (id, link) in [("a", Link::socket(&server).await), ("b", Link::post(&server))] {
        let gate = Gate::default();
        chat.provider.will(Script::stream().thinking("hm").token("The ").wait(&gate).token("end").finish());
        let mut turn = link.send_as(id, AGENTS, "$prompt", json!({"text": "hi"})).await;
        turn.until_text("The ").await;
        gate.open();
        turn.outcome().await;

        let activity = |seq, payload| json!({"id": id, "op": "$activity", "seq": seq, "payload": payload});
        let expected = [
            json!({"id": id, "op": "$ack", "payload": {"sessionId": turn.session(), "turnId": turn.turn()}}),
            activity(1, json!({"kind": "thinking", "text": "hm"})),
            activity(2, json!({"kind": "token", "text": "The "})),
            activity(3, json!({"kind": "token", "text": "end"})),
            activity(4, json!({"kind": "done", "reason": "complete"})),
        ];
        assert_eq!(turn.frames, expected);
    }
}

#[tokio::test]
async fn a_busy_session_refuses_a_second_prompt_however_its_id_is_spelled() {
    let (chat, gate) = (Chat::start().await, Gate::default());
    chat.provider.will(Script::stream().wait(&gate).token("slow").finish());
    let mut first = chat.prompt(json!({"text": "one"})).await;
    let session = first.session();
    for spelling in [session.clone(), session.to_uppercase(), session.replace('-', "")] {
        let error = chat.refusal(AGENTS, "$prompt", json!({"text": "two", "sessionId": spelling})).await;
        assert_error(&error, Code::Busy, &[&session, "$cancel"]);
    }
    gate.open();
    first.outcome().await;
    chat.follow_up(&session, "three").await;
    assert_eq!(
        chat.dialogue(&session).await,
        ["user: one", "complete: slow", "user: three", "complete: re: three"]
    );
}

#[tokio::test]
async fn of_prompts_that_race_for_a_session_exactly_one_runs() {
    let chat = Chat::on_disk().await;
    let session = chat.begin("one").await;
    chat.provider.improvise(|_| Script::stream().hang());
    let race = (0..20).map(async |_| {
        let mut turn = chat.send(AGENTS, "$prompt", json!({"text": "two", "sessionId": session})).await;
        turn.next().await.unwrap()["payload"]["code"].clone()
    });
    let codes = join_all(race).await;
    assert_eq!(codes.iter().filter(|code| *code == "busy").count(), 19, "{codes:?}");
    assert_eq!(chat.dialogue(&session).await[2..], ["user: two", "streaming: "]);
}

#[tokio::test]
async fn a_prompt_that_is_sent_again_joins_the_first_while_it_runs_afterwards_and_after_a_restart() {
    let (chat, gate) = (Chat::on_disk().await, Gate::default());
    let send = async |chat: &Chat| chat.send_as("same", AGENTS, "$prompt", json!({"text": "hi"})).await;
    chat.provider.will(Script::stream().token("only ").wait(&gate).token("once").finish());
    let (mut first, at_once) = (send(&chat).await, send(&chat).await);
    first.until_text("only ").await;
    let in_mid_reply = send(&chat).await.acknowledged().await;
    gate.open();
    assert_eq!(first.outcome().await, Outcome::complete("only once"));

    for mut copy in [at_once, in_mid_reply, send(&chat).await] {
        assert_eq!((copy.outcome().await, copy.turn()), (first.so_far(), first.turn()));
    }
    let chat = chat.restart().await;
    let mut copy = send(&chat).await;
    assert_eq!((copy.outcome().await, copy.turn()), (first.so_far(), first.turn()));
    assert_eq!(chat.provider.requests().len(), 1);
}

#[tokio::test]
async fn the_same_id_with_another_payload_or_from_another_user_is_a_new_request() {
    let chat = Chat::start().await;
    for (user, text) in [("ann", "one"), ("ann", "two"), ("bob", "one")] {
        let mut turn = chat.as_user(user).send_as("1", AGENTS, "$prompt", json!({"text": text})).await;
        assert_eq!(turn.outcome().await, Outcome::complete(&format!("re: {text}")));
    }
    assert_eq!(chat.provider.requests().len(), 3);
}

#[tokio::test]
async fn a_turn_runs_on_when_its_client_leaves() {
    let mut chat = Chat::start().await;
    let server = chat.serve();
    for link in [Link::socket(&server).await, Link::post(&server)] {
        let gate = Gate::default();
        chat.provider.will(Script::stream().token("seen, ").wait(&gate).token("unseen").finish());
        let mut turn = link.prompt(json!({"text": "hi"})).await;
        turn.until_text("seen, ").await;
        let session = turn.session();
        drop((turn, link));
        let watchers = async || chat.ask("system.mounts", "list", json!({"under": AGENTS})).await;
        eventually("the client to be missed", async || {
            watchers().await["mounts"][0]["counters"]["active"] == 0
        })
        .await;
        gate.open();
        eventually("the whole reply", async || chat.dialogue(&session).await[1] == "complete: seen, unseen")
            .await;
    }
}

#[tokio::test]
async fn many_turns_on_one_socket_keep_their_own_text() {
    let mut chat = Chat::on_disk().await;
    let link = Link::socket(&chat.serve()).await;
    join_all((0..100).map(async |n| {
        assert_eq!(link.turn(json!({"text": n.to_string()})).await, Outcome::complete(&format!("re: {n}")));
    }))
    .await;
}

#[tokio::test]
async fn a_session_keeps_its_first_target_and_project() {
    let chat = Chat::start().await;
    let mut first =
        chat.prompt(json!({"text": "one", "target": " /System/Config ", "project": "blue"})).await;
    first.outcome().await;
    let session = first.session();
    for (field, other, code) in
        [("target", "system.mounts", Code::WrongTarget), ("project", "red", Code::BadPayload)]
    {
        let error =
            chat.refusal(AGENTS, "$prompt", json!({"text": "two", "sessionId": session, field: other})).await;
        assert_error(&error, code, &[other]);
    }
    chat.follow_up(&session, "three").await;
    assert_eq!(chat.provider.last().snapshot()["mount"], "system.config");

    let stored = chat.transcript(&session).await;
    assert_eq!(
        json!(["targetKey", "user", "agent", "project", "turns"].map(|field| &stored[field])),
        json!(["system.config", "local", AGENTS, "blue", 2])
    );
}

#[tokio::test]
async fn another_users_session_is_as_unknown_as_one_that_never_was() {
    let chat = Chat::start().await;
    let (ann, bob) = (chat.as_user("ann"), chat.as_user("bob"));
    let mut bobs_events = bob.send(SESSIONS, "$subscribe", json!(null)).await.acknowledged().await;
    chat.provider.will(Script::stream().token("for Ann").hang());
    let mut turn = ann.send_as("anns", AGENTS, "$prompt", json!({"text": "private"})).await;
    turn.until_text("for Ann").await;

    let everything =
        json!({"sessionId": turn.session(), "text": "x", "title": "x", "format": "md", "user": "ann"});
    let by_session = ["$prompt", "$cancel", "$resume"].map(|op| (AGENTS, op)).into_iter();
    for (to, op) in by_session.chain(
        ["read", "export", "rename", "fork", "branches", "close", "mark_read", "delete"]
            .map(|op| (SESSIONS, op)),
    ) {
        assert_eq!(bob.refusal(to, op, everything.clone()).await.code, Code::NoSuchSession, "{op}");
    }
    for op in ["$cancel", "$resume"] {
        assert_eq!(bob.refusal(AGENTS, op, json!({"turnId": turn.turn()})).await.code, Code::NoSuchSession);
        assert_eq!(bob.refusal(AGENTS, op, json!({"requestId": "anns"})).await.code, Code::NoSuchTurn);
    }
    for mount in [AGENTS, SESSIONS] {
        let shows_it = async |link: &Link| {
            link.ask(mount, "$snapshot", json!(null)).await.to_string().contains(&turn.session())
        };
        assert_eq!((shows_it(&ann).await, shows_it(&bob).await), (true, false), "{mount}");
    }
    let bobs = bob.begin("mine").await;
    assert_eq!(bob.titles(json!({})).await, ["mine"]);
    assert_eq!(bobs_events.item().await["sessionId"], bobs);
    assert_eq!(ann.ask(AGENTS, "$cancel", json!({"requestId": "anns"})).await, json!({"cancelled": true}));
}

#[tokio::test]
async fn a_pinned_chat_cannot_be_aimed_elsewhere_even_through_an_older_session() {
    let chat = Chat::start().await;
    let older = chat.begin("hi").await;
    chat.set("chat.target", "System/Config").await;
    chat.set("features.retargeting", false).await;
    chat.begin("by default").await;
    assert_eq!(chat.provider.last().snapshot()["mount"], "system.config");
    for prompt in [json!({"text": "hi", "target": AGENTS}), json!({"text": "hi", "sessionId": older})] {
        assert_error(
            &chat.refusal(AGENTS, "$prompt", prompt).await,
            Code::Forbidden,
            &["features.retargeting"],
        );
    }
}
