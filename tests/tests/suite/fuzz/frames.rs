//! Frames from a client, and the answers of one that has mounted an actor.

use futures::{SinkExt, StreamExt};
use mountbus::{
    Code,
    protocol::{Answer, Request, check_shape},
};
use mountbus_tests::{AGENTS, Folder, soon};
use proptest::{collection::vec, sample::select};
use serde_json::{Value, json};
use tokio::io::AsyncWriteExt;
use tokio_tungstenite::{
    WebSocketStream,
    tungstenite::{Message, protocol::Role},
};

use super::{
    assert_unharmed, check, check_async,
    inputs::{any_json, damage, damaged, grafted, grafts},
};
use crate::{
    linked::until_mounted,
    load::raw::{FIRST_FRAGMENT, LAST_FRAGMENT, Raw, TEXT, message_head},
};

fn answers() -> Vec<Value> {
    let activity = |payload: Value| json!({"id": 1, "op": "$activity", "seq": 1, "payload": payload});
    vec![
        json!({"id": 1, "op": "$ack", "payload": {}}),
        json!({"id": 1, "op": "$reply", "payload": 2}),
        json!({"id": 1, "op": "$error", "payload": {"code": "failed", "message": "no", "retryable": false}}),
        json!({"id": 2, "to": "guest", "op": "$drained", "payload": {"requestId": 1}}),
        activity(json!({"kind": "item", "value": [1]})),
        activity(json!({"kind": "token", "text": "a"})),
        activity(json!({"kind": "tool_call", "callId": "a", "name": "b", "arguments": {}})),
        activity(json!({"kind": "usage", "inputTokens": 1, "outputTokens": 2, "cost": 0.5})),
        activity(json!({"kind": "done", "reason": "complete"})),
    ]
}

#[test]
fn a_request_reads_back_as_it_is_written_or_is_refused_briefly() {
    check(2000, (any_json(), grafts(), damage()), |(payload, grafts, damage)| {
        let sound = json!({"id": "a", "to": AGENTS, "op": "$ping", "payload": payload, "deadlineMs": 5});
        let written = |request: Request| serde_json::to_string(&request).unwrap();
        match Request::parse(&damaged(grafted(sound, &grafts).to_string(), &damage)) {
            Ok(request) => {
                let text = written(request);
                assert_eq!(written(Request::parse(text.as_bytes()).unwrap()), text);
            }
            Err(refusal) => {
                assert!(!grafts.is_empty() || !damage.is_empty(), "{refusal:?}");
                assert!(refusal.error.code == Code::BadFrame && refusal.error.message.len() < 1000);
            }
        }
    });
}

#[test]
fn an_answer_reads_back_as_it_is_written() {
    check(2000, (select(answers()), grafts()), |(sound, grafts)| {
        if let Ok((id, answer)) = Answer::parse(&grafted(sound, &grafts).to_string()) {
            let text = answer.to_json(id.as_ref());
            let (id, again) = Answer::parse(&text).unwrap();
            assert_eq!(again.to_json(id.as_ref()), text);
        }
    });
}

#[test]
fn depth_is_counted_as_a_parser_would() {
    fn depth(json: &Value) -> usize {
        match json {
            Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
            Value::Object(fields) => 1 + fields.values().map(depth).max().unwrap_or(0),
            _ => 0,
        }
    }
    check(2000, (any_json(), 0..4usize), |(json, most)| {
        assert_eq!(check_shape(json.to_string().as_bytes(), "it", most).is_ok(), depth(&json) <= most);
    });
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn whatever_a_linked_actor_answers_its_caller_gets_frames_in_order_and_one_end() {
    let folder = Folder::empty();
    let server = folder.serve_confined(1024).await;
    let link = server.link().await;
    check_async(100, vec((select(answers()), grafts()), 0..6), async |envelopes| {
        until_mounted(&link, "guest", false).await;
        let socket = Raw::socket(&server.announcement).await.unwrap().0;
        socket.set_nodelay(true).unwrap();
        let mut guest = WebSocketStream::from_raw_socket(socket, Role::Client, None).await;
        let offer = json!({"ops": [{"name": "each", "effect": "read", "itemSchema": {}}]});
        let mount = json!({"id": "m", "to": "guest", "op": "$mount", "payload": offer});
        guest.send(Message::text(mount.to_string())).await.unwrap();
        soon("the mount", guest.next()).await;
        let mut call = link.send("guest", "each", json!({})).await;
        let asked = soon("the call", guest.next()).await.unwrap().unwrap().into_data();
        let id = serde_json::from_slice::<Value>(&asked).unwrap()["id"].take();

        let opening = (envelopes.len() > 1).then(|| (answers().remove(0), Vec::new()));
        for (mut envelope, grafts) in opening.into_iter().chain(envelopes) {
            *envelope
                .pointer_mut(if envelope["to"].is_null() { "/id" } else { "/payload/requestId" })
                .unwrap() = id.clone();
            guest.send(Message::text(grafted(envelope, &grafts).to_string())).await.unwrap();
        }
        guest.close(None).await.unwrap();
        while call.next().await.is_some() {}
        let last = call.frames.last().unwrap().to_string();
        assert!(Answer::parse(&last).unwrap().1.is_last() && !last.contains("panicked"), "{last}");
    });
    assert_unharmed(server).await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn a_socket_of_damaged_messages_ends_when_its_client_does() {
    let folder = Folder::empty();
    let server = folder.serve_confined(1024).await;
    let ping = json!({"id": 1, "to": AGENTS, "op": "$ping"}).to_string();
    let messages =
        [(TEXT, &*ping), (FIRST_FRAGMENT, &ping[..9]), (0x89, "ping"), (LAST_FRAGMENT, &ping[9..])];
    let sound =
        messages.map(|(kind, text)| [message_head(kind, text.len() as u64), text.into()].concat()).concat();
    check_async(200, damage(), async |damage| {
        let mut client = Raw::socket(&server.announcement).await.unwrap();
        client.write(damaged(sound.clone(), &damage)).await;
        _ = client.0.shutdown().await;
        assert!(client.until("the end").await.len() < 4000);
    });
    assert_unharmed(server).await;
}
