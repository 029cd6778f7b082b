//! Files that come with a prompt.

use mountbus::Code;
use mountbus_tests::{AGENTS, Chat, Script, assert_error, assert_mentions};
use serde_json::{Value, json};

/// The eight bytes that every PNG starts with.
const PNG: &str = "iVBORw0KGgo=";

pub fn image() -> Value {
    json!({"name": "dot.jpg", "mediaType": "image/jpeg", "data": PNG})
}

#[tokio::test]
async fn a_text_file_is_fenced_for_the_model_and_may_be_the_whole_prompt() {
    let chat = Chat::on_disk().await;
    let file = json!({"name": "notes.md", "text": "\u{feff}a\r\n```\r\n"});
    let mut turn = chat.prompt(json!({"text": "", "attachments": [file]})).await;
    turn.outcome().await;
    let chat = chat.restart().await;
    chat.follow_up(&turn.session(), "and?").await;

    assert_eq!(chat.provider.last().dialogue()[0], "user: Attached file notes.md:\n````\na\n```\n````");
    let stored = chat.transcript(&turn.session()).await;
    assert_eq!(
        json!([stored["title"], stored["messages"][0]["attachments"]]),
        json!(["notes.md", [{"name": "notes.md", "text": "a\n```\n"}]])
    );
}

#[tokio::test]
async fn an_image_is_sent_as_what_it_really_is_and_left_out_for_a_model_that_cannot_see() {
    let chat = Chat::start().await;
    let first_message = || chat.provider.last().body["messages"][1]["content"].take();
    let mut turn = chat.prompt(json!({"text": "what?", "attachments": [image()]})).await;
    turn.outcome().await;
    let text = "Attached image dot.jpg.\n\nwhat?";
    let url = format!("data:image/png;base64,{PNG}");
    assert_eq!(
        first_message(),
        json!([{"type": "text", "text": text}, {"type": "image_url", "image_url": {"url": url}}])
    );

    chat.provider.will(Script::error(400, "this model does not support image input"));
    let blind = chat.follow_up(&turn.session(), "and?").await;
    assert_mentions(&blind.notices.concat(), &["without the images"]);
    assert_eq!((&*blind.text, first_message()), ("re: and?", json!(text)));
}

#[tokio::test]
async fn a_bad_attachment_refuses_the_prompt() {
    let chat = Chat::start().await;
    let picture = |data| json!([{"name": "a.png", "mediaType": "image/png", "data": data}]);
    for (attachments, code, fact) in [
        (picture("not base64!"), Code::BadPayload, "base64"),
        (picture("PHN2Zz4="), Code::BadPayload, "not a PNG"),
        (json!([{"name": "a.bin", "text": "a\u{0}b"}]), Code::BadPayload, "a.bin"),
        (json!([{"name": "two\nlines", "text": "a"}]), Code::BadPayload, "name"),
        (json!([{"name": "a.txt"}]), Code::BadPayload, "`text` or `mediaType`"),
        (json!(vec![image(); 21]), Code::TooLarge, "20"),
    ] {
        let error = chat.refusal(AGENTS, "$prompt", json!({"text": "hi", "attachments": attachments})).await;
        assert_error(&error, code, &[fact]);
    }
    assert_eq!(chat.titles(json!({})).await, [""; 0]);
}
