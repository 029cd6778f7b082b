//! The Rust reducer, held to the same recorded turns as the page's.

use std::{fs, path::Path};

use mountbus::{
    conversation::{Conversation, Part, Question, ToolState},
    protocol::Answer,
};
use serde_json::{Value, json};

fn recordings() -> Vec<Value> {
    let files = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/turns")).unwrap();
    let recordings: Vec<_> =
        files.map(|file| serde_json::from_slice(&fs::read(file.unwrap().path()).unwrap()).unwrap()).collect();
    assert!(!recordings.is_empty());
    recordings
}

/// The first turn, in the form of the recordings.
fn folded(conversation: &Conversation, after: &Value) -> Value {
    let reply = &conversation.turns()[0].reply;
    let part = |part: &Part| match part {
        Part::Thinking(text) => json!({"kind": "thinking", "text": text}),
        Part::Text(text) => json!({"kind": "token", "text": text}),
        Part::Notice(text) => json!({"kind": "notice", "text": text}),
        Part::Summary(summary) => json!({"kind": "summary", "text": summary.text}),
        Part::Tool(tool) => {
            let (call, state) = (&tool.call, reply.state_of(tool));
            let mut part =
                json!({"kind": "tool", "mount": call.mount, "op": call.op, "arguments": call.arguments});
            part["state"] = state.to_string().into();
            if let Some(result) = tool.result.as_ref().filter(|_| state == ToolState::Done) {
                part["output"] = json!(result.output);
            }
            part
        }
    };
    let mut folded = match (&reply.done, reply.open_card()) {
        (Some(ending), _) => json!({"state": "idle", "reason": ending.reason}),
        (None, Some(_)) => json!({"state": "waiting"}),
        (None, None) => json!({"state": "streaming"}),
    };
    (folded["after"], folded["parts"]) = (after.clone(), reply.parts.iter().map(part).collect());
    folded
}

fn hear(conversation: &mut Conversation, frames: &[Value]) {
    for frame in frames {
        let (id, answer) = Answer::parse(&frame.to_string()).unwrap();
        conversation.hear(&id.unwrap(), answer);
    }
}

#[test]
fn frames_fold_to_every_checkpoint_even_when_they_are_heard_twice() {
    for recording in recordings() {
        let (frames, mut conversation) = (recording["frames"].as_array().unwrap(), Conversation::default());
        conversation.sent(serde_json::from_value(frames[0]["id"].clone()).unwrap(), Question::default());
        for checkpoint in recording["folded"].as_array().unwrap() {
            hear(&mut conversation, &frames[..checkpoint["after"].as_u64().unwrap() as usize]);
            assert_eq!(folded(&conversation, &checkpoint["after"]), *checkpoint);
        }
    }
}

#[test]
fn a_stored_transcript_folds_to_what_its_frames_did() {
    for recording in recordings() {
        let (last, mut conversation) =
            (recording["folded"].as_array().unwrap().last().unwrap(), Conversation::default());
        conversation.read(serde_json::from_str(&recording["transcript"].to_string()).unwrap());
        assert_eq!(folded(&conversation, &last["after"]), *last);
    }
}
