//! Every op of every system mount, tried by those who must get nothing of Ann's from it.

use std::collections::BTreeSet;

use mountbus::Announcement;
use mountbus_tests::{
    AGENTS, CONFIG, INFERENCE, LOCAL, Link, MOUNTS, SESSIONS, assert_mentions, http_client, mcp_request,
    through_mcp,
};
use serde_json::{Value, json};

use self::Who::{Anns, Anyone, Granted, Owner};
use super::{
    APPROVALS, TOKENS,
    gateways::{complete, through_acp, through_acp_load, through_chat_completions},
    scene::{ANNS, ANNS_UNREACHED, Scene, UNREACHED},
    token,
};
use crate::browsers::sign_in;

/// Who is let in.
#[derive(Clone, Copy, PartialEq)]
enum Who {
    Anyone,
    /// Anyone; and to Ann it shows something of hers, which is the same after all the others have tried.
    Anns,
    /// A token whose patterns reach the mount.
    Granted,
    Owner,
}

type Row = (&'static str, &'static str, Who, Value);

/// An op that has no row here fails the test.
fn rows(scene: &Scene) -> Vec<Row> {
    let Scene { session, running, card, grant, note, .. } = scene;
    let (named, none) = (|| json!({"sessionId": session}), || json!({}));
    let completion = || json!({"messages": [{"role": "user", "text": "hi"}]});
    let programs = "system.inference.programs";
    vec![
        (AGENTS, "$prompt", Anyone, json!({"text": "hi", "sessionId": session})),
        (AGENTS, "$prompt", Anyone, json!({"text": "hi", "sessionId": running.session()})),
        (AGENTS, "$resume", Anyone, named()),
        (AGENTS, "$resume", Anyone, json!({"turnId": running.turn()})),
        (AGENTS, "$resume", Anyone, json!({"requestId": "by-ann-vault_plum__empty"})),
        (AGENTS, "$cancel", Anyone, json!({"turnId": running.turn()})),
        (AGENTS, "$cancel", Anyone, json!({"requestId": "by-ann-vault_plum__empty"})),
        (AGENTS, "token.cancel", Owner, json!({"tokenId": "any"})),
        (APPROVALS, "answer", Anyone, json!({"approvalId": card["approvalId"], "decision": "once"})),
        (APPROVALS, "waiting", Anns, none()),
        (APPROVALS, "grants", Anns, none()),
        (APPROVALS, "revoke", Anyone, json!({"grantId": grant})),
        (APPROVALS, "audit", Anns, none()),
        ("system.browsers", "invite", Owner, none()),
        ("system.browsers", "sign_out", Owner, none()),
        (CONFIG, "get", Anns, none()),
        (CONFIG, "get", Anns, json!({"key": "chat.pinned"})),
        (CONFIG, "list", Granted, none()),
        (CONFIG, "set", Owner, json!({"key": "chat.pinned", "value": []})),
        ("system.health", "status.get", Granted, none()),
        ("system.health", "metrics.get", Granted, none()),
        ("system.identity", "get", Anns, none()),
        ("system.identity", "presets", Anyone, none()),
        ("system.identity", "greet", Anyone, none()),
        ("system.identity", "set", Granted, none()),
        ("system.identity", "skip", Anyone, none()),
        ("system.identity", "reset", Granted, none()),
        (INFERENCE, "complete", Anyone, completion()),
        (INFERENCE, "usage.get", Anyone, json!({"by": ["session", "agent"]})),
        (INFERENCE, "usage.get", Anyone, json!({"by": ["session"], "sessionId": running.session()})),
        (INFERENCE, "status.get", Anyone, none()),
        (INFERENCE, "models.list", Anyone, none()),
        (INFERENCE, "model.get", Anyone, none()),
        (INFERENCE, "offers.list", Owner, none()),
        (INFERENCE, "provider.connect", Owner, none()),
        (INFERENCE, "provider.disconnect", Owner, json!({"provider": "mock"})),
        (LOCAL, "complete", Anyone, completion()),
        (LOCAL, "status.get", Anyone, none()),
        (LOCAL, "models.list", Anyone, none()),
        (LOCAL, "catalogue", Granted, none()),
        (LOCAL, "plan", Owner, json!({"model": "no such/model name"})),
        (LOCAL, "pull", Owner, none()),
        (LOCAL, "add", Owner, none()),
        (LOCAL, "remove", Owner, none()),
        (programs, "status.get", Anyone, none()),
        (programs, "models.list", Anyone, none()),
        ("system.memory", "list", Granted, none()),
        ("system.memory", "recall", Granted, json!({"text": "shelf"})),
        ("system.memory", "export", Granted, json!({"format": "md"})),
        ("system.memory", "get", Granted, json!({"noteIds": [note]})),
        ("system.memory", "save", Granted, json!({"noteId": note, "text": "mine"})),
        (
            "system.memory",
            "save",
            Granted,
            json!({"text": "mine", "source": {"kind": "turn", "turnId": running.turn()}}),
        ),
        ("system.memory", "delete", Granted, json!({"noteId": note})),
        ("system.memory", "propose", Granted, json!({"text": "mine"})),
        ("system.memory", "status.get", Granted, none()),
        ("system.memory", "depth.set", Granted, json!({"depth": 0})),
        (MOUNTS, "list", Anyone, none()),
        (MOUNTS, "list", Anyone, json!({"search": "vault"})),
        (MOUNTS, "children", Anyone, json!({"of": "vault"})),
        (MOUNTS, "frames", Anyone, json!({"mount": "vault.plun"})),
        (MOUNTS, "frames", Anyone, json!({"mount": AGENTS})),
        ("system.projects", "get", Anns, json!({"name": "garden"})),
        ("system.projects", "list", Anyone, none()),
        ("system.projects", "create", Anyone, json!({"name": "shed"})),
        ("system.projects", "instruct", Granted, json!({"name": "shed"})),
        ("system.projects", "switch", Granted, json!({"name": "garden"})),
        ("system.projects", "bind", Anyone, json!({"name": "shed", "sessionId": session})),
        ("system.projects", "pause", Granted, json!({"name": "shed"})),
        ("system.projects", "archive", Granted, json!({"name": "shed", "archived": false})),
        ("system.roster", "list", Anyone, none()),
        ("system.inbox", "raise", Anyone, json!({"title": "mine"})),
        ("system.inbox", "list", Anns, none()),
        ("system.inbox", "acknowledge", Anyone, json!({"escalationId": scene.escalation["escalationId"]})),
        ("system.inbox", "post", Granted, json!({"agent": AGENTS, "from": "a channel", "text": "hi"})),
        ("system.runs", "tasks", Granted, none()),
        ("system.runs", "start", Granted, json!({"task": "job"})),
        ("system.runs", "progress", Granted, json!({"runId": scene.run["runId"]})),
        ("system.runs", "list", Anns, none()),
        ("system.runs", "gates", Anns, none()),
        ("system.runs", "control", Anyone, json!({"runId": scene.run["runId"], "action": "stop"})),
        ("system.runs", "note", Anyone, json!({"gateId": scene.run["gates"][0]["gateId"], "text": "mine"})),
        (
            "system.runs",
            "decide",
            Anyone,
            json!({"gateId": scene.run["gates"][0]["gateId"], "approve": true}),
        ),
        ("system.runs", "send_message", Granted, json!({"text": "hi"})),
        ("system.runs", "chats", Granted, none()),
        ("system.runs", "read_chat", Granted, named()),
        ("system.plans", "definitions", Owner, none()),
        ("system.plans", "propose", Owner, none()),
        ("system.plans", "change", Owner, none()),
        ("system.plans", "get", Owner, none()),
        ("system.plans", "list", Owner, none()),
        ("system.plans", "edit", Owner, none()),
        ("system.plans", "approve", Owner, none()),
        ("system.plans", "reject", Owner, none()),
        (SESSIONS, "read", Anns, named()),
        (SESSIONS, "list", Anns, none()),
        (SESSIONS, "search", Anns, json!({"query": "pea"})),
        (SESSIONS, "unread", Anns, none()),
        (SESSIONS, "branches", Anyone, named()),
        (SESSIONS, "export", Anns, json!({"sessionId": session, "format": "md"})),
        (SESSIONS, "import", Anyone, json!({"document": "{}"})),
        (SESSIONS, "rename", Anyone, json!({"sessionId": session, "title": "mine"})),
        (SESSIONS, "close", Anyone, named()),
        (SESSIONS, "mark_read", Anyone, named()),
        (SESSIONS, "fork", Anyone, named()),
        (SESSIONS, "delete", Anyone, named()),
        (TOKENS, "create", Owner, json!({"user": "ann", "mounts": ["*"], "effect": "dangerous"})),
        (TOKENS, "list", Owner, none()),
        (TOKENS, "revoke", Owner, none()),
        ("system.topics", "list", Anyone, json!({"agent": "vault.plum"})),
        ("system.topics", "move", Anyone, json!({"turnId": running.turn(), "to": session})),
        ("system.topics", "search", Anns, json!({"query": "pea"})),
        ("system.topics", "fetch", Anns, named()),
        ("system.tools", "refresh", Owner, none()),
    ]
}

async fn answers(link: &Link, mount: &str, op: &str, payload: &Value) -> Vec<Value> {
    let mut exchange = link.send(mount, op, payload.clone()).await;
    while exchange.next().await.is_some() {}
    exchange.frames.into_iter().map(|mut frame| frame["payload"].take()).collect()
}

/// Each answer, with what was sent for it.
async fn through_gateways(server: &Announcement, rows: &[Row], session: &str) -> Vec<(String, String)> {
    let mut exchanges = Vec::new();
    for (mount, op, who, payload) in rows {
        let answer = through_mcp(server, mount, op, payload.clone()).await;
        let is_refused =
            answer.as_ref().is_err_and(|why| why.starts_with("forbidden") || why.starts_with("no_such"));
        assert!(*who != Owner || is_refused, "{mount} {op} gave {answer:?}");
        exchanges.push((answer.unwrap_or_else(|why| why), format!("{mount} {op} {payload}")));
    }
    let call = |name, arguments| ("tools/call", json!({"name": name, "arguments": arguments}));
    let read = |mount| ("resources/read", json!({"uri": format!("mountbus://{mount}")}));
    let requests = [
        ("tools/list", json!({})),
        ("resources/list", json!({})),
        call("chat_list", json!({})),
        call("chat_read", json!({"sessionId": session})),
        call("chat_write", json!({"sessionId": session, "text": "hi"})),
    ];
    for (method, params) in requests.into_iter().chain(rows.iter().map(|row| read(row.0))) {
        exchanges.push((mcp_request(server, method, params.clone()).await.to_string(), params.to_string()));
    }
    let models =
        http_client().get(format!("{}/v1/models", server.url)).bearer_auth(&server.token).send().await;
    exchanges.push((models.unwrap().error_for_status().unwrap().text().await.unwrap(), "/v1/models".into()));
    exchanges
}

pub async fn system_mounts(chat: &Link) -> Vec<String> {
    let listed = chat.ask(MOUNTS, "list", json!({"under": "system"})).await;
    listed["mounts"].as_array().unwrap().iter().map(|entry| entry["mount"].as_str().unwrap().into()).collect()
}

#[tokio::test]
async fn every_system_op_has_a_row() {
    let (scene, mut ops) = (Scene::set().await, BTreeSet::new());
    for mount in system_mounts(&scene.chat).await {
        let introspection = scene.chat.ask(&mount, "$introspect", json!(null)).await;
        let names = introspection["ops"].as_array().unwrap().iter().map(|op| op["name"].as_str().unwrap());
        ops.extend(names.map(|op| format!("{mount} {op}")));
    }
    let listed: BTreeSet<_> = rows(&scene).iter().map(|(mount, op, ..)| format!("{mount} {op}")).collect();
    assert_eq!(ops.symmetric_difference(&listed).collect::<Vec<_>>(), [""; 0]);
}

#[tokio::test]
async fn nothing_of_anns_leaks_or_changes_through_any_op_or_interface() {
    let scene = Scene::set().await;
    let (rows, mounts) = (rows(&scene), system_mounts(&scene.chat).await);
    let anns_view = async || {
        let mut view = Vec::new();
        for (mount, op, _, payload) in rows.iter().filter(|row| row.2 == Anns) {
            let shown = json!(answers(&scene.ann, mount, op, payload).await).to_string();
            let is_hers = [UNREACHED, ANNS_UNREACHED, ANNS].iter().any(|word| shown.contains(word));
            assert!(is_hers, "{mount} {op} shows Ann nothing that could leak: {shown}");
            view.push(shown);
        }
        view
    };
    let anns = token(&scene.chat, &scene.server, "ann", &["*"], "dangerous").await;
    assert_mentions(&through_acp_load(&anns, &scene.session).await, &[ANNS_UNREACHED]);
    assert_mentions(&complete(&anns, "vault.plum", &["one"]).await, &["re: one"]);
    let before = anns_view().await;

    for (user, pattern, secrets) in scene.outsiders() {
        let server = token(&scene.chat, &scene.server, user, &[pattern], "dangerous").await;
        let cookie = sign_in(&format!("{}/?token={}", server.url, server.token)).await;
        let mut exchanges = through_gateways(&server, &rows, &scene.session).await;
        exchanges.extend(through_acp(&server, &scene).await);
        exchanges.extend(through_chat_completions(&server).await);
        for (said, sent) in exchanges {
            let leak = secrets.iter().find(|&secret| said.contains(secret) && !sent.contains(secret));
            assert_eq!(leak, None, "{user} with {pattern}: {sent} gave {said}");
        }
        for link in [Link::socket(&server).await, Link::post(&server), Link::with_cookie(&server, &cookie)] {
            let built_in = mounts.iter().flat_map(|mount| {
                ["$ping", "$introspect", "$snapshot"].map(|op| (&**mount, op, Anyone, Value::Null))
            });
            for (mount, op, who, payload) in built_in.chain(rows.iter().cloned()) {
                let answers = answers(&link, mount, op, &payload).await;
                let (said, sent) = (json!(answers).to_string(), payload.to_string());
                let attempt = format!("{user} with {pattern}: {mount} {op} {sent} gave {said}");
                assert!(
                    !secrets.iter().any(|secret| said.contains(secret) && !sent.contains(secret)),
                    "{attempt}"
                );
                if who == Owner || who == Granted && pattern != "*" {
                    assert!(
                        matches!(answers[0]["code"].as_str(), Some("forbidden" | "no_such_mount")),
                        "{attempt}"
                    );
                } else {
                    assert!(!said.contains("does not fit the op"), "{attempt}");
                }
            }
        }
    }
    assert_eq!(anns_view().await, before);
    let kept = scene.ann.ask("system.memory", "recall", json!({"text": "shelf"})).await;
    assert_eq!(kept["notes"][0]["noteId"], scene.note);
}
